// A predicted time as text and as JSON, for `predict` and `analyze`.
#pragma once

#include "analysis/performance/prediction.hpp"
#include "cli/json_output.hpp"
#include "formats/gpu_timing.hpp"

namespace wg {

Json serialize_prediction(const Prediction& prediction, CacheMode cache);

// "Predicted for the H100, cold cache: 303 µs (257 to 358 µs), set by L2 writes."
std::string format_prediction_summary(const Prediction& prediction, CacheMode cache);
void print_prediction(const Prediction& prediction, CacheMode cache);

}  // namespace wg
