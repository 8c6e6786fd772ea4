#include "draw/theme.hpp"

#include "base/toml.hpp"
#include "platform/files.hpp"

namespace wg {
namespace {

Theme read_theme(const std::string& name) {
  const toml::table table =
      toml::parse(get_embedded_file(std::format("assets/themes/{}.toml", name)));
  const auto read_color = [&](const char* key) {
    const auto rgb = std::stoul(table[key].value_or(std::string()).substr(1), nullptr, 16);
    return Color{static_cast<u8>(rgb >> 16), static_cast<u8>(rgb >> 8), static_cast<u8>(rgb)};
  };
  return {read_color("window"),    read_color("panel"),         read_color("well"),
          read_color("control"),   read_color("control_hot"),   read_color("chosen"),
          read_color("text"),      read_color("dim"),           read_color("faint"),
          read_color("accent"),    read_color("on_accent"),     read_color("good"),
          read_color("warn"),      read_color("fault"),         read_color("pointer"),
          read_color("cell"),      read_color("cell_in_block"), read_color("waste"),
          read_color("bar"),       read_color("keyword"),       read_color("builtin"),
          read_color("number"),    read_color("lane_first"),    read_color("lane_middle"),
          read_color("lane_last"), read_color("on_lane")};
}

}  // namespace

Color Theme::sample_gradient(float fraction) const {
  return fraction < 0.5F ? lane_first.blend_with(lane_middle, 2 * fraction)
                         : lane_middle.blend_with(lane_last, 2 * fraction - 1);
}

Color Theme::get_category_color(i64 index) const {
  const Color hues[] = {lane_first, lane_last, good, pointer, warn};
  return hues[index % 5].blend_with(panel, index % 2 == 0 ? 0.55F : 0.3F);
}

Color Theme::get_finding_color(const Finding& finding) const {
  if (finding.kind == FindingKind::pointer_chase) return pointer;
  return std::array{fault, warn, accent, good}[static_cast<int>(finding.severity)];
}

const Theme& find_theme(const std::string& name) {
  static const std::map<std::string, Theme> kThemes = {{"dark", read_theme("dark")},
                                                       {"light", read_theme("light")}};
  if (!kThemes.contains(name))
    throw_invalid_input("there is no theme '{}'; choose dark or light", name);
  return kThemes.at(name);
}

}  // namespace wg
