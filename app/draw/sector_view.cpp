// Draws the warp's lanes connected to the 32-byte sectors that one request fetches. If the address
// depends on a load, that load is drawn before it.
#include <cmath>

#include "base/text.hpp"
#include "draw/views.hpp"
#include "launch/lanes.hpp"

namespace wg {
namespace {

constexpr float kFoldWidth = 20;
constexpr float kArrowWidth = 48;

struct ChainStep {
  const Request* request = nullptr;
  Cost cost;
  std::vector<u64> sectors;  // sorted by device address
  std::vector<u64> device_addresses;
  // Many sectors stand upright in one row, with their bytes running down, so that each stays under
  // its lanes and no connector crosses another sector.
  bool is_upright = false;

  [[nodiscard]] bool has_gap_after(std::size_t i) const {
    return i + 1 < sectors.size() && sectors[i + 1] != sectors[i] + 1;
  }
};

ChainStep make_chain_step(const Scene& scene, const Request& request, bool is_only_step) {
  std::map<std::pair<u64, u64>, u64> ordered;
  for_each_lane(request.mask, [&](int lane) {
    const ArrayLocation location = scene.get_location(request, lane);
    const u64 device_address = location.array < 0
                                   ? request.addresses[lane]
                                   : scene.snapshot.placement->get_row_address(
                                         scene.get_launch(), location.array, location.row) +
                                         location.byte;
    ordered[{device_address / kSectorBytes, request.addresses[lane] / kSectorBytes}] =
        device_address / kSectorBytes * kSectorBytes;
  });
  ChainStep step{&request, get_request_cost(scene.snapshot, request)};
  for (const auto& [key, device_address] : ordered) {
    step.sectors.push_back(key.second);
    step.device_addresses.push_back(device_address);
  }
  const auto count = static_cast<int>(step.sectors.size());
  const bool is_contiguous = step.sectors.back() - step.sectors.front() < step.sectors.size();
  step.is_upright = count > (is_only_step ? (is_contiguous ? 17 : 10) : 6);
  return step;
}

std::string format_caption(const ChainStep& step, bool is_only_step) {
  const Cost& cost = step.cost;
  if (step.request->space == Space::constant)
    return std::format("{} of constant memory", format_count(cost.used_bytes, "byte"));
  const std::string sectors = format_count(cost.sectors, "sector");
  if (!is_only_step)
    return cost.used_bytes == cost.get_fetched_bytes() ? sectors + ", all used" : sectors;
  if (step.request->faulted != 0)
    return std::format("{} at fault", format_count(std::popcount(step.request->faulted), "lane"));
  const std::string usage_text =
      cost.replays > 0 ? std::format(", visited {} times", cost.get_hardware_sectors())
      : cost.sectors > cost.min_sectors ? std::format(" where {} would do", cost.min_sectors)
      : cost.used_bytes == cost.get_fetched_bytes()
          ? ", every byte used"
          : std::format(", {} used", format_count(cost.used_bytes, "byte"));
  std::string text = std::format("{}{}, in {} of 128 bytes", sectors, usage_text,
                                 format_count(cost.lines, "cache line"));
  std::set<u64> gap_sizes;
  for (std::size_t i = 0; i < step.sectors.size(); ++i) {
    if (step.has_gap_after(i))
      gap_sizes.insert(step.device_addresses[i + 1] - step.device_addresses[i] - kSectorBytes);
  }
  if (gap_sizes.empty()) return text;
  return text + std::format(". Each gap skips {}{}",
                            *gap_sizes.rbegin() > *gap_sizes.begin() ? "at least " : "",
                            format_bytes(static_cast<i64>(*gap_sizes.begin())));
}

// Sets the rectangles of the bytes that lanes use in it. Returns whether it contains padding.
bool draw_sector(const Scene& scene, const ChainStep& step, std::size_t index, Rect box,
                 std::array<Rect, kWarpSize>& used_rects) {
  Canvas& canvas = scene.canvas;
  const Request& request = *step.request;
  const u64 start = step.sectors[index] * kSectorBytes;
  const auto get_byte_rect = [&](i64 byte, i64 bytes) {
    const float offset = to_float(byte) / kSectorBytes;
    const float length = to_float(bytes) / kSectorBytes;
    return step.is_upright ? Rect{box.x, box.y + box.h * offset, box.w, box.h * length}
                           : Rect{box.x + box.w * offset, box.y, box.w * length, box.h};
  };
  canvas.fill_rect(box, request.space == Space::global ? scene.theme.waste : scene.theme.cell, 2);
  i64 padding_from = -1;
  i64 padding_bytes = 0;
  const ArrayLocation first = locate_address(scene.get_launch(), start);
  const bool has_only_data =
      first.array < 0 ||
      first.byte + kSectorBytes <= scene.get_launch().arrays[first.array].get_row_bytes();
  for (i64 byte = 0; !has_only_data && byte < kSectorBytes; ++byte) {
    const ArrayLocation location = locate_address(scene.get_launch(), start + byte);
    const Array* array = location.array < 0 ? nullptr : &scene.get_launch().arrays[location.array];
    if (array != nullptr && array->get_padding_bytes() > 0 &&
        location.byte >= array->get_row_bytes() && padding_bytes++ == 0)
      padding_from = byte;
  }
  if (padding_bytes > 0)
    canvas.draw_hatch(get_byte_rect(padding_from, padding_bytes), scene.theme.dim);
  if (box.contains(scene.hover.position)) {
    scene.hover.tooltip_color = scene.theme.text;
    scene.hover.tooltip = {"sector: 32 bytes, fetched whole",
                           std::format("from {:#x}", step.device_addresses[index])};
  }
  const i64 bytes = scene.get_site(request).bytes;
  for_each_lane(request.mask, [&](int lane) {
    if (request.addresses[lane] - start >= kSectorBytes) return;
    const auto byte = static_cast<i64>(request.addresses[lane] - start);
    used_rects[lane] = get_byte_rect(byte, std::min(bytes, kSectorBytes - byte));
    canvas.fill_rect(used_rects[lane].shrink_by(0, -0.3F), scene.theme.panel);
  });
  return padding_bytes > 0;
}

// Draws each lane's bytes, and its connector to them or to the top of their upright sector.
void draw_used_bytes(const Scene& scene, const ChainStep& step, float top,
                     const std::array<Rect, kWarpSize>& lanes,
                     const std::array<Rect, kWarpSize>& used_rects) {
  const Request& request = *step.request;
  const bool is_selected = &request == scene.snapshot.get_request();
  for (int lane = kWarpSize - 1; lane >= 0; --lane) {
    if (!request.is_active(lane)) continue;
    Rect used = is_selected ? scene.animate_lane(LaneAnimator::kWarpTrack, lane, used_rects[lane])
                            : used_rects[lane];
    used.y = std::max(used.y, lanes[lane].get_bottom());  // it may arrive from another view
    const float inset = (step.is_upright ? used.h : used.w) > 5 ? 0.5F : 0;
    scene.canvas.fill_rect(
        used.shrink_by(step.is_upright ? 0 : inset, step.is_upright ? inset : 0).grow_to(1.5F, 2),
        scene.get_lane_color(request, lane), inset * 3);
    scene.handle_lane_hover(used.grow_to(4, 4), &request, lane);
    const Color color = (request.faulted >> lane & 1) != 0 ? scene.theme.fault
                        : is_pointer_load(scene.snapshot, request)
                            ? scene.theme.pointer
                            : scene.theme.get_lane_color(lane);
    scene.draw_connector(lanes[lane], {used.get_centre().x, std::min(used.y, top)}, lane, color,
                         is_selected ? 0.9F : 0.35F);
  }
}

// Returns whether a sector contains padding.
bool draw_step(const Scene& scene, const ChainStep& step, Rect area,
               const std::array<Rect, kWarpSize>& lanes) {
  const std::size_t count = step.sectors.size();
  const float slot_width = area.w / to_float(count);
  const auto get_gap_width = [&](std::size_t i) {
    return i + 1 == count          ? 0
           : step.has_gap_after(i) ? std::min(kFoldWidth, slot_width * 0.36F)
                                   : std::min(4.F, slot_width * 0.12F);
  };
  float gap_total = 0;
  for (std::size_t i = 0; i < count; ++i) gap_total += get_gap_width(i);
  const float width = std::min((area.w - gap_total) / to_float(count), std::max(area.w / 3, 170.F));
  std::array<Rect, kWarpSize> used_rects{};
  bool has_padding = false;
  Rect box{area.x + (area.w - width * to_float(count) - gap_total) / 2, area.y, width, area.h - 5};
  for (std::size_t i = 0; i < count; ++i) {
    has_padding = draw_sector(scene, step, i, box, used_rects) || has_padding;
    // A bar joins the sectors of one cache line.
    const bool line_continues = i + 1 < count && step.sectors[i + 1] / 4 == step.sectors[i] / 4;
    if (step.request->space == Space::global) {
      scene.canvas.fill_rect(
          {box.x, box.get_bottom() + 2, box.w + (line_continues ? get_gap_width(i) : 0), 2},
          scene.theme.faint);
    }
    if (step.has_gap_after(i) && get_gap_width(i) > 4)
      scene.canvas.draw_ellipsis({box.get_right() + get_gap_width(i) / 2, box.get_centre().y},
                                 scene.theme.dim, step.is_upright,
                                 step.is_upright ? 4 : get_gap_width(i) / 5);
    box.x += width + get_gap_width(i);
  }
  draw_used_bytes(scene, step, area.y, lanes, used_rects);
  return has_padding;
}

}  // namespace

void draw_sectors(const Scene& scene, Rect area) {
  Canvas& canvas = scene.canvas;
  const auto lanes = scene.draw_lanes(area.cut_top(std::clamp(area.h * 0.13F, 19.F, 34.F)),
                                      scene.snapshot.get_request());
  const std::vector<const Request*> chain = get_dependency_chain(scene.snapshot);
  if (chain.empty()) return;
  Rect legend = area.cut_bottom(area.h > 95 ? 20 : 0);
  Rect captions = area.cut_bottom(21);
  std::vector<ChainStep> steps;
  float weight = 0;
  const auto get_weight = [](const ChainStep& step) {
    return (step.is_upright ? 2 + to_float(step.sectors.size()) / 4
                            : to_float(step.sectors.size())) +
           0.6F;
  };
  for (const Request* chain_request : chain) {
    weight +=
        get_weight(steps.emplace_back(make_chain_step(scene, *chain_request, chain.size() == 1)));
  }
  const bool has_upright = std::ranges::any_of(steps, &ChainStep::is_upright);
  Rect band =
      area.cut_bottom(std::min(area.h * (has_upright ? 0.72F : 0.45F), has_upright ? 200.F : 80.F));
  const float unit = (band.w - kArrowWidth * to_float(steps.size() - 1)) / weight;
  std::vector<Scene::LegendKey> keys{Scene::LegendKey::lanes, Scene::LegendKey::waste};
  const auto add_key = [&](Scene::LegendKey key, bool is_shown) {
    if (is_shown && !std::ranges::contains(keys, key)) keys.push_back(key);
  };
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const ChainStep& step = steps[i];
    const bool is_last = i + 1 == steps.size();
    const Rect step_area = band.cut_left(unit * get_weight(step));
    add_key(Scene::LegendKey::padding, draw_step(scene, step, step_area, lanes));
    add_key(Scene::LegendKey::pointer, is_pointer_load(scene.snapshot, *step.request));
    add_key(Scene::LegendKey::fault, step.request->faulted != 0);
    const char* role = is_pointer_load(scene.snapshot, *step.request) ? "pointer"
                       : is_last                                      ? "data"
                                                                      : "index";
    const std::string number =
        steps.size() == 1 ? "" : std::format("{}. {}: ", step.request->dependency_depth + 1, role);
    canvas.draw_label(
        captions.cut_left(step_area.w + kArrowWidth - 6, 6),
        number + format_caption(step, steps.size() == 1),
        {scene.theme.text, 14,
         steps.size() > 1 && step.request == scene.snapshot.get_request() ? Font::bold
                                                                          : Font::plain});
    if (is_last) break;
    const Rect arrow_area = band.cut_left(kArrowWidth).shrink_by(6, 0);
    canvas.draw_arrow({arrow_area.x, arrow_area.get_centre().y + 3},
                      {arrow_area.get_right(), arrow_area.get_centre().y + 3}, scene.theme.pointer,
                      2);
    canvas.draw_text({arrow_area.get_centre().x - 2, arrow_area.get_centre().y - 9}, "then",
                     {scene.theme.pointer, 12, Font::bold, Align::centre});
  }
  if (legend.h == 0) return;
  if (has_upright)
    legend.cut_right(canvas.draw_label(legend, "a column is one sector",
                                       {scene.theme.dim, 13, Font::plain, Align::right}));
  // The array view, which this key explains, is not on screen in presenter mode.
  if (!has_upright && canvas.get_min_text_size() == 0) keys.push_back(Scene::LegendKey::block);
  scene.draw_legend(legend, keys);
}

}  // namespace wg
