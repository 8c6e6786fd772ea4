// Several observers on one run. Each receives the events that it would receive alone, except that
// only the first to track dependencies gets request indices in them; later ones get the depths.
#pragma once

#include <vector>

#include "emulator/observer.hpp"

namespace wg {

class ObserverGroup final : public Observer {
 public:
  // Events are delivered in the order of `observers`, which must outlive this.
  explicit ObserverGroup(const std::vector<Observer*>& observers);

  i64 handle_request(const RequestEvent& event) override;
  bool should_skip_request(int site, int warp) override;
  [[nodiscard]] bool should_track_dependencies() const override;
  [[nodiscard]] bool should_receive_sync_events() const override;
  void handle_block_start(i64 block) override;
  void handle_barrier(const BarrierEvent& event) override;
  void handle_warp_sync(const WarpSyncEvent& event) override;
  void handle_fence(const FenceEvent& event) override;
  void handle_block_end(i64 block) override;

 private:
  struct Member {
    Observer* observer = nullptr;
    bool tracks_dependencies = false;
    bool receives_sync_events = false;
    int skipped_site = -1;  // the site, if the last `should_skip_request` returned true
  };

  void forward_sync_event(auto handler, const auto& event);
  void forward_suspension_request(const Member& member);

  std::vector<Member> members_;
};

}  // namespace wg
