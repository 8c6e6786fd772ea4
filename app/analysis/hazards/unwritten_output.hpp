// Finds output arrays of which a launch misses an edge by mistake.
#pragma once

#include "analysis/hazards/race_detector.hpp"
#include "base/deadline.hpp"

namespace wg {

// `detector` has seen the whole launch. A kernel may leave elements alone on purpose, so an array
// is reported only with evidence: one more block would write the first missing element, or the
// threads store as many elements as the array holds but overlap.
std::vector<UnwrittenOutput> find_unwritten_outputs(const Program& program, const Launch& launch,
                                                    const std::vector<SiteTraits>& sites,
                                                    const RaceDetector& detector,
                                                    const Deadline& deadline);

}  // namespace wg
