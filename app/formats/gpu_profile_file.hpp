// GPU profiles as TOML files: the built-in ones, and those that `warpglass calibrate` writes.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "launch/gpu_profile.hpp"

namespace wg {

// A constant's key in the file.
template <class Number>
struct ProfileKey {
  const char* name;
  Number GpuProfile::* member;
  Number min_value;
  Number max_value;
};
std::span<const ProfileKey<i64>> get_profile_integer_keys();
std::span<const ProfileKey<double>> get_profile_number_keys();

// Throws, with `name` and a line, for a missing or unknown key or a value out of range.
GpuProfile parse_gpu_profile(std::string_view text, std::string_view name);
std::string serialize_gpu_profile(const GpuProfile& profile);

std::vector<std::string> list_builtin_gpu_profiles();  // h100, h200

// `name_or_path` is the value of --gpu-profile. If it is empty, WARPGLASS_GPU_PROFILE gives it, and
// otherwise it is h200, the GPU of the built-in recording.
GpuProfile load_gpu_profile(std::string name_or_path = "");

}  // namespace wg
