#include "ui/view_state.hpp"

#include "base/expression.hpp"
#include "base/text.hpp"

namespace wg {
namespace {

std::string get_setting(const Settings& settings, const std::string& key) {
  return settings.contains(key) ? settings.at(key) : "";
}

std::string match_option(std::span<const std::string_view> options, const std::string& text) {
  return std::ranges::contains(options, to_lower(text)) ? to_lower(text) : std::string(options[0]);
}

double parse_in_range(const std::string& text, double fallback, double low, double high) {
  const auto value = evaluate_expression(text);
  return value && value->floating >= low && value->floating <= high ? value->floating : fallback;
}

}  // namespace

Settings serialize_view(const ViewState& view, const std::optional<RequestId>& request_id,
                        CacheMode cache) {
  const Camera& camera = view.camera;
  Settings settings = {{"array", view.array},
                       {"panel", view.lower_view},
                       {"side", view.side_view},
                       {"maximised", view.maximised},
                       {"program", view.program_view},
                       {"call", view.call >= 0 ? std::to_string(view.call + 1) : ""},
                       {"colouring", std::string(kColourings[static_cast<int>(view.colouring)])},
                       {"cache", std::string(to_string(cache))},
                       {"zoom", camera.mode == Camera::Mode::follow ? "warp"
                                : camera.mode == Camera::Mode::fit
                                    ? "whole"
                                    : std::format("{}, {}, {}, {}", camera.row, camera.column,
                                                  camera.cell_width, camera.cell_height)}};
  if (request_id)
    settings.insert({{"block", std::to_string(request_id->block)},
                     {"warp", std::to_string(request_id->warp)},
                     {"request", std::to_string(request_id->request)}});
  std::erase_if(settings, [](const auto& setting) { return setting.second.empty(); });
  return settings;
}

Settings serialize_preferences(const ViewState& view) {
  return {{"theme", view.theme},
          {"motion", view.has_motion ? "on" : "off"},
          {"scale", std::format("{}", view.scale)},
          {"pickers_width", std::format("{}", view.pickers_width)},
          {"side_width", std::format("{}", view.side_width)},
          {"warp_height", std::format("{}", view.warp_height)},
          {"editor_share", std::format("{}", view.program_editor_fraction)},
          {"time_share", std::format("{}", view.time_height_fraction)}};
}

void apply_view(const Settings& settings, ViewState& view, AnalysisSession& analysis,
                CacheMode& cache) {
  const auto get_text = [&](const char* key) { return get_setting(settings, key); };
  view.array = get_text("array");
  view.lower_view = match_option(kLowerViews, get_text("panel"));
  view.side_view = match_option(kSideViews, get_text("side"));
  if (view.side_view == kSideViews[0])
    view.side_view = match_option(kProgramSideViews, get_text("side"));
  view.program_view = std::ranges::contains(kProgramViews, to_lower(get_text("program")))
                          ? to_lower(get_text("program"))
                          : "";
  view.call = static_cast<i64>(parse_in_range(get_text("call"), 0, 1, 1e9)) - 1;
  view.maximised = match_option(
      std::array<std::string_view, 7>{"", "array", "warp", "kernel", "time", "memory", "calls"},
      get_text("maximised"));
  view.colouring = static_cast<Colouring>(
      std::ranges::find(kColourings, match_option(kColourings, get_text("colouring"))) -
      kColourings);
  cache = parse_cache_mode(to_lower(get_text("cache"))).value_or(CacheMode::cold);
  view.camera = {to_lower(get_text("zoom")) == "whole" ||
                         (view.colouring != Colouring::none && get_text("zoom").empty())
                     ? Camera::Mode::fit
                     : Camera::Mode::follow};
  if (const auto parts = split_string(get_text("zoom"), ','); parts.size() == 4) {
    view.camera = {Camera::Mode::free, parse_in_range(parts[0], 0, 0, 1e12),
                   parse_in_range(parts[1], 0, 0, 1e12), parse_in_range(parts[2], 8, 1e-9, 150),
                   parse_in_range(parts[3], 8, 1e-9, 150)};
  }
  if (!settings.contains("block") && !settings.contains("warp") && !settings.contains("request")) {
    analysis.clear_selection();
    return;
  }
  const auto get_integer = [&](const char* key, double max_value) {
    return static_cast<i64>(parse_in_range(get_text(key), 0, 0, max_value));
  };
  analysis.select_request(
      get_integer("block", 1e13), static_cast<int>(get_integer("warp", kWarpSize)),
      settings.contains("request") ? std::optional(get_integer("request", 1e9)) : std::nullopt);
}

void apply_preferences(const Settings& settings, ViewState& view) {
  view.theme = match_option(std::array<std::string_view, 2>{"dark", "light"},
                            get_setting(settings, "theme"));
  view.has_motion = to_lower(get_setting(settings, "motion")) != "off";
  const auto read_preference = [&](float& value, const char* key, double low, double high) {
    value = to_float(parse_in_range(get_setting(settings, key), value, low, high));
  };
  read_preference(view.scale, "scale", 0.5, 1.25);
  read_preference(view.pickers_width, "pickers_width", 100, 1000);
  read_preference(view.side_width, "side_width", 100, 2000);
  read_preference(view.warp_height, "warp_height", 100, 2000);
  read_preference(view.program_editor_fraction, "editor_share", 0.2, 0.8);
  read_preference(view.time_height_fraction, "time_share", 0.1, 0.9);
}

void maximise_view(ViewState& view, const std::string& name) {
  if (std::ranges::contains(kLowerViews, name)) {
    view.lower_view = name;
    view.maximised = "warp";
  } else if (std::ranges::contains(kSideViews, name) || name == "output") {
    view.side_view = name;
    view.maximised = "kernel";
  } else if (is_one_of(name, {"array", "time", "memory", "calls"})) {
    view.maximised = name;
  } else {
    throw_invalid_input(
        "there is no view '{}'; choose from array, warp, threads, traffic, caches, occupancy, "
        "timeline, kernel, launch, host, findings, time, and for a program memory, calls, output",
        name);
  }
}

}  // namespace wg
