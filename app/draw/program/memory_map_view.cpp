// Draws a program's host and device memory in two columns, with its pointers as arrows.
#include <cmath>

#include "base/text.hpp"
#include "draw/program/program_views.hpp"

namespace wg {
namespace {

using CellKind = MemoryCell::Kind;
using LinkKind = MemoryLink::Kind;

constexpr float kCaptionHeight = 16;
constexpr float kNodeGap = 6;
constexpr float kMaxNodeGap = 26;
constexpr float kMaxCellHeight = 34;
constexpr float kMinCellHeight = 17;
constexpr float kEllipsisFraction = 0.7F;  // of a cell's height
constexpr float kArrowheadLength = 9;

float count_cell_rows(const MemoryNode& node) {
  return to_float(node.cells.size()) -
         (node.cells.back().kind == CellKind::ellipsis ? 1 - kEllipsisFraction : 0);
}

// Positions the nodes: the device's from the top, and each of the host's beside what it leads to.
class MapLayout {
 public:
  MapLayout(const MemoryMap& map, Rect area) : map_(map), area_(area), tops_(map.nodes.size()) {
    for (int node = 0; node < std::ssize(map.nodes); ++node)
      sides_[map.nodes[node].is_on_device ? 1 : 0].push_back(node);
    for (std::vector<int>& side : sides_) drop_excess_nodes(side);
    cell_height_ = std::floor(std::clamp(
        std::min(fit_cell_height(sides_[0]), fit_cell_height(sides_[1])), 12.F, kMaxCellHeight));
    node_gap_ += std::clamp(std::min(compute_spare_gap(sides_[0]), compute_spare_gap(sides_[1])),
                            0.F, kMaxNodeGap - kNodeGap);
    place_device_nodes();
    place_host_nodes();
  }

  [[nodiscard]] bool is_shown(int node) const { return tops_[node].has_value(); }
  [[nodiscard]] i64 count_hidden_nodes() const {
    return std::ssize(tops_) - std::ssize(sides_[0]) - std::ssize(sides_[1]);
  }

  [[nodiscard]] Rect get_caption_rect(int node) const {
    const float x = area_.x + area_.w * (map_.nodes[node].is_on_device ? 0.585F : 0.06F);
    return {x, *tops_[node], area_.w * (map_.nodes[node].is_on_device ? 0.415F : 0.37F),
            kCaptionHeight};
  }

  [[nodiscard]] Rect get_cell_rect(CellId id) const {
    const Rect caption = get_caption_rect(id.node);
    const bool is_ellipsis = map_.get_cell(id).kind == CellKind::ellipsis;
    return Rect{caption.x, caption.get_bottom() + to_float(id.cell) * cell_height_,
                area_.w * (map_.nodes[id.node].is_on_device ? 0.335F : 0.27F),
                cell_height_ * (is_ellipsis ? kEllipsisFraction : 1)}
        .shrink_by(0, 1);
  }

 private:
  [[nodiscard]] float fit_cell_height(const std::vector<int>& side) const {
    float row_count = 0.01F;
    for (const int node : side) row_count += count_cell_rows(map_.nodes[node]);
    return (area_.h + kNodeGap - to_float(side.size()) * (kCaptionHeight + kNodeGap)) / row_count;
  }

  [[nodiscard]] float get_node_height(int node) const {
    return kCaptionHeight + count_cell_rows(map_.nodes[node]) * cell_height_ + node_gap_;
  }

  // The height that is left over, for each node.
  [[nodiscard]] float compute_spare_gap(const std::vector<int>& side) const {
    float spare_height = area_.h;
    for (const int node : side) spare_height -= get_node_height(node);
    return spare_height / to_float(std::max<std::size_t>(side.size(), 1));
  }

  // Freed memory goes first, then the oldest; what the call involves goes last.
  void drop_excess_nodes(std::vector<int>& side) const {
    const auto get_priority = [&](int node) {
      const MemoryNode& candidate = map_.nodes[node];
      const bool is_actor =
          is_one_of(candidate.cells[0].kind, {CellKind::actor, CellKind::faulting_actor});
      const bool is_accused = std::ranges::any_of(map_.links, [&](const MemoryLink& link) {
        return link.kind == LinkKind::forbidden && link.to.node == node;
      });
      return std::tuple{is_actor || is_accused, candidate.is_involved,
                        candidate.cells[0].kind != CellKind::freed};
    };
    while (side.size() > 1 && fit_cell_height(side) < kMinCellHeight)
      side.erase(std::ranges::min_element(side, {}, get_priority));
  }

  void place_device_nodes() {
    float y = area_.y;
    for (const int node : sides_[1]) {
      tops_[node] = y;
      y += get_node_height(node);
    }
  }

