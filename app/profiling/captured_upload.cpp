#include "profiling/captured_upload.hpp"

#include "base/text.hpp"
#include "launch/contents.hpp"
#include "ptx/symbols.hpp"

namespace wg {
namespace {

constexpr i64 kUploadChunkBytes = 4 << 20;

// What the kernel uses that cannot be recreated from its arguments and memory; empty if nothing.
std::string_view find_emulator_only_state(const Kernel& kernel) {
  const auto symbols = ptx::find_used_symbols(kernel.module, kernel.entry, ptx::Linkage::kernel);
  if (symbols.contains(ptx::kGridWorkspaceSymbol)) return "synchronizes its grid";
  if (symbols.contains(ptx::kHeapSymbol)) return "uses the device heap";
  for (const ptx::Function& function : kernel.module.functions) {
    if (function.name != kernel.entry && !symbols.contains(function.name)) continue;
    for (const ptx::Instruction& instruction : function.instructions) {
      if (is_one_of(instruction.opcode, {"tex", "tld4", "txq", "suld", "sust", "sured", "suq"}))
        return "uses a texture or surface object";
      const auto is_register = [](const ptx::Operand& operand) {
        return operand.kind == ptx::Operand::Kind::name && operand.name.starts_with('%');
      };
      if (instruction.opcode == "call" && std::ranges::any_of(instruction.operands, is_register))
        return "calls through a function pointer";
    }
  }
  return "";
}

}  // namespace

void check_captured_launch_for_gpu(const PreparedLaunch& prepared) {
  if (!prepared.launch.captured) return;
  if (!prepared.launch.snapshot)
    throw_error(ErrorKind::unsupported,
                "this launch cannot be timed, since its memory was too large to keep");
  if (const std::string_view reason = find_emulator_only_state(prepared.get_kernel());
      !reason.empty())
    throw_error(ErrorKind::unsupported,
                "this launch cannot be timed apart from its program, since its kernel {}", reason);
}

void upload_captured_contents(GpuClient& gpu, JobSlot slot, const Launch& launch,
                              const Placement& placement) {
  const RowAddress get_address = [&](int array, i64 row) {
    return placement.get_row_address(launch, array, row);
  };
  for (int array = 0; array < std::ssize(launch.arrays); ++array) {
    const Array& descriptor = launch.arrays[array];
    if (descriptor.contents.kind != Contents::Kind::captured || descriptor.internal) continue;
    for (i64 offset = 0; offset < descriptor.get_storage_bytes(); offset += kUploadChunkBytes) {
      UploadRequest request{slot, array, offset};
      std::vector<u8>& bytes = request.contents.data;
      bytes.resize(std::min(kUploadChunkBytes, descriptor.get_storage_bytes() - offset));
      generate_contents(launch, array, offset, bytes, get_address);
      if (std::ranges::any_of(bytes, std::identity())) gpu.send_request<UploadReply>(request);
    }
  }
}

}  // namespace wg
