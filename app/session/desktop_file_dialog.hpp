// The desktop's own file dialog, through kdialog on KDE and zenity elsewhere.
#pragma once

#include <filesystem>

#include "base/job.hpp"

namespace wg {

class DesktopFileDialog {
 public:
  struct Request {
    std::string title;
    std::filesystem::path initial_path;
    bool is_save = false;  // the dialog then asks before it returns an existing file
  };
  struct Reply {
    bool was_shown = false;      // false if the desktop has no such program, or it failed
    std::filesystem::path path;  // empty if the user cancelled
  };

  // `desktop` is the value of XDG_CURRENT_DESKTOP.
  DesktopFileDialog(std::string desktop, std::function<void()> wake)
      : desktop_(std::move(desktop)), job_(std::move(wake)) {}

  void open_dialog(const Request& request);
  void close_dialog();
  std::optional<Reply> take_reply();  // nullopt while the dialog is open; does not block

 private:
  std::string desktop_;
  std::optional<Reply> reply_;
  Job job_;
};

}  // namespace wg
