#include "maintain/compact/deletes/delete_remapper.h"

#include <algorithm>
#include <expected>
#include <ranges>

#include "base/error.h"
#include "base/mutex.h"
#include "rows/write/delete_writers.h"

namespace icekeel::maintain {
namespace {

using Indexes = std::vector<std::uint32_t>;

Indexes sorted(table::DeleteIndex::Deletes some, table::DeleteIndex::Deletes more) {
  Indexes all(std::from_range, some);
  all.append_range(more);
  std::ranges::sort(all);
  return all;
}

Indexes position_deletes(const table::DeleteIndex::Applicable& deletes) {
  return sorted(deletes.targeted, deletes.positional);
}

Indexes equality_deletes(const table::DeleteIndex::Applicable& deletes) {
  return sorted(deletes.equality, deletes.global_equality);
}

/// Returns row numbers, counted across all the outputs.
std::vector<std::int64_t> numbers_by_order(const VerifiedGroup& group, const std::vector<Positions>& rows) {
  std::vector<std::int64_t> numbers;
  for (std::size_t input = 0; input < rows.size(); ++input) {
    rows[input].for_each([&](std::int64_t position) {
      numbers.push_back(group.order->number_of(input, position, group.dead[input]).value());
    });
  }
  return numbers;
}

/// `newly_dead` is indexed by input, and the result by output. The result is empty if no row of the outputs
/// is affected.
std::vector<Positions> translate(const VerifiedGroup& group, const std::vector<Positions>& newly_dead,
                                 RowMaps& maps) {
  if (std::ranges::all_of(newly_dead, &Positions::empty)) return {};
  std::vector<std::int64_t> starts = {0};
  for (const table::PlacedFile& output : group.outputs)
    starts.push_back(starts.back() + output.file.record_count);
  std::vector<Positions> dead(group.outputs.size());
  for (const std::int64_t number :
       group.order ? numbers_by_order(group, newly_dead) : maps.numbers_of(group, newly_dead)) {
    const auto output = std::ranges::upper_bound(starts, number) - starts.begin() - 1;
    dead.at(output).add(number - starts[output]);
  }
  return dead;
}

/// The new deletes inherit the sequence number of their commit, which is above that of the outputs.
std::vector<table::PlacedFile> write_deletes(const table::Table& table, const VerifiedGroup& group,
                                             const std::vector<Positions>& dead) {
  std::vector<table::PlacedFile> files;
  std::vector<rows::DeletedRows> vectors;
  for (std::size_t i = 0; i < dead.size(); ++i) {
    if (dead[i].empty()) continue;
    const table::PlacedFile& output = group.outputs[i];
    if (table.metadata.format_version > 2) {
      vectors.emplace_back(output.file.path, output.spec_id, output.file.partition)
          .positions.add_all(dead[i]);
      continue;
    }
    rows::PositionsByPath own;
    own[output.file.path].add_all(dead[i]);
    files.push_back(rows::write_position_deletes(
        table, *group.files, *table.metadata.find_spec(output.spec_id), output.file.partition, own));
  }
  return vectors.empty() ? files : rows::write_deletion_vectors(table, *group.files, vectors);
}

void prove_deletes(const table::Table& table, const VerifiedGroup& group) {
  const std::vector<Positions>& dead = group.concurrent.dead;
  auto written = group.concurrent.deletes.begin();
  for (std::size_t i = 0; i < dead.size(); ++i) {
    if (dead[i].empty()) continue;
    const std::string& path = group.outputs[i].file.path;
    const rows::PositionsByFile found = rows::read_position_deletes(table, (written++)->file);
    if (found.size() == 1 && found.contains(path) && found.at(path) == dead[i]) continue;
    throw Error(
        ErrorKind::invalid,
        fmt::format("verification failed: the deletes carried over to {} read back differently", path),
        "These files were left as they were. Please report this as a bug.");
  }
}

}  // namespace

struct DeleteRemapper::ReadDeletes {
  Mutex mutex;
  std::optional<rows::PositionsByFile> by_file GUARDED_BY(mutex);
};

/// Compares the planned head with one later head.
class DeleteRemapper::Comparison {
 public:
  Comparison(DeleteRemapper& remapper, const HeadFiles& now)
      : remapper_(remapper), planned_(remapper.planned_), now_(now) {
    for (std::uint32_t index = 0; index < now.reader.planner.delete_files(); ++index) {
      const table::PlacedFile& deletes = now.delete_file(index);
      const auto found = remapper.planned_deletes_.find(delete_id(deletes));
      const bool is_same = found != remapper.planned_deletes_.end() &&
                           planned_.delete_file(found->second).sequence_number == deletes.sequence_number;
      planned_indexes_.push_back(is_same ? std::optional(found->second) : std::nullopt);
    }
  }

  void carry(VerifiedGroup& group) const {
    ConcurrentChanges& concurrent = group.concurrent;
    std::vector<Indexes> reaching_outputs;
    for (const table::PlacedFile& output : group.outputs)
      reaching_outputs.push_back(equality_deletes(now_.reader.planner.deletes_for(output)));
    std::vector<Positions> newly_dead(group.inputs.size());
    for (std::size_t i = 0; i < group.inputs.size(); ++i) {
      auto found = follow(group.inputs[i], group.dead[i], reaching_outputs);
      if (found && !found->empty()) {
        concurrent.gained_deletes = true;
        std::swap(newly_dead[i], *found);
      }
      if (!found && concurrent.conflict.empty())
        concurrent.conflict =
            fmt::format("another writer {} {}", found.error(), group.inputs[i].data.file.path);
    }
    if (concurrent.conflict.empty())
      remapper_.replace_deletes(group, translate(group, newly_dead, remapper_.maps_));
  }