  // The top at which the node's first link to the device is level; below all others without one.
  [[nodiscard]] float find_preferred_top(int node) const {
    for (const MemoryLink& link : map_.links) {
      const auto [own, other] =
          link.from.node == node ? std::pair{link.from, link.to} : std::pair{link.to, link.from};
      if (own.node == node && map_.nodes[other.node].is_on_device && is_shown(other.node) &&
          link.kind == LinkKind::points)
        return *tops_[other.node] + to_float(other.cell - own.cell) * cell_height_;
    }
    return area_.get_bottom();
  }

  void place_host_nodes() {
    std::vector<int>& side = sides_[0];
    std::ranges::stable_sort(side, {}, [&](int node) { return find_preferred_top(node); });
    float remaining_height = -node_gap_;
    for (const int node : side) remaining_height += get_node_height(node);
    float y = area_.y;
    for (const int node : side) {
      if (const float preferred = find_preferred_top(node); preferred < area_.get_bottom())
        y = std::max(y, std::min(preferred, area_.get_bottom() - remaining_height));
      tops_[node] = y;
      y += get_node_height(node);
      remaining_height -= get_node_height(node);
    }
  }

  const MemoryMap& map_;
  Rect area_;
  std::array<std::vector<int>, 2> sides_;  // the host's nodes, then the device's
  std::vector<std::optional<float>> tops_;
  float cell_height_ = kMaxCellHeight;
  float node_gap_ = kNodeGap;
};

void draw_cell(Canvas& canvas, const Theme& theme, Rect box, const MemoryCell& cell) {
  TextStyle style{theme.text, std::min(std::floor(box.h * 0.74F), 14.F), Font::plain,
                  Align::centre};
  Color fill = theme.control;
  std::optional<Color> outline;
  switch (cell.kind) {
    case CellKind::pointer:
      outline = theme.pointer;
      style.font = Font::mono;
      break;
    case CellKind::data: fill = theme.cell_in_block; break;
    case CellKind::unwritten: style.color = theme.dim; break;
    case CellKind::written:
      fill = theme.panel.blend_with(theme.accent, 0.85F);
      style.color = theme.on_accent;
      break;
    case CellKind::freed:
      fill = theme.recessed;
      style.color = theme.dim;
      break;
    case CellKind::ellipsis:
      fill = theme.panel;
      style = {theme.dim, 11, Font::plain, Align::centre};
      break;
    case CellKind::actor:
    case CellKind::faulting_actor:
      outline = cell.kind == CellKind::actor ? theme.accent : theme.fault;
      fill = theme.panel.blend_with(*outline, 0.18F);
      style.font = Font::mono;
      break;
  }
  canvas.fill_rect(box, fill, 4);
  if (cell.kind == CellKind::freed) canvas.draw_hatch(box.shrink_by(1, 1), theme.control);
  if (outline) canvas.draw_outline(box, *outline, 4, 1.4F);
  canvas.draw_label(box.shrink_by(5, 0), cell.text, style);
}

struct Curve {
  std::array<Point, 4> points;

