#include "rows/read/delete_loader.h"

#include <algorithm>

#include "base/error.h"
#include "base/hash.h"

namespace icekeel {

void DeletedKeys::add(const Table& table, const PlacedFile& deletes, KeyShare share) {
  const std::scoped_lock lock(mutex_);
  const std::int64_t sequence_number = deletes.sequence_number.value();
  for_each_deleted_key(table, deletes.file, columns_, [&](std::string_view key) {
    // The high bits, since the map goes by the low ones.
    if (share.count > 1 && (hash64(key) >> 32) % share.count != share.index) return;
    std::int64_t& highest = sequence_numbers_.at(key, sequence_number);
    highest = std::max(highest, sequence_number);
  });
}

void DeletedKeys::keep_live(const Batch& batch, std::int64_t sequence_number, RowMask& mask) const {
  const RowKeys keys = columns_.keys_of(batch);
  const std::shared_lock lock(mutex_);
  for (std::int64_t row = 0; row < batch.rows; ++row) {
    const std::int64_t* deleted_at = mask[row] != 0 ? sequence_numbers_.find(keys[row]) : nullptr;
    if (deleted_at != nullptr && *deleted_at > sequence_number) mask[row] = 0;
  }
}

std::size_t DeletedKeys::memory_bytes() const {
  const std::shared_lock lock(mutex_);
  return sequence_numbers_.memory_bytes();
}

struct DeleteLoader::SharedPositions {
  std::mutex mutex;
  std::optional<PositionsByFile> by_file;
};

struct DeleteLoader::SharedKeys {
  std::mutex mutex;
  /// How many of the partition's deletes have been read, from the newest back.
  std::size_t files_read = 0;
  std::map<std::vector<int>, DeletedKeys> by_columns;
};

DeleteLoader::DeleteLoader(const Table& table, const ScanPlanner& planner, std::size_t budget_bytes,
                           KeyShare share)
    : table_(table),
      planner_(planner),
      share_(share),
      positions_(budget_bytes / 2),
      keys_(budget_bytes / 2) {}

DeleteLoader::~DeleteLoader() = default;

Positions DeleteLoader::positions_for(const ScanTask& task) {
  Positions deleted;
  const auto add_own = [&](const PositionsByFile& by_file) {
    if (const auto own = by_file.find(task.data.file.path); own != by_file.end())
      deleted.add_all(own->second);
  };
  for (const std::uint32_t index : task.deletes.targeted) {
    add_own(read_position_deletes(table_, planner_.delete_file(index).file));
  }
  for (const std::uint32_t index : task.deletes.positional) {
    const auto shared = positions_.get(index);
    const std::scoped_lock lock(shared->mutex);
    if (!shared->by_file) {
      shared->by_file = read_position_deletes(table_, planner_.delete_file(index).file);
      std::size_t bytes = 0;
      for (const auto& [path, positions] : *shared->by_file) bytes += path.size() + positions.memory_bytes();
      positions_.set_size(index, bytes);
    }
    add_own(*shared->by_file);
  }
  return deleted;
}

void DeleteLoader::add_keys(DeleteIndex::Deletes deletes,
                            std::vector<std::shared_ptr<const DeletedKeys>>& found) {
  if (deletes.empty()) return;
  const auto shared = keys_.get(deletes.back());
  const std::scoped_lock lock(shared->mutex);
  std::vector<SizedFile> unread;
  for (std::size_t i = deletes.size(); i > shared->files_read; --i) {
    const ContentFile& file = planner_.delete_file(deletes[i - 1 - shared->files_read]).file;
    unread.push_back({file.path, file.size_bytes});
  }
  const ReadAhead ahead = unread.empty() ? nullptr : table_.store->read_ahead(std::move(unread));
  for (; shared->files_read < deletes.size(); ++shared->files_read) {
    const PlacedFile& placed = planner_.delete_file(deletes[deletes.size() - 1 - shared->files_read]);
    EqualityColumns columns = in_file("delete file", placed.file.path, [&] {
      return equality_columns(table_.metadata, placed.file.details.equality_ids.value_or(std::vector<int>()));
    });
    const std::vector<int> ids = columns.ids;
    shared->by_columns.try_emplace(ids, std::move(columns)).first->second.add(table_, placed, share_);
  }
  std::size_t bytes = 0;
  for (const auto& [ids, keys] : shared->by_columns) {
    bytes += keys.memory_bytes();
    found.emplace_back(shared, &keys);
  }
  keys_.set_size(deletes.back(), bytes);
}

std::vector<std::shared_ptr<const DeletedKeys>> DeleteLoader::keys_for(const ScanTask& task) {
  std::vector<std::shared_ptr<const DeletedKeys>> found;
  add_keys(task.deletes.equality, found);
  add_keys(task.deletes.global_equality, found);
  return found;
}

}  // namespace icekeel
