// Opening, saving and exporting files from a window.
#pragma once

#include "ui/session.hpp"

namespace wg {

// Opens a kernel, an experiment or a lesson, according to the extension of `path`.
void open_file(Session& session, const std::filesystem::path& path);

// Starts an export with the session's export settings.
void export_to_file(Session& session, const std::filesystem::path& path);

void show_file_dialog(Session& session, std::string title, const std::string& default_name,
                      bool is_save, std::function<void(const std::filesystem::path&)> on_accept);
void show_open_dialog(Session& session);
void show_save_dialog(Session& session);

}  // namespace wg
