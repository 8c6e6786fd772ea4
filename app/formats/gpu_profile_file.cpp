#include "formats/gpu_profile_file.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "formats/document.hpp"
#include "platform/files.hpp"
#include "platform/process.hpp"

namespace wg {
namespace {

constexpr i64 kProfileVersion = 1;
constexpr const char* kProfileVersionKey = "gpu_profile";
constexpr std::string_view kProfileDirectory = "assets/profiles/";
constexpr std::size_t kMaxProfileNameBytes = 40;

constexpr ProfileKey<i64> kIntegerKeys[] = {
    {"compute_capability", &GpuProfile::compute_capability, 50, 1'000},
    {"sm_count", &GpuProfile::sm_count, 1, 4'096},
    {"max_warps_per_sm", &GpuProfile::max_warps_per_sm, 32, 256},
    {"max_blocks_per_sm", &GpuProfile::max_blocks_per_sm, 1, 256},
    {"registers_per_sm", &GpuProfile::registers_per_sm, 16384, 1'048'576},
    {"shared_bytes_per_sm", &GpuProfile::shared_bytes_per_sm, 16384, 4'194'304},
    {"reserved_shared_bytes", &GpuProfile::reserved_shared_bytes, 0, 16'384},
    {"l1_bytes", &GpuProfile::l1_bytes, 16384, 4'194'304},
    {"l2_bytes", &GpuProfile::l2_bytes, 262144, 4'294'967'296},
};

constexpr ProfileKey<double> kNumberKeys[] = {
    {"clock_mhz", &GpuProfile::clock_mhz, 100, 20000},
    {"fp32_lanes", &GpuProfile::fp32_lanes, 0.5, 4096},
    {"integer_lanes", &GpuProfile::integer_lanes, 0.5, 4096},
    {"fp64_lanes", &GpuProfile::fp64_lanes, 0.5, 4096},
    {"special_lanes", &GpuProfile::special_lanes, 0.5, 4096},
    {"shared_latency_cycles", &GpuProfile::shared_latency_cycles, 1, 1e5},
    {"l1_latency_cycles", &GpuProfile::l1_latency_cycles, 1, 1e5},
    {"l2_latency_cycles", &GpuProfile::l2_latency_cycles, 1, 1e5},
    {"dram_latency_cycles", &GpuProfile::dram_latency_cycles, 1, 1e5},
    {"block_start_cycles", &GpuProfile::block_start_cycles, 0, 1e5},
    {"warp_start_cycles", &GpuProfile::warp_start_cycles, 0, 1e5},
    {"cold_launch_us", &GpuProfile::cold_launch_us, 0.01, 1000},
    {"warm_launch_us", &GpuProfile::warm_launch_us, 0.01, 1000},
    {"block_launch_ns", &GpuProfile::block_launch_ns, 0, 1e5},
    {"wavefront_cycles", &GpuProfile::wavefront_cycles, 0, 1e5},
    {"l1_request_cycles", &GpuProfile::l1_request_cycles, 0, 1e5},
    {"l1_fill_cycles", &GpuProfile::l1_fill_cycles, 0, 1e5},
    {"port_read_cycles", &GpuProfile::port_read_cycles, 0, 1e5},
    {"port_write_cycles", &GpuProfile::port_write_cycles, 0, 1e5},
    {"l2_read_request_ps", &GpuProfile::l2_read_request_ps, 0, 1e5},
    {"l2_read_sector_ps", &GpuProfile::l2_read_sector_ps, 0, 1e5},
    {"l2_write_request_ps", &GpuProfile::l2_write_request_ps, 0, 1e5},
    {"l2_write_sector_ps", &GpuProfile::l2_write_sector_ps, 0, 1e5},
    {"l2_partial_write_ps", &GpuProfile::l2_partial_write_ps, 0, 1e5},
    {"integer_atomic_ns", &GpuProfile::integer_atomic_ns, 0, 1e5},
    {"float_atomic_ns", &GpuProfile::float_atomic_ns, 0, 1e5},
    {"l2_private_fraction", &GpuProfile::l2_private_fraction, 0.01, 4},
    {"l2_shared_fraction", &GpuProfile::l2_shared_fraction, 0.01, 4},
    {"l2_resident_fraction", &GpuProfile::l2_resident_fraction, 0.01, 4},
    {"l2_dirty_fraction", &GpuProfile::l2_dirty_fraction, 0.01, 4},
    {"dram_gb_per_s", &GpuProfile::dram_gb_per_s, 1, 1e6},
    {"dram_sparse_line_ps", &GpuProfile::dram_sparse_line_ps, 0, 1e5},
    {"dram_queue_cycles", &GpuProfile::dram_queue_cycles, 0, 1e5},
    {"l2_queue_cycles", &GpuProfile::l2_queue_cycles, 0, 1e5},
    {"memory_queue_weight", &GpuProfile::memory_queue_weight, 0, 1e5},
    {"sm_queue_weight", &GpuProfile::sm_queue_weight, 0, 1e5},
    {"barrier_queue_weight", &GpuProfile::barrier_queue_weight, 0, 1e5},
};

bool is_known_key(const std::string& key) {
  const auto has_name = [&](const auto& known) { return key == known.name; };
  return is_one_of(key, {kProfileVersionKey, "name", "provenance"}) ||
         std::ranges::any_of(kIntegerKeys, has_name) || std::ranges::any_of(kNumberKeys, has_name);
}

}  // namespace

std::span<const ProfileKey<i64>> get_profile_integer_keys() { return kIntegerKeys; }
std::span<const ProfileKey<double>> get_profile_number_keys() { return kNumberKeys; }

GpuProfile parse_gpu_profile(std::string_view text, std::string_view name) {
  const Node document = parse_document(text, name);
  check_version(document, kProfileVersionKey, kProfileVersion);
  for (const Node& child : document.children) {
    if (!is_known_key(to_lower(child.key))) child.throw_invalid("is not a key of a GPU profile");
  }
  GpuProfile profile{.name = document.get_child("name").get_text(),
                     .provenance = std::string(trim_whitespace(document.get_text("provenance")))};
  if (profile.name.empty() || profile.name.size() > kMaxProfileNameBytes ||
      profile.name.contains('\n')) {
    document.get_child("name").throw_invalid(
        std::format("must be one line of 1 to {} bytes", kMaxProfileNameBytes));
  }
  for (const auto& key : kIntegerKeys)
    profile.*key.member = document.get_child(key.name).get_integer(key.min_value, key.max_value);
  for (const auto& key : kNumberKeys) {
    const Node& node = document.get_child(key.name);
    const double value = profile.*key.member = node.get_nonnegative_number();
    if (value < key.min_value || value > key.max_value)
      node.throw_invalid(std::format("must be from {} to {}", key.min_value, key.max_value));
  }
  return profile;
}

std::string serialize_gpu_profile(const GpuProfile& profile) {
  DocumentWriter writer;
  writer.write_comment("A GPU profile for warpglass. Use it with --gpu-profile FILE.");
  writer.write_integer(kProfileVersionKey, kProfileVersion);
  writer.write_string("name", profile.name);
  writer.write_string("provenance", profile.provenance);
  for (const auto& key : kIntegerKeys) writer.write_integer(key.name, profile.*key.member);
  for (const auto& key : kNumberKeys) {
    const double value = std::clamp(profile.*key.member, key.min_value, key.max_value);
    writer.write_number(key.name, std::stod(std::format("{:.4g}", value)));
  }
  return writer.get_output();
}

std::vector<std::string> list_builtin_gpu_profiles() {
  std::vector<std::string> names;
  for (const EmbeddedFile& file : get_embedded_files()) {
    if (file.path.starts_with(kProfileDirectory))
      names.push_back(std::filesystem::path(file.path).stem().string());
  }
  return names;
}

GpuProfile load_gpu_profile(std::string name_or_path) {
  if (name_or_path.empty()) name_or_path = get_environment_variable("WARPGLASS_GPU_PROFILE");
  if (name_or_path.empty()) name_or_path = "h200";
  const std::vector<std::string> builtin_names = list_builtin_gpu_profiles();
  if (std::ranges::contains(builtin_names, to_lower(name_or_path))) {
    const std::string path = std::format("{}{}.toml", kProfileDirectory, to_lower(name_or_path));
    return parse_gpu_profile(get_embedded_file(path), path);
  }
  const Result<std::string> text =
      try_invoke([&] { return read_text_file(name_or_path, limits::kMaxSourceBytes); });
  if (!text) {
    throw_invalid_input("a GPU profile is {} or a file from `warpglass calibrate`: {}",
                        join_strings(builtin_names, ", "), text.error().message);
  }
  return parse_gpu_profile(*text, name_or_path);
}

}  // namespace wg
