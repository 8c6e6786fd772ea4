// `warpglass verify`: the emulator against a GPU's outputs, trace and counters.
#include <atomic>
#include <print>
#include <thread>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "cli/gpu_options.hpp"
#include "cli/json_output.hpp"
#include "cli/program_options.hpp"
#include "formats/recording.hpp"
#include "profiling/verify.hpp"

namespace wg {
namespace {

using Kind = OutputCheck::Kind;

constexpr int kMaxJobs = 64;

struct VerifyCommandOptions {
  SetupOptions experiment;
  ProgramCommandOptions program;
  GpuSelection gpu;
  bool catalogue = false;
  std::string cases_path;
  int job_count = 1;
  bool json = false;
};

struct VerifyCase {
  std::string name;
  Setup setup;
  std::optional<Result<Verification>> result;
  bool has_fault = false;

  [[nodiscard]] bool has_failed() const {
    return !has_fault && (!result || !*result || !(*result)->has_passed());
  }
};

std::vector<VerifyCase> read_cases(const std::filesystem::path& path) {
  std::vector<VerifyCase> cases;
  try {
    for (const Json& entry : Json::parse(read_text_file(path, limits::kMaxSavedFileBytes))) {
      SetupOptions options{
          .file = path.parent_path() / entry.at("file").get<std::string>(),
          .kernel = entry.value("kernel", ""),
          .shared_bytes = entry.contains("shared_bytes") ? entry["shared_bytes"].dump() : ""};
      for (auto [key, text] :
           {std::pair{"grid", &options.grid}, std::pair{"block", &options.block}}) {
        for (const i64 size : entry.value(key, std::vector<i64>()))
          *text += std::format("{}{}", text->empty() ? "" : "x", size);
      }
      for (const auto& [name, value] : entry.value("args", Settings()))
        options.arguments.push_back(std::format("{}={}", name, value));
      cases.push_back({entry.at("name").get<std::string>(), options.make_setup()});
    }
  } catch (const Json::exception& error) {
    throw_invalid_input("{} is not a list of cases: {:.200}", path.string(), error.what());
  }
  return cases;
}

std::vector<VerifyCase> collect_cases(const VerifyCommandOptions& options) {
  if (!options.cases_path.empty()) return read_cases(options.cases_path);
  if (!options.catalogue) {
    const Setup setup = options.experiment.make_setup();
    return {
        {setup.custom ? options.experiment.file : format_selection_title(setup.selection), setup}};
  }
  Settings filter = options.experiment.catalogue_settings;
  std::erase_if(filter, [](const auto& setting) {
    return setting.second.empty() || setting.first == "shape";
  });
  std::vector<VerifyCase> cases;
  for (const CatalogueSelection& selection : enumerate_catalogue(filter)) {
    std::vector<std::string> arguments;
    for (const auto& [name, value] : to_settings(selection))
      arguments.push_back(std::format("--{} {}", name, value));
    cases.push_back({join_strings(arguments, " "), {.selection = selection}});
  }
  return cases;
}

void print_case(const VerifyCase& test_case, bool is_verbose) {
  if (!*test_case.result) {
    if (is_verbose || test_case.has_failed())
      std::println("{}: {}", test_case.name, test_case.result->error().message);
    return;
  }
  const Verification& result = **test_case.result;
  std::string lines;
  for (const auto& [name, check] :
       {std::pair{"output", &result.output}, std::pair{"trace", &result.trace},
        std::pair{"counters", &result.counters}}) {
    if (!is_verbose && check->kind != Kind::differs && check->kind != Kind::tolerated) continue;
    lines += std::format("  {:10}{:13}{}\n", name,
                         replace_all(get_check_kind_name(check->kind), "_", " "), check->text);
  }
  if (!lines.empty()) std::print("{}\n{}", test_case.name, lines);
  std::fflush(stdout);
}

Json serialize_case(const VerifyCase& test_case) {
  Json out = {{"name", test_case.name}, {"passes", !test_case.has_failed()}};
  if (!*test_case.result) {
    out[test_case.has_fault ? "skipped" : "error"] = test_case.result->error().message;
    return out;
  }
  const Verification& result = **test_case.result;
  for (const auto& [name, check] :
       {std::pair{"output", &result.output}, std::pair{"trace", &result.trace},
        std::pair{"counters", &result.counters}}) {
    out[name] = {{"verdict", get_check_kind_name(check->kind)}, {"detail", check->text}};
  }
  for (const AccessCounters& kind : result.hardware_counts) {
    if (kind.requests > 0)
      out["counted"][kind.name] = {
          {"requests", kind.requests},
          {kind.space == Space::shared ? "wavefronts" : "sectors", kind.transactions}};
  }
  return out;
}

// Each job has its own compiler and GPU worker; with several jobs, they share one extra worker for
// the counters.
void run_cases(std::vector<VerifyCase>& cases, const VerifyCommandOptions& options,
               bool is_single) {
  std::vector<std::unique_ptr<GpuClient>> gpus(std::min<i64>(options.job_count, std::ssize(cases)));
  for (auto& gpu : gpus) gpu = connect_gpu(options.gpu);
  const std::unique_ptr<GpuClient> counter_client =
      gpus.size() > 1 ? connect_gpu(options.gpu) : nullptr;
  std::mutex counter_mutex;
  std::atomic<std::size_t> next_index{0};
  const auto run_worker = [&](GpuClient& gpu) {
    Pipeline pipeline;
    for (std::size_t i = 0; (i = next_index++) < cases.size();) {
      VerifyCase& test_case = cases[i];
      test_case.result = try_invoke([&] {
        const auto prepared = prepare_selected_launch(
            test_case.setup.make_experiment(), options.experiment.file, options.program,
            LaunchContents::recompiled, pipeline, make_target(gpu.get_info()));
        const Totals totals = compute_totals_within(prepared->plan, 6 * kCommandCountTimeout);
        test_case.has_fault = !totals.faults.empty();
        throw_on_fault(*prepared, totals);
        GpuProfiler profiler(gpu, JobSlot::primary, prepared);
        return verify_experiment(profiler, totals, [&] {
          if (!counter_client) return profiler.read_access_counters();
          const std::scoped_lock lock(counter_mutex);
          return GpuProfiler(*counter_client, JobSlot::primary, prepared).read_access_counters();
        });
      });
      if (!options.json && !is_single) print_case(test_case, false);
    }
  };
  std::vector<std::jthread> threads;
  threads.reserve(gpus.size());
  for (const auto& gpu : gpus) threads.emplace_back(run_worker, std::ref(*gpu));
}

int run_verify(const VerifyCommandOptions& options) {
  if (options.job_count < 1 || options.job_count > kMaxJobs)
    throw_invalid_input("--jobs must be from 1 to {}", kMaxJobs);
  if (int{options.catalogue} + int{!options.cases_path.empty()} +
          int{!options.experiment.file.empty()} >
      1)
    throw_invalid_input("give one of --catalogue, --cases and a file");
  std::vector<VerifyCase> cases = collect_cases(options);
  if (cases.empty()) throw_invalid_input("there is nothing to verify");
  const bool is_single = !options.catalogue && options.cases_path.empty();
  run_cases(cases, options, is_single);
  if (is_single && !*cases[0].result) throw Error(cases[0].result->error());

  const auto count_cases = [&](const auto& predicate) {
    return std::ranges::count_if(cases, predicate);
  };
  const i64 failed =
      count_cases([](const VerifyCase& test_case) { return test_case.has_failed(); });
  const i64 skipped = count_cases([](const VerifyCase& test_case) { return test_case.has_fault; });
  const auto is_missing_counters = [](const VerifyCase& test_case) {
    return *test_case.result && (*test_case.result)->counters.kind == Kind::not_checked;
  };
  if (options.json) {
    Json out = {{"passed", std::ssize(cases) - failed - skipped},
                {"failed", failed},
                {"skipped", skipped},
                {"without_counters", count_cases(is_missing_counters)}};
    for (const VerifyCase& test_case : cases) out["cases"].push_back(serialize_case(test_case));
    print_json(out);
  } else if (is_single) {
    print_case(cases[0], true);
  } else {
    std::println("{} of {} pass; {} not run because the emulator finds a fault",
                 std::ssize(cases) - failed - skipped, std::ssize(cases) - skipped, skipped);
    if (const auto first = std::ranges::find_if(cases, is_missing_counters); first != cases.end()) {
      std::println("{} had no counters: {}", count_cases(is_missing_counters),
                   (*first->result)->counters.text);
    }
  }
  return failed > 0 ? kExitKernelFault : kExitSuccess;
}

}  // namespace

void add_verify_command(Command root) {
  const auto options = std::make_shared<VerifyCommandOptions>();
  Command command = root.add_subcommand(
      "verify", "Compare the emulator with a GPU's outputs, addresses and counters");
  command.add_experiment_options(options->experiment);
  add_program_options(command, options->program);
  add_gpu_options(command, options->gpu);
  command.add_flag("--catalogue", options->catalogue,
                   "every built-in kernel; --layout and the like narrow it");
  command.add_option("--cases", options->cases_path,
                     "every launch in a file such as tests/counters/cases.json");
  command.add_option("--jobs", options->job_count, "how many to verify at once");
  command.add_flag("--json", options->json, "print JSON");
  command.set_action([options] { return run_verify(*options); });
}

}  // namespace wg
