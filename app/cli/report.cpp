#include "cli/report.hpp"

#include <future>
#include <magic_enum/magic_enum.hpp>
#include <print>

#include "analysis/inference/assumptions.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/prediction_report.hpp"
#include "cli/report_parts.hpp"
#include "diagnostics/advice_gain.hpp"
#include "diagnostics/check_launch.hpp"
#include "diagnostics/hazard_findings.hpp"
#include "diagnostics/lesson_links.hpp"
#include "diagnostics/site_label.hpp"
#include "diagnostics/verdict.hpp"
#include "formats/gpu_profile_file.hpp"
#include "worker/predictor.hpp"

namespace wg {
namespace {

using namespace std::chrono_literals;

// The names of Space, AccessKind and Severity are keys and values of `--json`.
using magic_enum::enum_name;

Json serialize_lesson_link(const LessonLink& link) {
  return link.lesson_id.empty() ? Json() : Json(link.lesson_id);
}

// A line to append to a finding's text; empty if there is no lesson.
std::string format_lesson_link(const LessonLink& link) {
  return link.lesson_id.empty() ? "" : "\n  Lesson: warpglass --lesson " + link.lesson_id;
}

void for_each_access_kind(const PreparedLaunch& prepared, const Totals& totals,
                          std::function_ref<void(Space, AccessKind, const Cost&)> visit) {
  for (const Space space : magic_enum::enum_values<Space>()) {
    for (const AccessKind kind : magic_enum::enum_values<AccessKind>()) {
      const Cost cost = totals.sum_cost(prepared.get_program(), space, kind);
      if (cost.requests > 0) visit(space, kind, cost);
    }
  }
}

Json serialize_cost(const Cost& cost) {
  Json json = {{"requests", cost.requests}, {"lanes", cost.lanes}, {"used_bytes", cost.used_bytes}};
  if (cost.sectors > 0) {
    json.update({{"sectors", cost.get_hardware_sectors()},
                 {"fewest_sectors", cost.min_sectors},
                 {"lines", cost.lines},
                 {"fetched_bytes", cost.get_fetched_bytes()}});
  }
  if (cost.replays > 0) json["repeated_sectors"] = cost.replays;
  if (cost.wavefronts > 0)
    json.update({{"wavefronts", cost.wavefronts}, {"fewest_wavefronts", cost.min_wavefronts}});
  return json;
}

}  // namespace

std::string format_source_location(const std::string& file, int line) {
  if (line == 0) return "";
  return file.empty() ? std::format("line {}: ", line) : std::format("{}:{}: ", file, line);
}

Json serialize_totals(const PreparedLaunch& prepared, const Totals& totals, bool has_counter) {
  Json json = Json::object();
  for_each_access_kind(prepared, totals, [&](Space space, AccessKind kind, const Cost& cost) {
    // ptxas rewrites the other kinds freely, so no hardware counter corresponds to them.
    if (has_counter ==
        (space == Space::global || (space == Space::shared && kind != AccessKind::atomic)))
      json[std::format("{}_{}", enum_name(space), enum_name(kind))] = serialize_cost(cost);
  });
  return json;
}

Json serialize_finding(const Finding& finding) {
  return {{"kind", to_string(finding.kind)},
          {"severity", enum_name(finding.severity)},
          {"line", finding.line > 0 ? Json(finding.line) : Json()},
          {"message", finding.format_message()},
          {"lesson", serialize_lesson_link(find_lesson_link(finding))}};
}

Json serialize_analysis(const PreparedLaunch& prepared, const Totals& totals,
                        const std::vector<Finding>& findings) {
  const Launch& launch = prepared.launch;
  const Traffic traffic = totals.sum_traffic();
  Json json = {{"exact", totals.exact},
               {"origin", totals.exact || !totals.complete ? "emulated" : "estimated"},
               {"complete", totals.complete},
               {"kernel", prepared.get_kernel().name},
               {"arch", prepared.experiment.arch},
               {"grid", {launch.grid.x, launch.grid.y, launch.grid.z}},
               {"block", {launch.block.x, launch.block.y, launch.block.z}},
               {"shared_bytes", launch.shared_bytes},
               {"arguments", prepared.experiment.arguments},
               {"from_host_code", prepared.sources.from_host},
               {"guessed", prepared.sources.guessed},
               {"generated_contents", list_generated_inputs(prepared)},
               {"not_checked", list_unchecked(prepared, totals)},
               {"repairs", prepared.get_kernel().code.notes},
               {"totals", serialize_totals(prepared, totals, true)},
               {"before_assembly", serialize_totals(prepared, totals, false)},
               {"accesses", Json::array()},
               {"traffic",
                {{"asked_bytes", traffic.requested_bytes},
                 {"requested_sectors", traffic.requested_sectors},
                 {"distinct_sectors_per_block", traffic.block_sectors},
                 {"distinct_sectors", totals.exact ? Json(traffic.launch_sectors) : Json()}}},
               {"findings", Json::array()},
               {"printed", totals.printf_output},
               {"printed_from_generated", totals.printf_output.empty()
                                              ? std::vector<std::string>()
                                              : list_generated_print_inputs(prepared)}};
  for (const auto& [line, cost] : sum_costs_by_line(prepared, totals)) {
    Json& entry = json["accesses"].emplace_back(Json{{"line", line}});
    entry.update(serialize_cost(cost));
  }
  for (const Finding& finding : findings) json["findings"].push_back(serialize_finding(finding));
  return json;
}

void print_launch(const PreparedLaunch& prepared) {
  const auto get_origin_suffix = [&](const std::string& key) {
    return prepared.sources.guessed.contains(key)     ? " (guessed)"
           : prepared.sources.from_host.contains(key) ? " (from the host code)"
                                                      : "";
  };
  for (const std::string& note : prepared.get_kernel().code.notes) std::println("{}", note);
  std::println("{}{} for {}: grid {}{}, block {}{}", prepared.get_kernel().name,
               prepared.get_kernel().name_guessed ? " (guessed)" : "", prepared.experiment.arch,
               format_dim3(prepared.launch.grid), get_origin_suffix("grid"),
               format_dim3(prepared.launch.block), get_origin_suffix("block"));
  if (prepared.launch.shared_bytes > 0)
    std::println("  shared bytes = {}{}", prepared.launch.shared_bytes,
                 get_origin_suffix("shared_bytes"));
  for (const auto& [name, text] : prepared.experiment.arguments)
    std::println("  {} = {}{}", name, text, get_origin_suffix(name));
  if (const auto names = list_generated_inputs(prepared); !names.empty())
    std::println("  The contents of {} are generated.", join_strings(names, ", "));
}

void print_totals(const PreparedLaunch& prepared, const Totals& totals) {
  std::println("\n{}", totals.exact
                           ? "Emulated, whole launch:"
                           : "Estimated from a sample of blocks (--exact counts them all):");
  for_each_access_kind(prepared, totals, [&](Space space, AccessKind kind, const Cost& cost) {
    std::print("  {:<16}{:>22}", std::format("{} {}", enum_name(space), enum_name(kind)),
               format_count(cost.requests, "request"));
    if (cost.sectors > 0) {
      std::print(", {} ({} each; fewest {}), {}, {:.0f}% of bytes used",
                 format_count(cost.get_hardware_sectors(), "sector"),
                 format_short_number(compute_ratio(cost.get_hardware_sectors(), cost.requests)),
                 format_integer(cost.min_sectors), format_count(cost.lines, "line"),
                 100 * compute_ratio(cost.used_bytes, cost.get_fetched_bytes()));
    }
    if (cost.wavefronts > 0)
      std::print(", {} (fewest {})", format_count(cost.wavefronts, "wavefront"),
                 format_integer(cost.min_wavefronts));
    std::println("");
  });
  const Traffic traffic = totals.sum_traffic();
  std::println(
      "  {} asked for, {} in requested sectors, {} distinct per block{}",
      format_bytes(traffic.requested_bytes), format_bytes(traffic.requested_sectors * kSectorBytes),
      format_bytes(traffic.block_sectors * kSectorBytes),
      totals.exact
          ? std::format(", {} distinct in all", format_bytes(traffic.launch_sectors * kSectorBytes))
          : "");
}

void print_finding(std::FILE* stream, const Finding& finding, const std::string& file) {
  std::println(stream, "\n{}{}: {} [{}]\n  {}{}", format_source_location(file, finding.line),
               enum_name(finding.severity), finding.headline, to_string(finding.kind),
               finding.cause, format_lesson_link(find_lesson_link(finding)));
}

int print_analysis(const PreparedLaunch& prepared, bool json, bool exact, const std::string& file,
                   const std::string& gpu_profile, const std::string& fallback_reason) {
  Predictor predictor(load_gpu_profile(gpu_profile));
  auto pending_prediction = std::async(std::launch::async, [&] {
    return try_invoke([&] { return predictor.predict_time(prepared); });
  });
  const auto checked =
      check_launch(prepared, {.count_timeout = exact ? std::nullopt : std::optional(10s),
                              .sample_duration = 500ms,
                              .estimate_timeout = 15s});
  if (!checked)
    throw_error(
        ErrorKind::limit,
        "even a sample of the blocks takes over 15 s; use a smaller size, or --exact to wait");
  const auto& [totals, hazards] = *checked;
  std::vector<Finding> findings = collect_findings(prepared, totals, hazards);
  const Result<Prediction> prediction = pending_prediction.get();
  const bool has_time = prediction && std::ranges::none_of(totals.faults, &Fault::is_certain);
  if (has_time) {
    rank_advice(findings, prepared.get_program(), *prediction, L2State::clean);
    for (Finding& finding : findings)
      finding = add_predicted_gain(std::move(finding), prepared.get_program(), *prediction,
                                   L2State::clean);
  }
  std::vector<std::string> unchecked = list_unchecked(prepared, totals);
  if (totals.complete && !hazards.is_complete())
    unchecked.push_back(describe_unchecked_hazards(prepared.launch, hazards));
  if (json) {
    Json report = serialize_analysis(prepared, totals, findings);
    report["not_checked"] = unchecked;
    report["prediction"] = has_time ? serialize_prediction(*prediction, CacheMode::cold) : Json();
    if (!fallback_reason.empty()) report["program_not_run"] = fallback_reason;
    print_json(report);
  } else {
    if (!fallback_reason.empty()) std::println("{}", fallback_reason);
    print_launch(prepared);
    if (totals.complete) print_totals(prepared, totals);
    if (has_time) std::println("\n{}", format_prediction_summary(*prediction, CacheMode::cold));
    if (!prediction) std::println("\nNo time can be predicted: {}.", prediction.error().message);
    if (!totals.printf_output.empty()) {
      const auto names = list_generated_print_inputs(prepared);
      std::println(
          "\nThe kernel printed{}:",
          names.empty() ? "" : ", from generated contents of " + join_strings(names, ", "));
      std::print("{}", totals.printf_output);
    }
    for (const Finding& finding : findings) print_finding(stdout, finding, file);
    if (!unchecked.empty() && !is_verdict(findings.back()))
      std::println("\n{}", format_unchecked(unchecked));
  }
  if (std::ranges::contains(findings, Severity::fault, &Finding::severity)) return kExitKernelFault;
  return std::ranges::contains(findings, FindingKind::emulation_limit, &Finding::kind)
             ? kExitInvalidInput
             : kExitSuccess;
}

int run_reporting_errors(const std::function<int()>& action, bool json, const std::string& file) {
  const auto status = try_invoke_with_diagnostics(action);
  if (status) return *status;
  const std::vector<Diagnostic>& diagnostics = status.error();
  Json findings = Json::array();
  for (const Diagnostic& diagnostic : diagnostics) {
    findings.push_back({{"kind", to_string(diagnostic.kind)},
                        {"severity", "error"},
                        {"line", diagnostic.line > 0 ? Json(diagnostic.line) : Json()},
                        {"message", diagnostic.message},
                        {"lesson", serialize_lesson_link(find_lesson_link(diagnostic))}});
    if (!json)
      std::println(
          stderr, "{}{}{}",
          diagnostic.line > 0 ? format_source_location(file, diagnostic.line) : "warpglass: ",
          diagnostic.message, format_lesson_link(find_lesson_link(diagnostic)));
  }
  if (json) print_json({{"exact", false}, {"totals", Json::object()}, {"findings", findings}});
  if (is_one_of(diagnostics[0].kind, {ErrorKind::at_fault, ErrorKind::gpu_error}))
    return kExitKernelFault;
  return is_one_of(diagnostics[0].kind,
                   {ErrorKind::no_gpu, ErrorKind::worker_lost, ErrorKind::deadline})
             ? kExitNoGpu
             : kExitInvalidInput;
}

}  // namespace wg
