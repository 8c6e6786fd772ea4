// How a test describes the mock GPU, in the worker's environment:
//
//   MOCK_GPU_BYTES       the memory of each of its two devices; with none, there is no device
//   MOCK_GPU_CAPABILITY  80 unless stated
//   MOCK_DRIVER_VERSION  13000 unless stated
//   MOCK_GPU_IS          any of: watched, on_display, hot, shared, cut_up, taken, prohibited,
//   updated
#pragma once

#include <cstdlib>
#include <string>

inline long long read_setting(const char* name, long long default_value) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::stoll(text) : default_value;
}

inline bool has_gpu_trait(const char* trait) {
  const char* traits = std::getenv("MOCK_GPU_IS");
  return traits != nullptr && std::string_view(traits).contains(trait);
}
