#include "session/desktop_file_dialog.hpp"

#include "platform/child_process.hpp"

namespace wg {
namespace {

using namespace std::chrono_literals;

constexpr int kCancelledStatus = 1;  // of both programs

std::vector<std::string> make_command(const DesktopFileDialog::Request& request, bool is_kde) {
  if (is_kde)
    return {"kdialog", "--title", request.title,
            request.is_save ? "--getsavefilename" : "--getopenfilename", request.initial_path};
  std::vector<std::string> command{"zenity", "--file-selection", "--title=" + request.title,
                                   "--filename=" + request.initial_path.string()};
  if (request.is_save) command.insert(command.end(), {"--save", "--confirm-overwrite"});
  return command;
}

DesktopFileDialog::Reply run_dialog(const std::vector<std::string>& command,
                                    const Deadline& deadline) {
  ChildProcess child;
  if (child.start_command(command, {})) return {};
  std::string output;
  while (!deadline.is_expired()) {
    const auto ready = child.poll_streams(100ms);
    std::string warnings;
    if (ready && ready->has_stderr) child.read_stderr(warnings);
    if ((ready && !ready->has_stdout) || child.read_stdout(output)) continue;
    const int status = child.wait_for_exit(5s);
    if (output.ends_with('\n')) output.pop_back();
    return {status == 0 || status == kCancelledStatus, status == 0 ? output : ""};
  }
  return {};
}

}  // namespace

void DesktopFileDialog::open_dialog(const Request& request) {
  reply_.reset();
  job_.start_work([this, command = make_command(request, desktop_.contains("KDE"))](
                      const Deadline& deadline, const Job::Deliver& deliver) {
    deliver([this, reply = run_dialog(command, deadline)] { reply_ = reply; });
  });
}

void DesktopFileDialog::close_dialog() {
  job_.cancel_work();
  reply_.reset();
}

std::optional<DesktopFileDialog::Reply> DesktopFileDialog::take_reply() {
  job_.collect_results();
  return std::exchange(reply_, std::nullopt);
}

}  // namespace wg
