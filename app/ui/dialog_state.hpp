// The state of the modal dialogs.
#pragma once

#include <filesystem>
#include <functional>

#include "platform/output_file.hpp"

namespace wg {

struct Dialog {
  enum class Kind : u8 { none, welcome, help, file, export_options, remote, fix };
  Kind kind = Kind::none;
  std::string title;
  std::string text;  // a path or a command
  std::string error;
  bool is_save = false;
  bool is_on_desktop = false;                // the desktop's file dialog is open in its stead
  std::string extension;                     // appended to a saved file's name
  std::optional<OutputFile> confirmed_path;  // the existing file that the user is asked to replace
  std::function<void(const std::filesystem::path&)> on_accept;
  std::filesystem::path listed_directory;
  std::vector<std::string> entry_names;  // of listed_directory
};

struct ExportSettings {
  std::string format = "png";
  std::string view;  // empty: all panes
  std::string size = "1920x1080";
  bool is_full_lesson = false;
};

}  // namespace wg
