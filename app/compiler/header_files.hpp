// Reads from disk the headers that an opened source file includes. The compiler never does: it
// gets them as text.
#pragma once

#include <filesystem>

#include "launch/experiment.hpp"

namespace wg {

// Turns the directories of `-I` into the form of LocalHeaders. Refuses one that does not exist.
std::vector<std::string> resolve_include_directories(const std::filesystem::path& source_path,
                                                     const std::vector<std::string>& directories);

// `source` is the text of `source_path`. Reads only regular text files whose real path lies below
// the source's directory or an include directory, with no dot file or dot directory on the way.
// Any other header counts as missing, unless `is_trusted`.
LocalHeaders read_local_headers(const std::filesystem::path& source_path, std::string_view source,
                                const std::vector<std::string>& include_directories,
                                bool is_trusted = false);

// Whether `file` lies below `directory` with no dot file or dot directory on the way.
bool is_visible_below(const std::filesystem::path& file, const std::filesystem::path& directory);

// The real directory of an opened file; empty for /dev/stdin, whose text counts as pasted.
std::filesystem::path get_readable_directory(const std::filesystem::path& source_path);

// When the newest of `headers` was written. Times in the future, as archives can set, are ignored.
std::filesystem::file_time_type get_latest_header_time(const std::filesystem::path& source_path,
                                                       const LocalHeaders& headers);

}  // namespace wg
