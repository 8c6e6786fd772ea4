#include "compiler/nvrtc_input.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "base/tokens.hpp"
#include "compiler/source/inlined_headers.hpp"
#include "compiler/source/preprocess.hpp"
#include "platform/files.hpp"
#include "ptx/module.hpp"

namespace wg {
namespace {

// Files here replace the host-only headers of the same name.
constexpr std::string_view kReplacementDirectory = "kernels/support/include/";

// <cub/cub.cuh> as a whole needs a host compiler, so only the primitives in use are included.
constexpr auto kCubHeaders = std::to_array<std::pair<std::string_view, std::string_view>>(
    {{"BlockAdjacentDifference", "block/block_adjacent_difference"},
     {"BlockDiscontinuity", "block/block_discontinuity"},
     {"BlockExchange", "block/block_exchange"},
     {"BlockHistogram", "block/block_histogram"},
     {"BlockLoad", "block/block_load"},
     {"LoadDirect", "block/block_load"},
     {"BlockMergeSort", "block/block_merge_sort"},
     {"BlockRadixRank", "block/block_radix_rank"},
     {"BlockRadixSort", "block/block_radix_sort"},
     {"BlockReduce", "block/block_reduce"},
     {"BlockRunLengthDecode", "block/block_run_length_decode"},
     {"BlockScan", "block/block_scan"},
     {"BlockShuffle", "block/block_shuffle"},
     {"BlockStore", "block/block_store"},
     {"StoreDirect", "block/block_store"},
     {"ThreadLoad", "thread/thread_load"},
     {"ThreadStore", "thread/thread_store"},
     {"WarpExchange", "warp/warp_exchange"},
     {"WarpLoad", "warp/warp_load"},
     {"WarpMergeSort", "warp/warp_merge_sort"},
     {"WarpReduce", "warp/warp_reduce"},
     {"WarpScan", "warp/warp_scan"},
     {"WarpStore", "warp/warp_store"}});

// Under NVRTC the toolkit declares these globally as `long long`, while on Linux, and so in the
// prelude, they are `long`. Inside the toolkit's headers they therefore get other names.
constexpr std::array kRenamedTypes = {"int64_t",      "int_least64_t", "int_fast16_t",
                                      "int_fast32_t", "int_fast64_t",  "intptr_t",
                                      "intmax_t"};
// The toolkit redefines these to match its types, or as expressions that are not constant.
constexpr std::array kRestoredMacros = {"INT64_MIN ", "INT64_MAX ", "UINT64_MAX ", "INT64_C(",
                                        "UINT64_C(",  "SIZE_MAX ",  "LONG_MIN ",   "LONG_MAX ",
                                        "ULONG_MAX ", "INFINITY ",  "NAN ",        "offsetof("};

// Repeats the prelude's definitions of kRestoredMacros, since NVRTC ignores `#pragma pop_macro`.
std::string make_macro_restoration() {
  std::string text;
  for (const std::string& line :
       split_string(get_embedded_file("kernels/support/prelude.cuh"), '\n')) {
    for (const std::string_view start : kRestoredMacros) {
      if (line.starts_with(std::format("#define {}", start)))
        text += std::format("#undef {}\n{}\n", start.substr(0, start.size() - 1), line);
    }
  }
  return text;
}

std::string wrap_toolkit_include(std::string_view header) {
  static const std::string kRestoration = make_macro_restoration();
  std::string before;
  std::string after;
  std::string declarations;
  for (const char* type : kRenamedTypes) {
    for (const std::string& name : {std::string(type), std::format("u{}", type)}) {
      before += std::format("#undef {0}\n#define {0} toolkit_{0}\n", name);
      after += std::format("#undef {}\n", name);
      declarations += std::format("using ::{};", name);
    }
  }
  if (header.starts_with("cuda/") || header.starts_with("cub/"))
    after += std::format("namespace cuda::std {{ {} }}\n", declarations);
  return std::format("{}#include <{}>\n{}{}", before, header, after, kRestoration);
}

// Programs get these through cuda_runtime.h or a project header, so a paste omits them.
std::string make_implicit_includes(const CompileRequest& request) {
  const std::string& text = request.text;
  std::string includes;
  if (contains_any(text + request.kernel, {"<half", "__half", "half*", "half *", "half2", "2half"}))
    includes += wrap_toolkit_include("cuda_fp16.h");
  if (text.contains("bfloat16")) includes += wrap_toolkit_include("cuda_bf16.h");
  if (contains_any(text, {"cuComplex", "cuFloatComplex", "cuDoubleComplex"}))
    includes += wrap_toolkit_include("cuComplex.h");
  if (contains_any(text + request.kernel, {"cufftComplex", "cufftReal", "cufftDouble"}))
    includes += wrap_toolkit_include("cufft.h");
  if (text.contains("curandState")) includes += wrap_toolkit_include("curand_kernel.h");
  if (text.contains("numeric_limits")) {
    includes += wrap_toolkit_include("cuda/std/limits");
    includes += "#include <warpglass/limits.h>\n";
  }
  if (contains_any(text,
                   {"std::is_", "std::conditional", "std::enable_if", "std::remove_", "std::decay",
                    "std::make_signed", "std::make_unsigned", "std::common_type", "std::true_type",
                    "std::false_type", "std::integral_constant"})) {
    includes += wrap_toolkit_include("cuda/std/type_traits");
    includes += "#include <warpglass/type_traits.h>\n";
  }
  if (contains_any(text, {"cub/cub.cuh", "cub::", "namespace cub"})) {
    includes += "namespace cub {}\n";
    for (const auto& [name, header] : kCubHeaders) {
      if (text.contains(name)) includes += wrap_toolkit_include(std::format("cub/{}.cuh", header));
    }
  }
  return includes;
}

class InputBuilder {
 public:
  NvrtcInput build_input(const CompileRequest& request) {
    for (const EmbeddedFile& file : get_embedded_files()) {
      if (file.path.starts_with(kReplacementDirectory))
        input_.headers.emplace(file.path.substr(kReplacementDirectory.size()), file.bytes);
    }
    input_.prelude_name = add_header(std::string(get_embedded_file("kernels/support/prelude.cuh")) +
                                     make_implicit_includes(request));
    tests_includes_ = request.text.contains("__has_include");
    input_.source = split_headers(request.text, 0);
    return std::move(input_);
  }

