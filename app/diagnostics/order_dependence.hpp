// Whether a GPU may give other results than the emulator without either being wrong.
#pragma once

#include "analysis/hazards/hazard_report.hpp"
#include "analysis/prepared_launch.hpp"

namespace wg {

// Completes "depends on ...": a hazard of `report`, or an order that the kernel may rely on, such
// as that of its atomics. Nullopt if every order gives the same results, up to rounding.
std::optional<std::string> find_order_dependence(const PreparedLaunch& prepared,
                                                 const HazardReport& report);

// The same, after a hazard check of at most 10 s.
std::optional<std::string> find_order_dependence(const PreparedLaunch& prepared,
                                                 const std::stop_token& stop = {});

}  // namespace wg
