#include "exporter/export.hpp"

#include <cmath>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "launch/contents.hpp"
#include "platform/files.hpp"
#include "support/nvcc_support.hpp"

// The helpers that exported programs carry, compiled here to compare them with our own.
namespace exported {
#include "../kernels/support/export/random.cuh"
#include "../kernels/support/export/shuffle.cuh"
}  // namespace exported

namespace wg::test {
namespace {

std::string make_host_listing(const Settings& changes) {
  return generate_host_code(*prepare_launch(make_catalogue_experiment(changes)));
}

Experiment make_edge_case(const std::string& kernel, const Settings& arguments,
                          i64 shared_bytes = 0) {
  return {.source = read_text_file(get_data_path("export/awkward.cu"), limits::kMaxSourceBytes),
          .kernel = kernel,
          .defines = {{"SCALE", "3"}},
          .grid = Dim3{1},
          .block = Dim3{32},
          .shared_bytes = shared_bytes,
          .arguments = arguments};
}

std::vector<Experiment> make_edge_cases() {
  return {make_edge_case("in_namespace",
                         {{"out", "[32]"}, {"points", "[32]"}, {"by.x", "0.1"}, {"by.y", "2"}}),
          make_edge_case("by_struct", {{"out", "[32]"},
                                       {"image.pixels", "[40]:offset=3"},
                                       {"image.width", "8"},
                                       {"image.gains[0]", "1"},
                                       {"image.gains[1]", "1.5"},
                                       {"sealed.scale", "-2"},
                                       {"sealed.data", "[32]:random=-5..5"}}),
          make_edge_case(
              "const_table",
              {{"out", "[32]"}, {"rows", "[4][32]:pitched"}, {"mode", "1"}, {"negate", "1"}}),
          make_edge_case("struct_table",
                         {{"out", "[32]"}, {"rows", "[4][32]:scattered"}, {"list", "[50]:list"}}),
          make_edge_case("symbols", {{"out", "[32]"},
                                     {"in", "[32]"},
                                     {"flags", "[32]"},
                                     {"raw", "[32]:as=float:iota"},
                                     {"weights", ":random"}}),
          make_edge_case(
              "grid<float, 1>",
              {{"out", "[32]"}, {"in", "[32][5]:pitched"}, {"row", "pitch(in)/4"}, {"grid", "7"}},
              50'000)};
}

// Builds with the options that the program's own first lines give.
ProcessResult compile_export(const Experiment& experiment, const std::filesystem::path& program,
                             const std::vector<std::string>& options) {
  const std::string source = program.string() + ".cu";
  write_file_atomically(source, export_prepared(*prepare_launch(experiment)));
  std::vector<std::string> command{source, "-o", program};
  command.insert(command.end(), options.begin(), options.end());
  return run_nvcc(command);
}

TEST(Export, APitchedArrayUsesThePitchThatCudaReturns) {
  const std::string code = make_host_listing({{"layout", "pitched"}, {"shape", "100x8"}});
  EXPECT_TRUE(code.contains("cudaMallocPitch(&d_out, &out_pitch, 100 * sizeof(float),")) << code;
  EXPECT_TRUE(code.contains("cudaMemcpy2D(d_out, out_pitch, h_out.data(),")) << code;
  EXPECT_TRUE(code.contains("(d_out, d_in, out_pitch, width,")) << code;
  EXPECT_TRUE(code.contains("// in: allocated and copied just like out")) << code;
  EXPECT_FALSE(code.contains("512")) << code;
}

TEST(Export, AVolumesExtentHasItsWidthInBytes) {
  const std::string code =
      make_host_listing({{"layout", "pitched-3d"}, {"element", "complex"}, {"shape", "100x8x9"}});
  EXPECT_TRUE(code.contains("make_cudaExtent(100 * sizeof(cuComplex),")) << code;
  EXPECT_TRUE(code.contains("cudaMemcpy3D(&out_copy);")) << code;
}

TEST(Export, ATableIsCopiedAfterItsRowsAreAllocated) {
  const std::string code = make_host_listing({{"layout", "row-pointers"}, {"shape", "100x8"}});
  const std::size_t table = code.find("cudaMemcpy(d_out_table, out_rows.data(),");
  ASSERT_NE(table, std::string::npos) << code;
  EXPECT_LT(code.find("cudaMalloc(&out_rows[row],"), table);
}

TEST(Export, AHostTableIsPassedAsItIsAndNotChecked) {
  const auto prepared = prepare_launch(make_catalogue_experiment({{"layout", "plane-table"},
                                                                  {"operation", "sum-planes"},
                                                                  {"shape", "32x8x3"},
                                                                  {"host_table", "1"}}));
  EXPECT_TRUE(generate_host_code(*prepared).contains("in_rows.data()"));
  EXPECT_TRUE(export_prepared(*prepared).contains(
      "not checked: the emulator found the fault host_pointer"));
}

TEST(Export, TheCheckHoldsTheEmulatorsFirstAndLastValues) {
  const auto prepared = prepare_launch(
      {.source = "__global__ void f(int* out) { out[threadIdx.x] = 7 * threadIdx.x + 1; }",
       .grid = Dim3{1},
       .block = Dim3{512},
       .arguments = {{"out", "[512]"}}});
  const std::string program = export_prepared(*prepared);
  EXPECT_TRUE(program.contains("{0, 0, 1}")) << program;
  EXPECT_TRUE(program.contains("{0, 2044, 3578}")) << program;
}

TEST(Export, TheUsersTextStaysTextAndTheirHostCodeIsLeftOut) {
  Experiment experiment = make_edge_cases()[0];
  experiment.source += "// @helpers@ {}\n__device__ int unused;\n";
  const std::string program = export_prepared(*prepare_launch(experiment));
  EXPECT_TRUE(program.contains("// @helpers@ {}"));
  EXPECT_FALSE(program.contains("#define check"));
  EXPECT_TRUE(
      export_prepared(*prepare_launch(make_edge_cases()[4])).contains("#undef check_status"));
  EXPECT_FALSE(contains_any(program, {"greet", "A host function", "iostream"}));
}

TEST(Export, ItsHelpersMakeTheEmulatorsInputs) {
  const auto prepared = prepare_launch(
      {.source =
           "__global__ void f(float* a, int* b, int* c, int* d) { a[0] = b[0] + c[0] + d[0]; }",
       .grid = Dim3{1},
       .block = Dim3{1},
       .arguments = {{"a", "[300]:seed=1"},
                     {"b", "[300]:random=-9..40:seed=2"},
                     {"c", "[300]:shuffled=128:seed=3"},
                     {"d", "[300]:list:seed=4"}}});
  std::map<std::string, std::vector<double>> generated;
  for (i64 i = 0; i < 300; ++i) {
    generated["a"].push_back(exported::generate_float(1, 4 * i));
    generated["b"].push_back(static_cast<double>(exported::generate_integer(2, 4 * i, -9, 40)));
    generated["c"].push_back(static_cast<double>(exported::permute_in_window(3, i, 300, 128)));
    generated["d"].push_back(static_cast<double>(exported::get_next_list_index(4, i, 300, false)));
    EXPECT_EQ(exported::get_ragged_length(i, 77), get_ragged_length(i, 77));
  }
  for (const auto& [name, values] : generated)
    EXPECT_EQ(values, get_initial_values(*prepared, name)) << name;
}

TEST(Export, TheCommandNeverWritesOverItsInput) {
  const TemporaryDirectory directory;
  const std::string path = directory.get_path() / "mine.cu";
  const std::string source = "__global__ void f(int* out) { out[threadIdx.x] = 1; }";
  write_file_atomically(path, source);
  EXPECT_EQ(run_warpglass({"export", path, "-o", path}).status, 2);
  EXPECT_EQ(read_text_file(path, limits::kMaxSourceBytes), source);
  EXPECT_EQ(run_warpglass({"export", path, "-o", path + ".out"}).status, 0);
  EXPECT_TRUE(read_text_file(path + ".out", limits::kMaxSourceBytes).contains("int main() {"));
}

// One launch for each way of making an array or an argument.
std::vector<Experiment> make_varied_launches() {
  std::vector<Experiment> experiments = make_edge_cases();
  for (const Entry& layout : get_entries(Group::layout)) {
    experiments.push_back(make_catalogue_experiment(
        {{"layout", layout.id},
         {"shape", layout.traits.contains("volume") ? "130x20x3" : "130x20"}}));
  }
  experiments.push_back(
      make_catalogue_experiment({{"mapping", "gather"}, {"element", "half"}, {"shape", "130x20"}}));
  return experiments;
}

TEST(Export, EveryLayoutCompilesWithNvcc) {
  if (!is_nvcc_expected()) GTEST_SKIP() << "nvcc was not found; `./run test` installs it";
  Settings programs;
  for (const Experiment& experiment : make_varied_launches())
    programs.emplace(std::format("launch-{}", programs.size()),
                     export_prepared(*prepare_launch(experiment)));
  expect_nvcc_accepts(programs);
}

TEST(Export, EveryProgramPassesItsOwnCheckOnAGpu) {
  if (!is_nvcc_expected() || run_process({"nvidia-smi", "--list-gpus"}).status != 0)
    GTEST_SKIP() << "needs nvcc and a GPU";
  const TemporaryDirectory directory;
  const std::filesystem::path program = directory.get_path() / "program";
  std::vector<Experiment> experiments = make_varied_launches();
  for (const Entry& classic : get_entries(Group::classic)) {
    const bool flat = get_shape_rank(apply_selection_changes({}, {{"classic", classic.id}})) == 1;
    experiments.push_back(
        make_catalogue_experiment({{"classic", classic.id}, {"shape", flat ? "100" : "100x70"}}));
  }
  for (const Experiment& experiment : experiments) {
    ASSERT_EQ(compile_export(experiment, program, {"-O2", "-arch=native"}).status, 0);
    const ProcessResult result = run_process({program});
    EXPECT_TRUE(result.status == 0 && result.output.starts_with("passed"))
        << experiment.source << result.output;
  }
}

}  // namespace
}  // namespace wg::test
