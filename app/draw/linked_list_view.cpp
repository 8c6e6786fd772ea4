// Draws the nodes that one lane visits in a linked list, and where they lie in memory.
#include <cmath>
#include <set>

#include "analysis/element_names.hpp"
#include "base/text.hpp"
#include "draw/views.hpp"

namespace wg {
namespace {

constexpr float kNodeWidth = 70;
constexpr float kMinArrowWidth = 24;
constexpr float kNodeHeight = 34;
constexpr float kMinRowGap = 14;

struct ListNode {
  const Request* request = nullptr;  // a load from the node
  i64 element_index = 0;
};

// The selected request's ancestors and descendants in `array`, for `lane`: one for each hop.
std::vector<ListNode> collect_nodes(const Scene& scene, int array, int lane) {
  const WarpTrace& warp = scene.snapshot.get_warp();
  const Array& nodes = scene.get_launch().arrays[array];
  const auto is_node_access = [&](const Request* request) {
    return request != nullptr && request->is_active(lane) && request->faulted == 0 &&
           scene.get_location(*request, lane).array == array;
  };
  const auto make_node = [&](const Request& request) {
    const ArrayLocation location = scene.get_location(request, lane);
    return ListNode{&request, location.row * nodes.shape.x + location.byte / nodes.element.bytes};
  };
  std::vector<ListNode> list;
  for (const Request* request = scene.snapshot.get_request(); is_node_access(request);
       request = warp.find_request(request->parent))
    list.push_back(make_node(*request));
  if (list.empty()) return list;
  std::ranges::reverse(list);
  // A node's members are loaded by several requests, any of which may yield the next address.
  std::set<i64> last_node_requests;
  for (i64 index = std::max(list.back().request->parent, warp.first);
       index < warp.first + std::ssize(warp.requests); ++index) {
    const Request* request = warp.find_request(index);
    if (!is_node_access(request)) continue;
    if (last_node_requests.contains(request->parent)) {
      list.push_back(make_node(*request));
      last_node_requests = {index};
    } else if (request->parent == list.back().request->parent &&
               make_node(*request).element_index == list.back().element_index) {
      last_node_requests.insert(index);
    }
  }
  return list;
}

int select_lane(const Scene& scene) {
  const Request& request = *scene.snapshot.get_request();
  return scene.hover.lane >= 0 && request.is_active(scene.hover.lane) ? scene.hover.lane
                                                                      : request.get_first_lane();
}

// One arc for each hop, above a bar that stands for the whole array.
void draw_memory_arcs(const Scene& scene, Rect area, const Array& array,
                      std::span<const ListNode> nodes, i64 selected_depth) {
  Canvas& canvas = scene.canvas;
  const Theme& theme = scene.theme;
  const Rect bar = area.cut_bottom(17);
  canvas.fill_rect(bar, theme.cell, 2);
  const auto get_x = [&](const ListNode& node) {
    return bar.x +
           bar.w * (to_float(node.element_index) + 0.5F) / to_float(array.shape.get_count());
  };
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    const i64 depth = nodes[index].request->dependency_depth;
    const Color color = depth == selected_depth
                            ? theme.text
                            : theme.pointer.scale_alpha(depth < selected_depth ? 0.8F : 0.35F);
    const float x = get_x(nodes[index]);
    canvas.fill_rect({x - 1.5F, bar.y, 3, bar.h}, color);
    if (index == 0) continue;
    const float from_x = get_x(nodes[index - 1]);
    const float control_y = bar.y - area.h * (0.3F + std::abs(x - from_x) / bar.w);
    canvas.draw_curve({from_x, bar.y}, {from_x, control_y}, {x, control_y}, {x, bar.y}, color,
                      depth == selected_depth ? 2.2F : 1.2F);
  }
}

void draw_node(const Scene& scene, Rect box, const ListNode& node, int lane, i64 selected_depth) {
  const Theme& theme = scene.theme;
  const i64 depth = node.request->dependency_depth;
  const bool is_selected = depth == selected_depth;
  scene.canvas.fill_rect(box,
                         is_selected              ? theme.pointer
                         : depth < selected_depth ? theme.pointer.blend_with(theme.panel, 0.7F)
                                                  : theme.control,
                         5);
  scene.handle_lane_hover(box, node.request, lane);
  box = box.shrink_by(1, 1);
  scene.canvas.draw_label(
      box.cut_top(box.h / 2), std::format("hop {}", depth),
      {is_selected ? theme.on_accent : theme.dim, 12, Font::plain, Align::centre});
  scene.canvas.draw_label(
      box, std::format("[{}]", node.element_index),
      {is_selected ? theme.on_accent : theme.text, 12, Font::bold, Align::centre});
}

}  // namespace

