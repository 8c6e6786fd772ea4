// What following a piece of advice would gain: the launch's predicted time against that of the same
// workload without the waste that the advice names.
#pragma once

#include "analysis/performance/prediction.hpp"
#include "diagnostics/findings.hpp"

namespace wg {

// The predicted time after the fix, or nullopt if `finding` is no advice whose effect is modelled.
std::optional<PredictedTime> predict_fixed_time(const Finding& finding, const Program& program,
                                                const Prediction& prediction, L2State l2_state);

// Appends the gain, or that there is none, to the cause of `finding`.
Finding add_predicted_gain(Finding finding, const Program& program, const Prediction& prediction,
                           L2State l2_state);

// Orders the advice among `findings` by descending gain. Advice that is not modelled follows that
// with a gain, and precedes that with none.
void rank_advice(std::vector<Finding>& findings, const Program& program,
                 const Prediction& prediction, L2State l2_state);

}  // namespace wg
