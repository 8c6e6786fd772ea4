#include "diagnostics/lesson_links.hpp"

#include "compiler/subscript_errors.hpp"

namespace wg {
namespace {

struct KindLink {
  FindingKind kind;
  std::string_view lesson_id;
  int step = 1;
};

using enum FindingKind;

// A kind with no row is covered by no lesson.
constexpr KindLink kKindLinks[] = {
    {out_of_bounds, "threads"},
    {in_padding, "pitch", 3},
    {misaligned, "pitch", 6},
    {host_pointer, "tables"},
    {divergent_barrier, "transpose", 3},

    {race, "barriers"},
    {warp_race, "barriers"},
    {uninitialised, "barriers", 5},
    {unwritten_output, "threads", 5},

    {device_pointer, "subscripts", 4},
    {bad_copy, "subscripts", 5},
    {bad_launch, "threads"},
    {use_after_free, "subscripts", 5},
    {ignored_error, "subscripts", 5},
    {leak, "subscripts", 5},

    {swapped_xy, "swapped"},
    {strided, "sectors"},
    {scattered, "sectors"},
    {unaligned_start, "pitch"},
    {narrow_block, "threads", 4},
    {partial_struct, "structs"},
    {split_struct, "structs", 3},
    {pointer_chase, "subscripts", 3},
    {bank_conflict, "banks"},
    {atomic_contention, "banks"},
    {idle_lanes, "threads", 5},
    {few_blocks, "occupancy", 6},
    {reread, "product", 3},
    {global_sum, "tables", 5},
    {barrier_after_exit, "transpose", 3},
    {count_may_differ, "timings", 4},
    {unexplained_waste, "sectors"},
};

}  // namespace

LessonLink find_lesson_link(FindingKind kind) {
  const auto* link = std::ranges::find(kKindLinks, kind, &KindLink::kind);
  if (link == std::end(kKindLinks)) return {};
  return {std::string(link->lesson_id), link->step};
}

LessonLink find_lesson_link(const Finding& finding) {
  LessonLink link = find_lesson_link(finding.kind);
  if (!finding.lesson.empty() && finding.lesson != link.lesson_id) link = {finding.lesson};
  return link;
}

LessonLink find_lesson_link(const Diagnostic& diagnostic) {
  switch (classify_subscript_error(diagnostic)) {
    case SubscriptError::on_scalar: return {"subscripts"};
    case SubscriptError::on_pitched_pointer: return {"volumes"};
    case SubscriptError::none: break;
  }
  return {};
}

}  // namespace wg
