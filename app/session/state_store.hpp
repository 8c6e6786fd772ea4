// One window's files in the state directory, which any number of windows share.
//
//   last.warpglass             the screen and preferences of the window that wrote last
//   last-kernel[-N].warpglass  one unsaved kernel text each
//   my-lesson[-N].lesson       one lesson draft each
//   progress.toml              merged from all windows
//   lock                       a window holds a lock on the text and the draft that it is writing
#pragma once

#include <memory>
#include <mutex>

#include "formats/saved_experiment.hpp"
#include "lesson/lesson.hpp"
#include "lesson/progress.hpp"
#include "platform/file_lock.hpp"

namespace wg {

// The latest version of each edited text, by text id; no value once the user has saved it.
using TextUpdates = std::map<i64, std::optional<Setup>>;

struct WindowState {
  SavedExperiment screen;
  Lesson draft;
  CourseProgress progress;
  bool operator==(const WindowState&) const = default;
};

struct RestoredState {
  std::optional<SavedExperiment> text;  // the most recent
  std::optional<SavedExperiment> screen;
  std::optional<Lesson> draft;  // the most recent that no other window is editing
  CourseProgress progress;
  bool is_first_start = true;
  std::string warning;  // about a file that could not be read
};

template <class Contents>
struct StateFile {
  i64 index = 0;
  std::filesystem::file_time_type modified;
  Contents contents;
};

class StateStore {
 public:
  static constexpr std::size_t kMaxRecentTexts = 20;

  explicit StateStore(std::filesystem::path directory) : directory_(std::move(directory)) {}

  RestoredState restore();

  // `enqueue` never waits for the disk. `flush` writes what is queued, from any thread; what it
  // fails to write stays queued.
  void enqueue(WindowState state, const TextUpdates& texts);
  void flush();

  // Newest first. Drafts that a window is editing are left out.
  [[nodiscard]] std::vector<StateFile<SavedExperiment>> list_texts() const;
  [[nodiscard]] std::vector<StateFile<Lesson>> list_drafts() const;

  // Flushes the current draft, which then is listed, and takes over the listed draft `index`.
  Lesson switch_draft(i64 index);

 private:
  struct FileSlot {
    i64 index = 0;
    std::unique_ptr<FileLock> lock;  // null if no file is assigned
  };
  enum class SlotKind : u8 { text, draft };

  [[nodiscard]] std::filesystem::path get_path(SlotKind kind, i64 index) const;
  [[nodiscard]] std::vector<StateFile<std::filesystem::path>> list_files(SlotKind kind) const;
  [[nodiscard]] FileSlot try_lock_slot(SlotKind kind, i64 index) const;
  [[nodiscard]] FileSlot allocate_slot(SlotKind kind) const;
  void write_text(i64 text_id, const std::optional<Setup>& setup);
  void evict_old_texts() const;
  void write_draft(const Lesson& draft);
  void write_progress(const CourseProgress& progress);

  std::filesystem::path directory_;

  std::mutex queue_mutex_;
  std::optional<WindowState> queued_state_;
  TextUpdates queued_texts_;

  std::mutex write_mutex_;
  i64 text_id_ = 0;
  FileSlot text_slot_;
  FileSlot draft_slot_;
  Lesson written_draft_;
  CourseProgress written_progress_;
};

}  // namespace wg
