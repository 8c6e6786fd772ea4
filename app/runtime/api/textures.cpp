// Texture and surface objects. Each is a TextureDescriptor in device memory.
#include <texture_types.h>

#include "emulator/texture.hpp"
#include "runtime/api/api.hpp"
#include "runtime/api/arrays.hpp"

namespace wg {
namespace {

constexpr u64 kTextureAlignmentBytes = 512;
constexpr u64 kTexturePitchAlignmentBytes = 32;
constexpr u64 kMaxLinearTextureWidth = 1 << 28;

struct TextureObject {
  DeviceAllocationId descriptor{};
  cudaResourceDesc resource{};
  cudaTextureDesc sampler{};
};
struct TextureObjects {
  std::map<u64, TextureObject> by_handle;
};

TextureFormat make_texture_format(const cudaChannelFormatDesc& channels) {
  const auto kind = std::bit_cast<unsigned>(channels.f);
  if (kind > cudaChannelFormatKindNone) throw_unsupported("packed and block-compressed textures");
  const i64 texel_bytes = get_element_bytes(channels);
  require_condition(
      kind != cudaChannelFormatKindNone && (kind != cudaChannelFormatKindFloat || channels.x > 8),
      cudaErrorInvalidChannelDescriptor);
  return {.kind = kind == cudaChannelFormatKindFloat    ? ChannelKind::floating
                  : kind == cudaChannelFormatKindSigned ? ChannelKind::signed_integer
                                                        : ChannelKind::unsigned_integer,
          .channel_bytes = static_cast<u8>(channels.x / 8),
          .channel_count = static_cast<u8>(texel_bytes * 8 / channels.x)};
}

// Linear memory is one row.
TextureDescriptor describe_rows(Runtime& runtime, const void* pointer, TextureFormat format,
                                u64 width, u64 height, u64 pitch_bytes) {
  const auto address = std::bit_cast<u64>(pointer);
  const DeviceAllocation* allocation = runtime.memory.find_allocation(address);
  require_condition(allocation != nullptr && !allocation->is_freed &&
                    address % kTextureAlignmentBytes == 0 && width > 0 &&
                    width <= kMaxLinearTextureWidth && std::in_range<i32>(height) &&
                    std::in_range<i32>(pitch_bytes));
  return {address, static_cast<u32>(width),       static_cast<u32>(height),
          1,       static_cast<u32>(pitch_bytes), format};
}

TextureDescriptor describe_resource(Runtime& runtime, const cudaResourceDesc& resource) {
  const auto type = std::bit_cast<int>(resource.resType);
  if (type == cudaResourceTypeLinear) {
    const auto& linear = resource.res.linear;
    const TextureFormat format = make_texture_format(linear.desc);
    return describe_rows(runtime, linear.devPtr, format,
                         linear.sizeInBytes / format.get_texel_bytes(), 1, 0);
  }
  if (type == cudaResourceTypePitch2D) {
    const auto& rows = resource.res.pitch2D;
    const TextureFormat format = make_texture_format(rows.desc);
    require_condition(rows.pitchInBytes % kTexturePitchAlignmentBytes == 0 &&
                      rows.width <= rows.pitchInBytes / format.get_texel_bytes());
    return describe_rows(runtime, rows.devPtr, format, rows.width, rows.height, rows.pitchInBytes);
  }
  require_condition(type == cudaResourceTypeArray);
  const CudaArray& array = get_cuda_array(runtime, std::bit_cast<u64>(resource.res.array.array));
  const Dim3 size = array.get_size();
  return {array.address,
          static_cast<u32>(size.x),
          static_cast<u32>(size.y),
          static_cast<u32>(size.z),
          static_cast<u32>(array.get_row_bytes()),
          make_texture_format(array.format)};
}

void apply_sampler(TextureDescriptor& descriptor, const cudaTextureDesc& sampler,
                   bool is_linear_memory) {
  if (sampler.sRGB != 0) throw_unsupported("sRGB textures");
  if (sampler.seamlessCubemap != 0) throw_unsupported("seamless cubemaps");
  TextureFormat& format = descriptor.format;
  if (std::bit_cast<int>(sampler.readMode) == cudaReadModeNormalizedFloat &&
      format.kind != ChannelKind::floating) {
    require_condition(format.channel_bytes < 4, cudaErrorInvalidNormSetting);
    format.kind =
        format.is_signed() ? ChannelKind::signed_normalized : ChannelKind::unsigned_normalized;
  }
  // Linear memory ignores the other settings, and reads as zero beyond its end.
  format.address_modes.fill(AddressMode::border);
  if (is_linear_memory) return;
  format.is_filtered = std::bit_cast<int>(sampler.filterMode) == cudaFilterModeLinear;
  require_condition(
      !format.is_filtered || format.kind == ChannelKind::floating || format.is_normalized(),
      cudaErrorInvalidFilterSetting);
  format.has_normalized_coordinates = sampler.normalizedCoords != 0;
  for (int axis = 0; axis < 3; ++axis) {
    const auto mode = std::bit_cast<unsigned>(sampler.addressMode[axis]);
    require_condition(mode <= cudaAddressModeBorder);
    format.address_modes[axis] = static_cast<AddressMode>(mode);
  }
  descriptor.border_texel = encode_border_texel(std::to_array(sampler.borderColor), format);
}

u64 add_texture_object(Runtime& runtime, const TextureDescriptor& descriptor,
                       TextureObject object) {
  AllocationRecord& allocation =
      runtime.allocate_memory(AllocationKind::variable, sizeof descriptor);
  allocation.is_internal = true;
  runtime.memory.write_range(allocation.address,
                             std::bit_cast<std::array<u8, sizeof descriptor>>(descriptor));
  object.descriptor = allocation.id;
  runtime.get_state<TextureObjects>().by_handle[allocation.address] = object;
  return allocation.address;
}

const TextureObject& get_texture_object(Runtime& runtime, u64 handle) {
  const auto& objects = runtime.get_state<TextureObjects>().by_handle;
  require_condition(objects.contains(handle));
  return objects.at(handle);
}

void create_texture_object(Runtime& runtime, Out<u64> handle, In<cudaResourceDesc> resource,
                           In<cudaTextureDesc> sampler, u64 view) {
  if (view != 0) throw_unsupported("resource views of textures");
  const TextureObject object{.resource = resource.read_value(runtime),
                             .sampler = sampler.read_value(runtime)};
  TextureDescriptor descriptor = describe_resource(runtime, object.resource);
  apply_sampler(descriptor, object.sampler, object.resource.resType == cudaResourceTypeLinear);
  handle.write_value(runtime, add_texture_object(runtime, descriptor, object));
}

void create_surface_object(Runtime& runtime, Out<u64> handle, In<cudaResourceDesc> resource) {
  const TextureObject object{.resource = resource.read_value(runtime)};
  require_condition(std::bit_cast<int>(object.resource.resType) == cudaResourceTypeArray);
  handle.write_value(
      runtime, add_texture_object(runtime, describe_resource(runtime, object.resource), object));
}

void destroy_texture_object(Runtime& runtime, u64 handle) {
  if (handle == 0) return;
  runtime.free_memory(get_texture_object(runtime, handle).descriptor);
  runtime.get_state<TextureObjects>().by_handle.erase(handle);
}

void get_texture_resource(Runtime& runtime, Out<cudaResourceDesc> resource, u64 handle) {
  resource.write_value(runtime, get_texture_object(runtime, handle).resource);
}

void get_texture_sampler(Runtime& runtime, Out<cudaTextureDesc> sampler, u64 handle) {
  sampler.write_value(runtime, get_texture_object(runtime, handle).sampler);
}

}  // namespace

std::span<const ApiEntry> get_texture_calls() {
  static constexpr std::array kCalls = {
      make_entry<create_texture_object>("cudaCreateTextureObject"),
      make_entry<create_surface_object>("cudaCreateSurfaceObject"),
      make_entry<destroy_texture_object>("cudaDestroyTextureObject"),
      make_entry<destroy_texture_object>("cudaDestroySurfaceObject"),
      make_entry<get_texture_resource>("cudaGetTextureObjectResourceDesc"),
      make_entry<get_texture_resource>("cudaGetSurfaceObjectResourceDesc"),
      make_entry<get_texture_sampler>("cudaGetTextureObjectTextureDesc"),
  };
  return kCalls;
}

}  // namespace wg
