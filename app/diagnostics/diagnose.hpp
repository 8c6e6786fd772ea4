// Applies the rules of rules/rules.hpp to one fault or one request, and lowers the severity of a
// finding that depends on a guessed value.
#pragma once

#include "diagnostics/rules/context.hpp"

namespace wg {

Finding diagnose_fault(const PreparedLaunch& prepared, const Fault& fault,
                       const Deadline& deadline = {});

// Returns nullopt if the request has no excess.
std::optional<Finding> diagnose_waste(const PreparedLaunch& prepared, const BlockTrace& trace,
                                      const RequestId& request_id, StrideAnalyzer& strides);

}  // namespace wg