 private:
  // The name depends on the text, because a precompiled header records only the name.
  std::string add_header(std::string text) {
    std::string name = std::format("warpglass-{:016x}.h", std::hash<std::string>()(text));
    input_.headers.emplace(name, std::move(text));
    return name;
  }

  // Moves each inlined header to a file of its own, so that the lines after it keep their numbers
  // whether or not an #if skips it. `first_line` is the number of the first line of `text` if it is
  // a header's, and 0 if it is the source.
  std::string split_headers(std::string_view text, int first_line) {
    std::string result;
    std::size_t copied = 0;
    i64 line = std::max(first_line, kHeaderLineBase + 1);
    for (const InlinedHeader& header : find_inlined_headers(text)) {
      const std::string_view before = text.substr(copied, header.begin - copied);
      const i64 directive_lines = std::ranges::count(header.directive, '\n');
      const i64 body_lines = std::ranges::count(header.body, '\n') + 1;
      line += std::ranges::count(before, '\n') + directive_lines;
      const std::string body = split_headers(header.body, static_cast<int>(line + 1));
      result += wrap_toolkit_includes(before);
      result += std::format("#include <{}>", add_header(std::format("#line {} \"{}\"\n{}", line + 1,
                                                                    ptx::kSourceName, body)));
      result.append(directive_lines + (first_line > 0 ? body_lines : 0), '\n');
      if (tests_includes_)
        input_.headers.emplace(
            get_included_header(tokenize_directive({.text = header.directive})).value_or(""), "");
      line += body_lines;
      copied = header.end;
    }
    return result + wrap_toolkit_includes(text.substr(copied));
  }

  std::string wrap_toolkit_includes(std::string_view text) {
    std::string result;
    std::size_t copied = 0;
    for (const Token& token : tokenize_source(text)) {
      if (token.kind != Token::Kind::directive) continue;
      const auto header = get_included_header(tokenize_directive(token));
      if (!header || !is_compilable_header(*header)) continue;
      result += text.substr(copied, token.offset - copied);
      result += std::format("#include <{}>", add_header(wrap_toolkit_include(*header)));
      result.append(std::ranges::count(token.text, '\n'), '\n');
      copied = token.get_end_offset();
    }
    return result.append(text.substr(copied));
  }

  NvrtcInput input_;
  bool tests_includes_ = false;
};

}  // namespace

NvrtcInput make_nvrtc_input(const CompileRequest& request) {
  return InputBuilder().build_input(request);
}

bool is_compilable_header(std::string_view name) {
  return is_one_of(name,
                   {"assert.h", "cassert", "cooperative_groups.h", "cub/cub.cuh", "cuComplex.h",
                    "cuda_bf16.h", "cuda_fp16.h", "cuda_fp8.h", "cuda_pipeline.h", "cufft.h",
                    "curand_kernel.h", "math_constants.h", "mma.h"}) ||
         name.starts_with("cooperative_groups/") || name.starts_with("cuda/") ||
         name.starts_with("cub/block/") || name.starts_with("cub/thread/") ||
         name.starts_with("cub/warp/");
}

}  // namespace wg