bool is_list_traversal(const Scene& scene, int array) {
  const Array& nodes = scene.get_launch().arrays[array];
  const bool links_to_itself =
      std::ranges::contains(nodes.element.fields, array, &Field::target) ||
      is_one_of(nodes.contents.kind, {Contents::Kind::list, Contents::Kind::ring});
  return links_to_itself && scene.snapshot.get_request() != nullptr &&
         collect_nodes(scene, array, select_lane(scene)).size() > 1;
}

void draw_linked_list(const Scene& scene, Rect area, int array) {
  const Array& array_info = scene.get_launch().arrays[array];
  const int lane = select_lane(scene);
  const std::vector<ListNode> list = collect_nodes(scene, array, lane);
  const i64 selected_depth = scene.snapshot.get_request()->dependency_depth;
  const Rect caption = area.cut_bottom(19, 2);
  const Rect memory = area.cut_bottom(std::min(area.h * 0.36F, 130.F), 4);
  area.cut_top(4);
  const i64 column_count =
      std::max(static_cast<int>((area.w + kMinArrowWidth) / (kNodeWidth + kMinArrowWidth)), 2);
  const i64 row_count =
      std::clamp(static_cast<int>((area.h + kMinRowGap) / (kNodeHeight + kMinRowGap)), 1, 5);

  // The hops are shown a page at a time, so that stepping moves the selection and not the nodes.
  const i64 page_size = column_count * row_count;
  const i64 first =
      std::clamp(selected_depth / page_size * page_size - list.front().request->dependency_depth,
                 i64{0}, std::ssize(list) - 1);
  const auto page = std::span(list).subspan(first, std::min(page_size, std::ssize(list) - first));
  const Point step{(area.w - kNodeWidth) / to_float(column_count - 1),
                   (area.h - kNodeHeight) / to_float(std::max<i64>(row_count - 1, 1))};
  Rect previous;
  for (i64 index = 0; index < std::ssize(page); ++index) {
    // Rows alternate in direction, so that no arrow crosses the picture.
    const i64 row = index / column_count;
    const i64 column =
        row % 2 == 0 ? index % column_count : column_count - 1 - index % column_count;
    const Rect box{area.x + to_float(column) * step.x, area.y + to_float(row) * step.y, kNodeWidth,
                   kNodeHeight};
    draw_node(scene, box, page[index], lane, selected_depth);
    const Point centre = box.get_centre();
    if (index > 0 && index % column_count == 0) {
      scene.canvas.draw_arrow({centre.x, previous.get_bottom()}, {centre.x, box.y},
                              scene.theme.pointer, 2);
    } else if (index > 0) {
      scene.canvas.draw_arrow({row % 2 == 0 ? previous.get_right() : previous.x, centre.y},
                              {row % 2 == 0 ? box.x : box.get_right(), centre.y},
                              scene.theme.pointer, 2);
    }
    previous = box;
  }
  draw_memory_arcs(scene, memory, array_info, page, selected_depth);
  scene.canvas.draw_label(
      caption,
      std::format("The same hops in the {} of {}. Lane {} waits for each node to find the next",
                  format_bytes(array_info.get_storage_bytes()), array_info.name, lane),
      {scene.theme.text, 13});
}

}  // namespace wg