 private:
  /// The change in one kind of delete, for one data file.
  struct Shift {
    Indexes added;
    bool has_lost = false;
  };

  Shift compare(const Indexes& before, const Indexes& after) const {
    Shift shift;
    for (const std::uint32_t index : after) {
      const auto planned = planned_indexes_[index];
      if (!planned || !std::ranges::binary_search(before, *planned)) shift.added.push_back(index);
    }
    shift.has_lost = after.size() - shift.added.size() != before.size();
    return shift;
  }

  /// Returns the input's rows that were live and are now deleted by position; or else a phrase for the
  /// conflicting change that another writer made.
  std::expected<Positions, std::string_view> follow(const table::ScanTask& before, const Positions& dead,
                                                    const std::vector<Indexes>& reaching_outputs) const {
    const table::ScanTask* after = now_.find(before.data.file.path);
    if (after == nullptr || after->data.sequence_number != before.data.sequence_number)
      return std::unexpected("removed or rewrote");
    // The first commit after an upgrade gives every row an id, which the outputs lack.
    if (after->data.file.first_row_id != before.data.file.first_row_id)
      return std::unexpected("assigned row ids to");

    const Shift keys = compare(equality_deletes(before.deletes), equality_deletes(after->deletes));
    if (!std::ranges::all_of(keys.added, std::bind_front(&Comparison::has_columns, this)) ||
        !std::ranges::all_of(reaching_outputs, [&](const Indexes& own) { return own == keys.added; }))
      return std::unexpected("added equality deletes that would not apply to the rewritten rows of");

    const Indexes applying = position_deletes(after->deletes);
    const Shift positions = compare(position_deletes(before.deletes), applying);
    const bool has_lost = positions.has_lost || keys.has_lost;
    Positions deleted;
    for (const std::uint32_t index : has_lost ? applying : positions.added)
      remapper_.add_positions(now_.delete_file(index), before.data.file.path, deleted);
    if (has_lost && has_restored(before, dead, deleted, keys.has_lost))
      return std::unexpected("brought back deleted rows of");
    deleted.remove_all(dead);
    if (before.data.file.record_count >= 0) deleted.remove_from(before.data.file.record_count);
    return deleted;
  }

  /// Delete files are often replaced by merged ones, which must still delete every row that the old ones did.
  bool has_restored(const table::ScanTask& before, const Positions& dead, const Positions& deleted_now,
                    bool has_lost_keys) const {
    Positions restored_snapshot;
    restored_snapshot.add_all(dead);
    restored_snapshot.remove_all(deleted_now);
    if (restored_snapshot.empty() || has_lost_keys || !before.has_equality_deletes())
      return !restored_snapshot.empty();
    restored_snapshot = planned_.reader.deletes.positions_for(before);
    restored_snapshot.remove_all(deleted_now);
    return !restored_snapshot.empty();
  }

  /// Whether the outputs hold the equality columns of this delete file.
  bool has_columns(std::uint32_t index) const {
    const auto& ids = now_.delete_file(index).file.details.equality_ids;
    return !ids || std::ranges::all_of(*ids, [&](int id) {
      return find_column(remapper_.table_.metadata.current_schema(), id).has_value();
    });
  }

  DeleteRemapper& remapper_;
  HeadFiles& planned_;
  const HeadFiles& now_;
  /// Indexed by the delete files of the later head.
  std::vector<std::optional<std::uint32_t>> planned_indexes_;
};

DeleteRemapper::DeleteRemapper(const table::Table& table, HeadFiles& planned, const Resources& resources)
    : table_(table),
      planned_(planned),
      resources_(resources),
      read_(resources.memory_bytes / 16),
      maps_(table, resources) {
  for (std::uint32_t index = 0; index < planned.reader.planner.delete_files(); ++index)
    planned_deletes_.emplace(delete_id(planned.delete_file(index)), index);
}

DeleteRemapper::~DeleteRemapper() = default;

void DeleteRemapper::carry(const HeadFiles& now, std::span<VerifiedGroup> groups) {
  const Comparison comparison(*this, now);
  const auto carry_one = [&](std::size_t i) {
    comparison.carry(groups[i]);
    return true;
  };
  table::request_workers(table_, resources_.workers)
      .map_in_order(groups.size(), carry_one, [](std::size_t, bool) {});
}

void DeleteRemapper::add_positions(const table::PlacedFile& deletes, const std::string& path,
                                   Positions& positions) {
  const DeleteId id = delete_id(deletes);
  const auto read = read_.get(id);
  const MutexLock lock(read->mutex);
  if (!read->by_file) {
    read->by_file = rows::read_position_deletes(table_, deletes.file);
    read_.set_size(id, rows::memory_bytes(*read->by_file));
  }
  if (const auto own = read->by_file->find(path); own != read->by_file->end()) positions.add_all(own->second);
}

void DeleteRemapper::replace_deletes(VerifiedGroup& group, std::vector<Positions> dead) const {
  ConcurrentChanges& concurrent = group.concurrent;
  if (dead == concurrent.dead) return;
  // Only a failed commit attempt can have referenced these files.
  for (const table::PlacedFile& stale : concurrent.deletes) group.files->discard(stale.file.path);
  concurrent.deletes = write_deletes(table_, group, dead);
  concurrent.dead = std::move(dead);
  prove_deletes(table_, group);
}

}  // namespace icekeel::maintain
