// Detection of modified source files and headers.
#include "session/file_watcher.hpp"

#include <gtest/gtest.h>

#include "base/error.hpp"
#include "compiler/header_files.hpp"
#include "platform/files.hpp"

namespace wg::test {
namespace {

namespace fs = std::filesystem;

constexpr const char* kSource = "#include \"config.cuh\"\n";

class FileWatching : public testing::Test {
 protected:
  FileWatching() {
    write_file("config.cuh", "int a;\n");
    write_file("main.cu", kSource);
    headers = read_local_headers(source_path, kSource, {});
    watcher.start_watching(source_path, headers);
  }

  // Each write gets a later time, whatever the resolution of the file system's clock.
  void write_file(const std::string& name, std::string_view text) {
    write_file_atomically(directory.get_path() / name, text);
    fs::last_write_time(directory.get_path() / name, write_time += std::chrono::seconds(10));
  }

  TemporaryDirectory directory;
  fs::path source_path = directory.get_path() / "main.cu";
  fs::file_time_type write_time = fs::file_time_type::clock::now() - std::chrono::hours(1);
  LocalHeaders headers;
  FileWatcher watcher;
};

TEST_F(FileWatching, AModifiedSourceIsReportedOnce) {
  EXPECT_FALSE(watcher.poll_change(headers));
  write_file("main.cu", "int b;\n");
  const FileChange change = watcher.poll_change(headers).value_or(FileChange{});
  EXPECT_EQ(change.source, "int b;\n");
  EXPECT_TRUE(change.headers.files.empty());
  EXPECT_FALSE(watcher.poll_change(change.headers));
}

TEST_F(FileWatching, AHeaderIsReportedWithoutTheSourceAndOnlyIfItsTextDiffers) {
  write_file("config.cuh", "int a;\n");
  EXPECT_FALSE(watcher.poll_change(headers));
  write_file("config.cuh", "int b;\n");
  const FileChange change = watcher.poll_change(headers).value_or(FileChange{});
  EXPECT_FALSE(change.source);
  EXPECT_EQ(change.headers.files, (Settings{{"config.cuh", "int b;\n"}}));
}

TEST_F(FileWatching, ARemovedSourceIsReportedWhenItReturns) {
  fs::remove(source_path);
  EXPECT_FALSE(watcher.poll_change(headers));
  write_file("main.cu", "int b;\n");
  EXPECT_EQ(watcher.poll_change(headers).value_or(FileChange{}).source, "int b;\n");
}

TEST_F(FileWatching, AnUnreadableSourceThrowsOnce) {
  fs::remove(source_path);
  fs::create_directory(source_path);
  EXPECT_THROW(watcher.poll_change(headers), Error);
  EXPECT_FALSE(watcher.poll_change(headers));
}

TEST_F(FileWatching, NothingIsReportedAfterWatchingStops) {
  watcher.stop_watching();
  write_file("main.cu", "int b;\n");
  EXPECT_FALSE(watcher.poll_change(headers));
}

}  // namespace
}  // namespace wg::test