  [[nodiscard]] Point evaluate_at(float t) const {
    const std::array weights{(1 - t) * (1 - t) * (1 - t), 3 * t * (1 - t) * (1 - t),
                             3 * t * t * (1 - t), t * t * t};
    Point sum;
    for (const auto [weight, point] : std::views::zip(weights, points))
      sum = {sum.x + weight * point.x, sum.y + weight * point.y};
    return sum;
  }
};

void draw_dashed_curve(Canvas& canvas, const Curve& curve, Color color, float width) {
  const auto& [start, first, second, end] = curve.points;
  const float length =
      std::hypot(end.x - start.x, end.y - start.y) + std::abs(first.x - start.x) / 2;
  const int dash_count = std::max(static_cast<int>(length / 9), 2);
  for (int dash = 0; dash < dash_count; ++dash) {
    canvas.draw_line(curve.evaluate_at(to_float(dash) / to_float(dash_count)),
                     curve.evaluate_at((to_float(dash) + 0.62F) / to_float(dash_count)), color,
                     width);
  }
}

void draw_link_label(Canvas& canvas, const Theme& theme, Point centre, const std::string& label,
                     Color color) {
  const TextStyle style{theme.on_accent, 12, Font::bold, Align::centre};
  const Rect box =
      Rect{centre.x, centre.y, 0, 0}.grow_to(canvas.measure_text(label, style) + 14, 18);
  canvas.fill_rect(box, color, 9);
  canvas.draw_label(box, label, style);
}

// An arrow between the sides crosses the border directly. One within a side curves around an edge:
// the outer one for a stored pointer, and the inner one for an invalid access or a copy.
void draw_link(Canvas& canvas, const Theme& theme, Rect area, const MemoryLink& link, Rect from,
               Rect to) {
  const float border_x = area.get_centre().x;
  const bool is_from_host = from.x < border_x;
  const bool is_same_side = is_from_host == (to.x < border_x);
  const bool is_outer = is_same_side && link.label.empty();
  const float start_direction = is_from_host != is_outer ? 1 : -1;
  const float end_direction = is_same_side ? start_direction : -start_direction;
  // Stored pointers meet a cell at its middle, and the other arrows lower, to keep the heads apart.
  const float shift = link.kind == LinkKind::points ? 0 : to.h * 0.28F;
  const Point start{start_direction > 0 ? from.get_right() : from.x,
                    from.get_centre().y + (link.kind == LinkKind::copies ? shift : 0)};
  const Point end{end_direction > 0 ? to.get_right() : to.x, to.get_centre().y + shift};
  const Point head_base{end.x + end_direction * kArrowheadLength, end.y};
  const float reach = is_same_side ? std::min(14 + std::abs(end.y - start.y) / 5, area.w * 0.085F)
                                   : std::abs(end.x - start.x) * 0.45F;
  const Curve curve{
      {start,
       {start.x + start_direction * (reach + (is_same_side ? kArrowheadLength : 0)), start.y},
       {head_base.x + end_direction * reach, head_base.y},
       head_base}};
  const Color color = link.kind == LinkKind::forbidden ? theme.fault
                      : link.kind == LinkKind::points  ? theme.pointer
                                                       : theme.accent;
  const float width = link.label.empty() ? 1.6F : 2.4F;
  if (link.kind == LinkKind::forbidden) {
    draw_dashed_curve(canvas, curve, color, width);
  } else {
    canvas.draw_curve(start, curve.points[1], curve.points[2], head_base, color, width);
  }
  canvas.draw_arrow(head_base, end, color, width);
  if (link.label.empty()) return;
  Point centre = curve.evaluate_at(0.5F);
  if (is_same_side) centre.x += start_direction * 8;
  draw_link_label(canvas, theme, centre, link.label, color);
}

void draw_border(Canvas& canvas, const Theme& theme, Rect area, Rect header) {
  const TextStyle style{theme.dim, 12, Font::bold, Align::centre};
  canvas.draw_label({header.x + header.w * 0.06F, header.y, header.w * 0.27F, header.h}, "HOST",
                    style);
  canvas.draw_label({header.x + header.w * 0.585F, header.y, header.w * 0.335F, header.h}, "DEVICE",
                    style);
  const float x = area.get_centre().x;
  for (int dash = 0; header.y + to_float(10 * dash + 6) < area.get_bottom(); ++dash) {
    const float y = header.y + to_float(10 * dash);
    canvas.draw_line({x, y}, {x, y + 6}, theme.faint, 1.2F);
  }
}

}  // namespace

void draw_memory_map(Canvas& canvas, const Theme& theme, Rect area, const MemoryMap& map,
                     HoverState& hover) {
  if (map.nodes.empty()) {
    canvas.draw_label(area, "The program has allocated no device memory so far.",
                      {theme.dim, 14, Font::plain, Align::centre});
    return;
  }
  const Rect header = area.cut_top(17);
  draw_border(canvas, theme, area, header);
  const MapLayout layout(map, area);
  for (const auto [index, node] : map.nodes | std::views::enumerate) {
    const int node_index = static_cast<int>(index);
    if (!layout.is_shown(node_index)) continue;
    canvas.draw_label(layout.get_caption_rect(node_index), node.caption,
                      {node.is_involved ? theme.text : theme.dim, 12});
    for (int cell = 0; cell < std::ssize(node.cells); ++cell) {
      const Rect box = layout.get_cell_rect({node_index, cell});
      draw_cell(canvas, theme, box, node.cells[cell]);
      if (!box.contains(hover.position)) continue;
      hover.tooltip = {node.caption, node.cells[cell].text, node.cells[cell].detail};
      hover.tooltip_color = theme.accent;
    }
  }
  // The call's own arrows are drawn over the stored pointers.
  for (const bool has_label : {false, true}) {
    for (const MemoryLink& link : map.links) {
      if (link.label.empty() != has_label && layout.is_shown(link.from.node) &&
          layout.is_shown(link.to.node))
        draw_link(canvas, theme, area, link, layout.get_cell_rect(link.from),
                  layout.get_cell_rect(link.to));
    }
  }
  if (const i64 hidden_count = map.omitted_node_count + layout.count_hidden_nodes();
      hidden_count > 0)
    canvas.draw_label(header, std::format("{} not shown", format_integer(hidden_count)),
                      {theme.dim, 11, Font::plain, Align::right});
}

}  // namespace wg
