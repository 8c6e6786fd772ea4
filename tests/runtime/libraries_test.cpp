// Textures, cuBLAS and Thrust in whole programs, which check their own results.
#include "runtime_support.hpp"

namespace wg::test {
namespace {

void expect_correct_run(const std::string& file_name) {
  const ProgramResult result = run_program(read_program_source({get_scenario_path(file_name)}, {}));
  EXPECT_EQ(result.output, "checked\n");
  EXPECT_FALSE(result.has_fault()) << format_findings(result);
}

ProgramResult expect_first_fault(const std::string& file_name, const std::string& scenario,
                                 FindingKind kind, std::string_view text) {
  ProgramResult result = run_scenario(file_name, scenario);
  EXPECT_TRUE(result.has_fault() && result.findings[0].kind == kind &&
              result.findings[0].line > 0 && result.findings[0].format_message().contains(text))
      << scenario << "\n"
      << format_findings(result);
  return result;
}

TEST(Libraries, TexturesSurfacesAndPointersBetweenKernels) {
  expect_correct_run("textures.cu");
  expect_first_fault("textures.cu", "no-texture", FindingKind::trap, "never created");
  expect_first_fault("textures.cu", "x-in-texels", FindingKind::trap, "is in bytes");
  expect_first_fault("textures.cu", "outside-surface", FindingKind::trap, "outside the surface");
  expect_first_fault("textures.cu", "host-function", FindingKind::trap, "that of host code");
  expect_first_fault("textures.cu", "freed-object", FindingKind::use_after_free, "free or delete");
}

TEST(Libraries, CublasComputesAndChecksItsOperands) {
  expect_correct_run("cublas.cu");
  EXPECT_EQ(
      expect_first_fault("cublas.cu", "row-major", FindingKind::bad_launch, "column-major").output,
      "CUBLAS_STATUS_INVALID_VALUE\ncudaSuccess\nchecked\n");
  EXPECT_EQ(expect_first_fault("cublas.cu", "host", FindingKind::host_pointer, "cudaMalloc").output,
            "CUBLAS_STATUS_SUCCESS\ncudaErrorIllegalAddress\nchecked\n");
  expect_first_fault("cublas.cu", "too-small", FindingKind::out_of_bounds, "A spans");
}

TEST(Libraries, ThrustTransformsScansAndReduces) { expect_correct_run("thrust.cu"); }

}  // namespace
}  // namespace wg::test
