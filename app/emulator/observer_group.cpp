#include "emulator/observer_group.hpp"

#include <algorithm>
#include <optional>

namespace wg {

ObserverGroup::ObserverGroup(const std::vector<Observer*>& observers) {
  members_.reserve(observers.size());
  for (Observer* observer : observers) {
    members_.push_back(
        {observer, observer->should_track_dependencies(), observer->should_receive_sync_events()});
  }
}

void ObserverGroup::forward_suspension_request(const Member& member) {
  if (member.observer->take_suspension_request()) request_suspension();
}

void ObserverGroup::forward_sync_event(auto handler, const auto& event) {
  for (const Member& member : members_) {
    if (!member.receives_sync_events) continue;
    (member.observer->*handler)(event);
    forward_suspension_request(member);
  }
}

i64 ObserverGroup::handle_request(const RequestEvent& event) {
  std::optional<i64> request_index;  // from the first member that tracks dependencies
  RequestEvent member_event = event;
  for (const Member& member : members_) {
    const bool owns_indices = member.tracks_dependencies && !request_index;
    if (owns_indices) request_index = -1;
    if (member.skipped_site == event.site) continue;
    member_event.dependency = owns_indices ? event.dependency
                              : member.tracks_dependencies
                                  ? make_load_dependency(get_dependency_depth(event.dependency), -1)
                                  : 0;
    const i64 member_index = member.observer->handle_request(member_event);
    if (owns_indices) request_index = member_index;
    forward_suspension_request(member);
  }
  return request_index.value_or(-1);
}

// Every member is asked, since a member may count the requests that it skips.
bool ObserverGroup::should_skip_request(int site, int warp) {
  bool is_skipped_by_all = true;
  for (Member& member : members_) {
    const bool is_skipped = member.observer->should_skip_request(site, warp);
    member.skipped_site = is_skipped ? site : -1;
    is_skipped_by_all = is_skipped_by_all && is_skipped;
    forward_suspension_request(member);
  }
  return is_skipped_by_all;
}

bool ObserverGroup::should_track_dependencies() const {
  return std::ranges::any_of(members_, &Member::tracks_dependencies);
}

bool ObserverGroup::should_receive_sync_events() const {
  return std::ranges::any_of(members_, &Member::receives_sync_events);
}

void ObserverGroup::handle_block_start(i64 block) {
  forward_sync_event(&Observer::handle_block_start, block);
}

void ObserverGroup::handle_barrier(const BarrierEvent& event) {
  forward_sync_event(&Observer::handle_barrier, event);
}

void ObserverGroup::handle_warp_sync(const WarpSyncEvent& event) {
  forward_sync_event(&Observer::handle_warp_sync, event);
}

void ObserverGroup::handle_fence(const FenceEvent& event) {
  forward_sync_event(&Observer::handle_fence, event);
}

void ObserverGroup::handle_block_end(i64 block) {
  forward_sync_event(&Observer::handle_block_end, block);
}

}  // namespace wg
