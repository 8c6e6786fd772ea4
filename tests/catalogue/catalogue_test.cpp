// The kernels that the pickers compose, at a small ragged shape, against plain loops on the CPU.
#include <cstring>
#include <random>

#include "analysis/hazards/check_hazards.hpp"
#include "analysis/outputs.hpp"
#include "base/text.hpp"
#include "diagnostics/hazard_findings.hpp"
#include "support/support.hpp"

namespace wg::test {
namespace {

using Values = std::vector<double>;

void expect_near(const Values& actual, const Values& expected, double tolerance) {
  ASSERT_EQ(actual.size(), expected.size());
  for (std::size_t i = 0; i < actual.size(); ++i)
    ASSERT_NEAR(actual[i], expected[i], tolerance * (1 + std::abs(expected[i]))) << "scalar " << i;
}

// One operation on one layout, element by element, with no threads.
class Reference {
 public:
  Reference(const CatalogueSelection& selection, const PreparedLaunch& prepared)
      : selection_(selection),
        prepared_(prepared),
        shape_(get_array_shape(selection)),
        is_reduction_(selection.operation.starts_with("sum")) {
    for (const CatalogueParameter& parameter : get_catalogue_parameters(selection))
      parameters_[parameter.name] = parameter.value;
    field_count_ = std::ssize(
        make_builtin_element(find_entry(Group::element, selection.element).get_text("as"))
            .value_or(Element{})
            .fields);
  }

  [[nodiscard]] std::string get_array_name(const std::string& array) const {
    return selection_.layout == "struct-of-arrays" ? array + ".x" : array;
  }

  Values compute_output() {
    Values out = get_contents("out");
    for (i64 index = 0; index < shape_.x * shape_.y * (is_reduction_ ? 1 : shape_.z); ++index) {
      const Dim3 position = shape_.get_position(index);
      for (i64 field = 0; field < field_count_ && is_written(position); ++field) {
        const double value = compute_element(position, field);
        out[get_scalar_index(position) + field] =
            selection_.element == "char" ? static_cast<i8>(static_cast<i64>(value)) : value;
      }
    }
    return out;
  }

 private:
  const Values& get_contents(const std::string& array) {
    if (!contents_.contains(array))
      contents_[array] =
          get_initial_values(prepared_, array == "index" ? array : get_array_name(array));
    return contents_[array];
  }

  [[nodiscard]] i64 get_scalar_index(Dim3 position) const {
    const i64 element = selection_.layout == "column-major" ? position.x * shape_.y + position.y
                                                            : shape_.get_linear_index(position);
    return element * field_count_ * (selection_.layout == "array-of-structs" ? 4 : 1);
  }

  bool is_written(Dim3 position) {
    const i64 index = shape_.get_linear_index(position);
    if (selection_.mapping == "stride") return index % parameters_["stride"] == 0;
    if (selection_.mapping == "offset") return index >= parameters_["offset"];
    if (selection_.layout == "ragged-rows")
      return position.x < get_ragged_length(position.y, shape_.x);
    return selection_.operation != "stencil" ||
           (position.x > 0 && position.y > 0 && position.x + 1 < shape_.x &&
            position.y + 1 < shape_.y);
  }

  double compute_element(Dim3 position, i64 field) {
    if (selection_.mapping == "gather")
      position = shape_.get_position(
          static_cast<i64>(get_contents("index")[shape_.get_linear_index(position)]));
    if (selection_.mapping == "broadcast")
      position = shape_.get_position(shape_.get_linear_index(position) / prepared_.launch.block.x);
    const auto read_element = [&](const char* array, i64 dx, i64 dy, i64 dz) {
      return get_contents(
          array)[get_scalar_index({position.x + dx, position.y + dy, position.z + dz}) + field];
    };
    if (selection_.operation == "write") return 1;
    if (selection_.operation == "add")
      return read_element("a", 0, 0, 0) + read_element("b", 0, 0, 0);
    double sum = read_element("in", 0, 0, 0);
    if (selection_.operation == "stencil")
      sum += read_element("in", -1, 0, 0) + read_element("in", 1, 0, 0) +
             read_element("in", 0, -1, 0) + read_element("in", 0, 1, 0);
    for (i64 plane = 1; is_reduction_ && plane < shape_.z; ++plane)
      sum += read_element("in", 0, 0, plane);
    return sum;
  }

