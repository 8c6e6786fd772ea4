// Waiting for the window's results, as a user does.
#pragma once

#include <glad/glad.h>

#include "timing.hpp"
#include "ui/backend/offscreen.hpp"

namespace wg::bench {

inline void wait_until(Session& session, const std::function<bool()>& condition) {
  for (session.update_state(); !condition(); session.update_state()) {
    if (!session.experiment.get_diagnostics().empty())
      throw Error(session.experiment.get_diagnostics()[0]);
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
}

inline void wait_for_snapshot(Session& session) {
  wait_until(session,
             [&] { return session.experiment.analysis.get_current_snapshot() != nullptr; });
}

inline double measure_frame_ms(Offscreen& screen, Session& session, int run_count) {
  const double ms = measure_median_ms(run_count, [&] {
    screen.render_frame(session);
    glFinish();
  });
  if (screen.get_renderer().is_context_lost())
    throw_error(ErrorKind::no_opengl, "the frames that were timed are empty");
  return ms;
}

}  // namespace wg::bench
