#include "session/state_store.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"

namespace wg {
namespace fs = std::filesystem;
namespace {

constexpr const char* kScreenFile = "last.warpglass";
constexpr const char* kProgressFile = "progress.toml";
constexpr const char* kLockFile = "lock";
constexpr i64 kDirectoryLockIndex = 0;
constexpr i64 kMaxSlotIndex = 1'000'000;

// A file that cannot be read may be a newer release's, so it is renamed and not overwritten.
// Returns a warning in that case.
std::optional<std::string> load_or_rename(const fs::path& path, const std::function<void()>& load) {
  std::error_code ignored;
  if (!fs::exists(path, ignored)) return std::nullopt;
  const auto loaded = try_invoke(load);
  if (loaded) return std::nullopt;
  const std::string backup =
      std::format("{}.{}", path.string(),
                  std::chrono::system_clock::to_time_t(std::chrono::system_clock::now()));
  fs::rename(path, backup, ignored);
  return std::format("{}. It is kept as {}.", loaded.error().message, backup);
}

// Lesson progress is stored by id, which must not depend on the slot's file name.
Lesson load_draft(const fs::path& path) {
  Lesson draft = load_lesson(path);
  draft.id = "my-lesson";
  return draft;
}

}  // namespace

fs::path StateStore::get_path(SlotKind kind, i64 index) const {
  const std::string suffix = index > 1 ? std::format("-{}", index) : "";
  return directory_ / (kind == SlotKind::text ? std::format("last-kernel{}.warpglass", suffix)
                                              : std::format("my-lesson{}.lesson", suffix));
}

std::vector<StateFile<fs::path>> StateStore::list_files(SlotKind kind) const {
  std::vector<StateFile<fs::path>> files;
  std::error_code ignored;
  for (const fs::path& path : fs::directory_iterator(directory_, ignored)) {
    const i64 index = parse_integer(split_string(path.stem().string(), '-').back()).value_or(1);
    if (index <= kMaxSlotIndex && path == get_path(kind, index))
      files.push_back({index, fs::last_write_time(path, ignored), path});
  }
  std::ranges::sort(files, std::greater(),
                    [](const auto& file) { return std::pair{file.modified, file.index}; });
  return files;
}

StateStore::FileSlot StateStore::try_lock_slot(SlotKind kind, i64 index) const {
  auto lock = std::make_unique<FileLock>(
      directory_ / kLockFile, 2 * index + std::to_underlying(kind), FileLock::Mode::non_blocking);
  if (!lock->is_acquired()) return {};
  return {index, std::move(lock)};
}

StateStore::FileSlot StateStore::allocate_slot(SlotKind kind) const {
  for (i64 index = 1;; ++index) {
    if (fs::exists(get_path(kind, index))) continue;
    if (FileSlot slot = try_lock_slot(kind, index); slot.lock) return slot;
  }
}

RestoredState StateStore::restore() {
  const std::scoped_lock lock(write_mutex_);
  RestoredState state;
  const auto load = [&](const fs::path& path, const std::function<void()>& loader) {
    state.warning = load_or_rename(path, loader).value_or(state.warning);
  };
  for (const auto& file : list_files(SlotKind::text)) {
    load(file.contents, [&] { state.text = load_saved_experiment(file.contents); });
    if (state.text) break;
  }
  for (const auto& file : list_files(SlotKind::draft)) {
    FileSlot slot = try_lock_slot(SlotKind::draft, file.index);
    if (slot.lock) load(file.contents, [&] { state.draft = load_draft(file.contents); });
    if (!state.draft) continue;
    draft_slot_ = std::move(slot);
    written_draft_ = *state.draft;
    break;
  }
  load(directory_ / kProgressFile, [&] { state.progress = load_progress(directory_); });
  written_progress_ = state.progress;
  load(directory_ / kScreenFile, [&] {
    state.is_first_start = false;
    state.screen = load_saved_experiment(directory_ / kScreenFile);
  });
  return state;
}

void StateStore::enqueue(WindowState state, const TextUpdates& texts) {
  const std::scoped_lock lock(queue_mutex_);
  queued_state_ = std::move(state);
  for (const auto& [text_id, setup] : texts) queued_texts_[text_id] = setup;
}

void StateStore::flush() {
  const std::scoped_lock lock(write_mutex_);
  std::unique_lock queue_lock(queue_mutex_);
  const std::optional<WindowState> state = queued_state_;
  const TextUpdates texts = queued_texts_;
  queue_lock.unlock();
  if (!state) return;

  std::error_code error;
  fs::create_directories(directory_, error);
  if (error)
    throw_invalid_input("cannot create the directory {}: {}", directory_.string(), error.message());
  const FileLock directory_lock(directory_ / kLockFile, kDirectoryLockIndex,
                                FileLock::Mode::blocking);
  for (const auto& [text_id, setup] : texts) {
    write_text(text_id, setup);
    const std::scoped_lock dequeue_lock(queue_mutex_);
    if (queued_texts_[text_id] == setup) queued_texts_.erase(text_id);
  }
  save_experiment(state->screen, directory_ / kScreenFile);
  write_progress(state->progress);
  write_draft(state->draft);
}

void StateStore::write_text(i64 text_id, const std::optional<Setup>& setup) {
  if (std::exchange(text_id_, text_id) != text_id) text_slot_ = {};
  if (!setup || trim_whitespace(setup->custom->source).empty()) {
    if (text_slot_.lock) fs::remove(get_path(SlotKind::text, text_slot_.index));
    text_slot_ = {};
    return;
  }
  const bool is_new = !text_slot_.lock;
  if (is_new) text_slot_ = allocate_slot(SlotKind::text);
  save_experiment(SavedExperiment{.setup = *setup}, get_path(SlotKind::text, text_slot_.index));
  if (is_new) evict_old_texts();
}

void StateStore::evict_old_texts() const {
  const auto files = list_files(SlotKind::text);
  for (const auto& file : files | std::views::drop(kMaxRecentTexts)) {
    if (try_lock_slot(SlotKind::text, file.index).lock &&
        !load_or_rename(file.contents, [&] { load_saved_experiment(file.contents); }))
      fs::remove(file.contents);
  }
}

void StateStore::write_draft(const Lesson& draft) {
  if (draft.steps.empty()) {
    if (draft_slot_.lock) fs::remove(get_path(SlotKind::draft, draft_slot_.index));
    draft_slot_ = {};
  } else if (draft != written_draft_) {
    if (!draft_slot_.lock) draft_slot_ = allocate_slot(SlotKind::draft);
    save_lesson(draft, get_path(SlotKind::draft, draft_slot_.index));
  }
  written_draft_ = draft;
}

// Only the lessons that changed in this window are written, and a passed challenge stays passed.
void StateStore::write_progress(const CourseProgress& progress) {
  if (progress == written_progress_) return;
  CourseProgress merged = written_progress_;
  load_or_rename(directory_ / kProgressFile, [&] { merged = load_progress(directory_); });
  for (const auto& [id, current] : progress) {
    const auto written = written_progress_.find(id);
    if (written == written_progress_.end() || written->second != current)
      merged[id] = {current.step, current.passed || merged[id].passed};
  }
  save_progress(merged, directory_);
  written_progress_ = progress;
}

std::vector<StateFile<SavedExperiment>> StateStore::list_texts() const {
  std::vector<StateFile<SavedExperiment>> texts;
  for (const auto& file : list_files(SlotKind::text)) {
    const auto saved = try_invoke([&] { return load_saved_experiment(file.contents); });
    if (!saved || !saved->setup.custom) continue;
    const auto is_duplicate = [&](const StateFile<SavedExperiment>& text) {
      return text.contents.setup.custom == saved->setup.custom;
    };
    if (std::ranges::none_of(texts, is_duplicate))
      texts.push_back({file.index, file.modified, *saved});
  }
  return texts;
}

std::vector<StateFile<Lesson>> StateStore::list_drafts() const {
  std::vector<StateFile<Lesson>> drafts;
  for (const auto& file : list_files(SlotKind::draft)) {
    if (!try_lock_slot(SlotKind::draft, file.index).lock) continue;
    if (const auto draft = try_invoke([&] { return load_draft(file.contents); }))
      drafts.push_back({file.index, file.modified, *draft});
  }
  return drafts;
}

Lesson StateStore::switch_draft(i64 index) {
  flush();
  const std::scoped_lock lock(write_mutex_, queue_mutex_);
  FileSlot slot = try_lock_slot(SlotKind::draft, index);
  if (!slot.lock) throw_invalid_input("another window is editing that lesson draft");
  written_draft_ = load_draft(get_path(SlotKind::draft, index));
  draft_slot_ = std::move(slot);
  if (queued_state_) queued_state_->draft = written_draft_;
  return written_draft_;
}

}  // namespace wg
