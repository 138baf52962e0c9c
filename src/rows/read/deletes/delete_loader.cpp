#include "rows/read/deletes/delete_loader.h"

#include <algorithm>
#include <ranges>

#include "base/error.h"
#include "base/mutex.h"
#include "rows/read/deletes/key_join.h"

namespace icekeel::rows {

void DeletedKeys::add(const RowKeys& keys, std::int64_t count, std::int64_t sequence_number) {
  const WriterLock lock(mutex_);
  for (std::int64_t row = 0; row < count; ++row) {
    std::int64_t& highest = sequence_numbers_.at(keys[row], sequence_number);
    highest = std::max(highest, sequence_number);
  }
}

void DeletedKeys::keep_live(const Batch& batch, std::int64_t sequence_number, RowMask& mask) const {
  const RowKeys keys = columns_.keys_of(batch);
  const ReaderLock lock(mutex_);
  for (std::int64_t row = 0; row < batch.rows; ++row) {
    const std::int64_t* deleted_at = mask[row] != 0 ? sequence_numbers_.find(keys[row]) : nullptr;
    if (deleted_at != nullptr && *deleted_at > sequence_number) mask[row] = 0;
  }
}

std::size_t DeletedKeys::memory_bytes() const {
  const ReaderLock lock(mutex_);
  return sequence_numbers_.memory_bytes();
}

struct DeleteLoader::SharedPositions {
  Mutex mutex;
  std::optional<PositionsByFile> by_file GUARDED_BY(mutex);
};

struct DeleteLoader::SharedKeys {
  Mutex mutex;
  /// How many of the partition's deletes have been read, from the newest back.
  std::size_t files_read GUARDED_BY(mutex) = 0;
  std::map<std::vector<int>, DeletedKeys> by_columns GUARDED_BY(mutex);

  std::size_t memory_bytes() const REQUIRES(mutex) {
    std::size_t bytes = 0;
    for (const DeletedKeys& keys : std::views::values(by_columns)) bytes += keys.memory_bytes();
    return bytes;
  }
};

struct DeleteLoader::Expected {
  /// The tasks by path. The map never changes once it is filled.
  std::map<std::string, table::ScanTask> tasks;
  /// By the newest delete of a scope, and by path.
  std::map<std::pair<std::uint32_t, std::string>, Positions> dead;

  Mutex mutex;
  /// By a partition's newest position delete file: how many have been shared out, from that one back.
  std::map<std::uint32_t, std::size_t> files_shared_out GUARDED_BY(mutex);
  std::map<std::string_view, Positions> positions GUARDED_BY(mutex);

  /// Gives each task its rows of a position delete file, which has `newer` files after it.
  void share_out(const PositionsByFile& by_file, std::uint32_t newest, std::size_t newer) REQUIRES(mutex) {
    const auto give = [&](const std::string& path) {
      mutex.assume_held();
      const auto peer = tasks.find(path);
      const auto deleted = by_file.find(path);
      if (peer == tasks.end() || deleted == by_file.end()) return;
      const table::DeleteIndex::Deletes applying = peer->second.deletes.positional;
      if (applying.size() > newer && applying.back() == newest)
        positions[peer->first].add_all(deleted->second);
    };
    tasks.size() < by_file.size() ? void(std::ranges::for_each(std::views::keys(tasks), give))
                                  : void(std::ranges::for_each(std::views::keys(by_file), give));
  }