  const CatalogueSelection& selection_;
  const PreparedLaunch& prepared_;
  Dim3 shape_;
  bool is_reduction_;
  i64 field_count_ = 1;
  std::map<std::string, i64> parameters_;
  std::map<std::string, Values> contents_;
};

// "Read only" writes nothing, so it must find a negative value if and only if there is one.
void expect_search(const CatalogueSelection& selection, const PreparedLaunch& prepared) {
  EXPECT_EQ(get_final_values(prepared, "found"), Values{0});
  Experiment negative = compose_experiment(selection);
  negative.arguments.at(Reference(selection, prepared).get_array_name("in")) += ":fill=-1";
  EXPECT_EQ(get_final_values(*prepare_launch(negative), "found"), Values{1});
}

void expect_no_hazard(const PreparedLaunch& prepared) {
  for (const Finding& finding : diagnose_hazards(prepared, check_hazards(prepared)))
    ADD_FAILURE() << finding.format_message();
}

void expect_reference(CatalogueSelection selection) {
  SCOPED_TRACE(std::format("--layout {} --mapping {} --element {} --operation {}", selection.layout,
                           selection.mapping, selection.element, selection.operation));
  selection.shape = Dim3{37, 11, get_shape_rank(selection) == 3 ? 3 : 1};
  const auto prepared = prepare_launch(compose_experiment(selection));
  EXPECT_TRUE(prepared->sources.guessed.empty());
  expect_no_hazard(*prepared);
  if (selection.operation == "read") {
    expect_search(selection, *prepared);
    return;
  }
  Reference reference(selection, *prepared);
  expect_near(get_final_values(*prepared, reference.get_array_name("out")),
              reference.compute_output(), selection.element == "half" ? 2e-3 : 1e-6);
}

class EveryCombination : public testing::TestWithParam<std::string> {};

// The valid selections with `layout`. Unless WARPGLASS_EXHAUSTIVE is set, only enough of them to
// contain each valid pair of a mapping, an element and an operation.
std::vector<CatalogueSelection> get_selections_to_test(const std::string& layout) {
  std::vector<CatalogueSelection> selections;
  for (const auto& [element, operation, mapping] :
       std::views::cartesian_product(get_entries(Group::element), get_entries(Group::operation),
                                     get_entries(Group::mapping))) {
    CatalogueSelection selection{
        .layout = layout, .mapping = mapping.id, .element = element.id, .operation = operation.id};
    if (!find_incompatibility(selection)) selections.push_back(std::move(selection));
  }
  if (std::getenv("WARPGLASS_EXHAUSTIVE") != nullptr) return selections;

  std::seed_seq seed(layout.begin(), layout.end());
  std::ranges::shuffle(selections, std::mt19937(seed));
  std::set<std::string> covered;
  std::vector<CatalogueSelection> covering;
  for (const int min_new_pair_count : {3, 2, 1}) {
    for (const CatalogueSelection& selection : selections) {
      const std::array pairs{selection.mapping + "/" + selection.element,
                             selection.element + "/" + selection.operation,
                             selection.operation + "/" + selection.mapping};
      const auto is_new = [&](const std::string& pair) { return !covered.contains(pair); };
      if (std::ranges::count_if(pairs, is_new) < min_new_pair_count) continue;
      covered.insert_range(pairs);
      covering.push_back(selection);
    }
  }
  // Consecutive kernels with one signature need one compile each, not two.
  std::ranges::sort(covering, {}, [](const CatalogueSelection& selection) {
    return std::tie(selection.element, selection.operation);
  });
  return covering;
}

TEST_P(EveryCombination, WritesWhatPlainLoopsDo) {
  const std::vector<CatalogueSelection> selections = get_selections_to_test(GetParam());
  EXPECT_FALSE(selections.empty());
  for (const CatalogueSelection& selection : selections) expect_reference(selection);
  RecordProperty("combinations", static_cast<int>(selections.size()));
}

std::vector<std::string> get_layout_ids() {
  std::vector<std::string> ids;
  for (const Entry& layout : get_entries(Group::layout)) ids.push_back(layout.id);
  return ids;
}

INSTANTIATE_TEST_SUITE_P(Catalogue, EveryCombination, testing::ValuesIn(get_layout_ids()),
                         [](const auto& layout) { return replace_all(layout.param, "-", "_"); });

// Checks each classic of a family against the output of `compute_reference`.
void expect_family(const std::string& family, const std::string& shape, const std::string& output,
                   const std::function<Values(const PreparedLaunch&)>& compute_reference) {
  int tested_count = 0;
  for (const Entry& classic : get_entries(Group::classic)) {
    if (classic.family != family) continue;
    SCOPED_TRACE(classic.id);
    const auto prepared =
        prepare_launch(make_catalogue_experiment({{"classic", classic.id}, {"shape", shape}}));
    expect_near(get_final_values(*prepared, output), compute_reference(*prepared), 1e-5);
    expect_no_hazard(*prepared);
    ++tested_count;
  }
  EXPECT_GT(tested_count, 0);
}

TEST(Classics, TransposesTurnTheMatrix) {
  expect_family("Transpose", "45x70", "out", [](const PreparedLaunch& prepared) {
    const Values in = get_initial_values(prepared, "in");
    Values out(in.size());
    for (std::size_t i = 0; i < in.size(); ++i) out[i % 45 * 70 + i / 45] = in[i];
    return out;
  });
}

TEST(Classics, ProductsMultiply) {
  constexpr std::size_t kSide = 37;
  expect_family("Matrix product", "37", "c", [](const PreparedLaunch& prepared) {
    const Values a = get_initial_values(prepared, "a");
    const Values b = get_initial_values(prepared, "b");
    Values c(a.size());
    for (std::size_t i = 0; i < c.size(); ++i) {
      for (std::size_t k = 0; k < kSide; ++k)
        c[i] += a[i / kSide * kSide + k] * b[k * kSide + i % kSide];
    }
    return c;
  });
}

TEST(Classics, ReductionsSumEachBlock) {
  expect_family("Reduction", "1000", "sums", [](const PreparedLaunch& prepared) {
    const Values in = get_initial_values(prepared, "in");
    Values sums(4);
    for (std::size_t i = 0; i < in.size(); ++i) sums[i / 256] += in[i];
    return sums;
  });
}

TEST(Classics, HistogramsCountEachKey) {
  expect_family("Histogram", "9001", "bins", [](const PreparedLaunch& prepared) {
    Values bins(256);
    for (const double key : get_initial_values(prepared, "keys"))
      ++bins[static_cast<std::size_t>(key)];
    return bins;
  });
}

TEST(Classics, TheWalkEndsWhereThePointersLead) {
  expect_family("Linked list", "100", "last", [](const PreparedLaunch& prepared) {
    const Launch& launch = prepared.launch;
    const AllocationId nodes = get_array_allocation_id(launch.find_array("nodes"));
    MemoryImage memory = prepared.plan.fork_memory();
    i64 byte = 0;
    for (int hop = 0; hop < std::stoi(prepared.experiment.arguments.at("hops")); ++hop) {
      u64 next = 0;
      std::memcpy(&next, memory.get_pointer(nodes, byte, PageAccess::read), sizeof next);
      byte = locate_address(launch, next).byte;
    }
    return Values{compute_ratio(byte, 128)};
  });
}

TEST(Classics, EachBelongsToAFamilyThatIsChecked) {
  for (const Entry& classic : get_entries(Group::classic)) {
    EXPECT_TRUE(is_one_of(classic.family,
                          {"Transpose", "Matrix product", "Reduction", "Histogram", "Linked list"}))
        << classic.id;
  }
}

}  // namespace
}  // namespace wg::test