  /// The hint that has the task, or else a new one that has only the task.
  static std::shared_ptr<Expected> find(std::span<const std::weak_ptr<Expected>> hints,
                                        const table::ScanTask& task) {
    for (const std::weak_ptr<Expected>& hint : hints) {
      auto expected = hint.lock();
      if (!expected) continue;
      // A path that is live twice may have two sequence numbers, or be in two partitions.
      const auto peer = expected->tasks.find(task.data.file.path);
      if (peer != expected->tasks.end() && peer->second.data.sequence_number == task.data.sequence_number &&
          peer->second.deletes.positional.data() == task.deletes.positional.data())
        return expected;
    }
    auto alone = std::make_shared<Expected>();
    alone->tasks.emplace(task.data.file.path, task);
    return alone;
  }
};

// A key map that is growing also holds its old storage, so the two caches together get less than the budget.
DeleteLoader::DeleteLoader(const table::Table& table, const table::ScanPlanner& planner,
                           std::size_t budget_bytes)
    : table_(table),
      planner_(planner),
      budget_bytes_(budget_bytes),
      positions_(budget_bytes / 4),
      keys_(budget_bytes / 2) {}

DeleteLoader::~DeleteLoader() = default;

Positions DeleteLoader::positions_for(const table::ScanTask& task) {
  Positions deleted;
  for (const std::uint32_t index : task.deletes.targeted) {
    const PositionsByFile by_file = read_position_deletes(table_, planner_.delete_file(index).file);
    if (const auto own = by_file.find(task.data.file.path); own != by_file.end())
      deleted.add_all(own->second);
  }
  const table::DeleteIndex::Deletes deletes = task.deletes.positional;
  if (deletes.empty()) return deleted;

  // Each delete file is shared out among all the expected tasks at once. A cache alone would read every
  // delete file for every task, as soon as they did not all fit.
  MutexLock finding(mutex_);
  const auto peers = Expected::find(expected_, task);
  finding.unlock();
  const MutexLock sharing(peers->mutex);
  for (std::size_t& done = peers->files_shared_out[deletes.back()]; done < deletes.size(); ++done) {
    const std::uint32_t index = deletes[deletes.size() - 1 - done];
    const auto shared = positions_.get(index);
    const MutexLock lock(shared->mutex);
    if (!shared->by_file) {
      shared->by_file = read_position_deletes(table_, planner_.delete_file(index).file);
      positions_.set_size(index, memory_bytes(*shared->by_file));
    }
    peers->share_out(*shared->by_file, deletes.back(), done);
  }
  if (const auto own = peers->positions.find(task.data.file.path); own != peers->positions.end())
    deleted.add_all(own->second);
  return deleted;
}

/// Returns false if the keys do not fit in memory.
bool DeleteLoader::load_keys(table::DeleteIndex::Deletes deletes,
                             std::vector<std::shared_ptr<const DeletedKeys>>& found) {
  const std::uint32_t newest = deletes.back();
  const auto shared = keys_.get(newest);
  const MutexLock loading(shared->mutex);
  if (const MutexLock lock(mutex_); too_large_.contains(newest)) return false;
  std::vector<io::SizedFile> unread;
  for (std::size_t i = deletes.size(); i > shared->files_read; --i) {
    const ContentFile& file = planner_.delete_file(deletes[i - 1 - shared->files_read]).file;
    unread.push_back({file.path, file.size_bytes});
  }
  const io::ReadAhead ahead = unread.empty() ? nullptr : table_.store->read_ahead(std::move(unread));
  for (; shared->files_read < deletes.size(); ++shared->files_read) {
    const table::PlacedFile& placed = planner_.delete_file(deletes[deletes.size() - 1 - shared->files_read]);
    const EqualityColumns columns = equality_columns(table_.metadata, placed.file);
    DeletedKeys& keys = shared->by_columns.try_emplace(columns.ids, columns).first->second;
    const auto add = [&](const RowKeys& more, std::int64_t count) {
      shared->mutex.assume_held();
      keys.add(more, count, placed.sequence_number.value());
      return keys_.set_size(newest, shared->memory_bytes());
    };
    if (for_each_deleted_keys(table_, placed.file, columns, add)) continue;
    const MutexLock lock(mutex_);
    too_large_.insert(newest);
    keys_.forget(newest);
    return false;
  }
  for (const DeletedKeys& keys : std::views::values(shared->by_columns)) found.emplace_back(shared, &keys);
  return true;
}

void DeleteLoader::match_on_disk(const table::ScanTask& task, Scope scope, Positions& dead) {
  const std::string& path = task.data.file.path;
  MutexLock finding(mutex_);
  const auto peers = Expected::find(expected_, task);
  finding.unlock();
  const std::uint32_t newest = (task.deletes.*scope).back();
  const MutexLock lock(matching_);
  if (!peers->dead.contains({newest, path})) {
    table::DeleteIndex::Deletes longest;
    std::vector<table::PlacedFile> data;
    for (const table::ScanTask& peer : std::views::values(peers->tasks)) {
      const table::DeleteIndex::Deletes list = peer.deletes.*scope;
      if (list.empty() || list.back() != newest) continue;
      if (list.size() > longest.size()) longest = list;
      data.push_back(peer.data);
    }
    std::vector<const table::PlacedFile*> deletes;
    for (const std::uint32_t index : longest) deletes.push_back(&planner_.delete_file(index));
    std::vector<Positions> found = join_keys_on_disk(table_, deletes, data, budget_bytes_ / 4);
    for (std::size_t i = 0; i < data.size(); ++i)
      peers->dead[{newest, data[i].file.path}] = std::move(found[i]);
  }
  dead.add_all(peers->dead.at({newest, path}));
}

std::vector<std::shared_ptr<const DeletedKeys>> DeleteLoader::keys_for(const table::ScanTask& task,
                                                                       Positions& dead) {
  std::vector<std::shared_ptr<const DeletedKeys>> found;
  for (const Scope scope :
       {&table::DeleteIndex::Applicable::equality, &table::DeleteIndex::Applicable::global_equality}) {
    const table::DeleteIndex::Deletes deletes = task.deletes.*scope;
    if (!deletes.empty() && !load_keys(deletes, found)) match_on_disk(task, scope, dead);
  }
  return found;
}

std::shared_ptr<void> DeleteLoader::expect(std::span<const table::ScanTask> tasks) {
  auto expected = std::make_shared<Expected>();
  for (const table::ScanTask& task : tasks) {
    if (task.has_equality_deletes() || !task.deletes.positional.empty())
      expected->tasks.emplace(task.data.file.path, task);
  }
  const MutexLock lock(mutex_);
  std::erase_if(expected_, [](const std::weak_ptr<Expected>& hint) { return hint.expired(); });
  expected_.emplace_back(expected);
  return expected;
}

}  // namespace icekeel::rows
