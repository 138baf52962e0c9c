#include "maintain/compact/deletes/delete_rewrite.h"

#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "format/history.h"
#include "format/table_properties.h"
#include "rows/read/deletes/dead_rows.h"
#include "rows/write/delete_writers.h"
#include "table/write/snapshot_change.h"

namespace icekeel::maintain {
namespace {

class DeleteRewriter {
 public:
  DeleteRewriter(const table::Table& table, HeadFiles& head, DeleteRewrite rewrite,
                 const Resources& resources)
      : table_(table), head_(head), rewrite_(std::move(rewrite)), resources_(resources), files_(table) {
    for (const table::ScanTask& task : head.wanted) {
      const auto is_removed = [&](std::uint32_t index) { return rewrite_.removed.contains(index); };
      if (std::ranges::any_of(task.deletes.all() | std::views::join, is_removed)) affected_.push_back(task);
    }
  }

  /// Finds the rows that the new files must delete once the old delete files are removed.
  void find_dead() {
    if (rewrite_.converts_equality) {
      dead_ = rows::find_dead_rows(table_, head_.reader, affected_, resources_.workers);
      return;
    }
    table::request_workers(table_, resources_.workers)
        .map_in_order(
            affected_.size(), [&](std::size_t i) { return head_.reader.deletes.positions_for(affected_[i]); },
            [&](std::size_t, Positions positions) { dead_.push_back(std::move(positions)); });
  }

  void write() {
    if (!affected_.empty()) files_.keep_encryption_of(affected_.front().data.file.path);
    table_.metadata.format_version > 2 ? write_vectors() : write_files();
  }

  /// Reads the new deletes back, and compares each data file's deleted positions with the old ones.
  void prove() {
    std::map<std::string, std::pair<Positions, const table::PlacedFile*>> read_back;
    for (const table::PlacedFile& added : added_) {
      for (auto& [path, positions] : rows::read_position_deletes(table_, added.file)) {
        if (!read_back.try_emplace(path, std::move(positions), &added).second) fail_verification(path);
      }
    }
    for (std::size_t i = 0; i < affected_.size(); ++i) {
      const table::PlacedFile& data = affected_[i].data;
      const auto found = read_back.extract(data.file.path);
      // A deletion vector supersedes every other position delete of its data file.
      Positions after = found && found.mapped().second->file.is_deletion_vector()
                            ? Positions()
                            : kept_positions(affected_[i]);
      if (found) {
        const table::PlacedFile& added = *found.mapped().second;
        if (added.spec_id != data.spec_id || added.file.partition != data.file.partition ||
            (added.sequence_number && added.sequence_number < data.sequence_number)) {
          fail_verification(data.file.path);
        }
        after.add_all(found.mapped().first);
      }
      if (after != dead_[i]) fail_verification(data.file.path);
      dead_rows_ += after.size();
    }
    if (!read_back.empty()) fail_verification(read_back.begin()->first);
  }

  bool commit(const Resources& resources, StepResult& result) {
    table::SnapshotChange change{
        .operation = rewrite_.converts_equality ? Operation::remove : Operation::replace,
        .keeps_rows = true,
        .branch = table_.branch,
        .added = added_,
        .summary = {{"icekeel.proof.dead-rows", std::to_string(dead_rows_)}},
        .find_conflict = std::bind_front(&DeleteRewriter::find_conflict, this)};
    for (const std::uint32_t index : rewrite_.removed) change.removed.push_back(head_.delete_file(index));
    if (!record_commit(table::commit_snapshot(table_, change, files_, resources), result)) return false;
    result.actual.delete_files->removed += std::ssize(change.removed);
    result.actual.delete_files->added += std::ssize(added_);
    std::vector<bool> was_read(head_.needed_by_others.size());
    for (const table::ScanTask& task : affected_) {
      mark_deletes(task.deletes, was_read);
      if (rewrite_.converts_equality) result.actual.bytes_read += task.data.file.size_bytes;
    }
    for (const std::uint32_t index : rewrite_.removed) {
      const ContentFile& file = head_.delete_file(index).file;
      if (was_read[index]) result.actual.bytes_read += file.content_size_bytes.value_or(file.size_bytes);
    }
    return true;
  }

 private:
  [[noreturn]] static void fail_verification(std::string_view path) {
    throw Error(ErrorKind::invalid,
                fmt::format("verification failed: the new deletes for {} differ from the old", path),
                "The deletes were left as they were. Please report this as a bug.");
  }

  Positions kept_positions(table::ScanTask task) const {
    std::array<std::vector<std::uint32_t>, 2> kept;
    const auto is_kept = [&](std::uint32_t index) { return !rewrite_.removed.contains(index); };
    std::ranges::copy_if(task.deletes.targeted, std::back_inserter(kept[0]), is_kept);
    std::ranges::copy_if(task.deletes.positional, std::back_inserter(kept[1]), is_kept);
    task.deletes = {.targeted = kept[0], .positional = kept[1]};
    return head_.reader.deletes.positions_for(task);
  }

  /// The highest sequence number of the position deletes that the new file replaces; or nothing, to inherit
  /// the commit's.
  std::optional<std::int64_t> sequence_number_for(const table::ScanTask& task) const {
    std::optional<std::int64_t> newest;
    for (const std::uint32_t index : task.deletes.all() | std::views::join) {
      if (!rewrite_.converts_equality && rewrite_.removed.contains(index))
        newest = std::max(newest, head_.delete_file(index).sequence_number);
    }
    return newest;
  }

  Positions missing_positions(std::size_t i) const {
    Positions missing;
    missing.add_all(dead_[i]);
    missing.remove_all(kept_positions(affected_[i]));
    return missing;
  }

  void write_vectors() {
    std::vector<rows::DeletedRows> vectors;
    std::vector<const table::ScanTask*> owners;
    for (std::size_t i = 0; i < affected_.size(); ++i) {
      if (missing_positions(i).empty()) continue;
      const table::PlacedFile& data = affected_[i].data;
      vectors.emplace_back(data.file.path, data.spec_id, data.file.partition).positions.add_all(dead_[i]);
      owners.push_back(&affected_[i]);
    }
    if (vectors.empty()) return;
    added_ = rows::write_deletion_vectors(table_, files_, vectors);
    for (std::size_t i = 0; i < owners.size(); ++i) {
      added_[i].sequence_number = sequence_number_for(*owners[i]);
      rewrite_.removed.insert_range(owners[i]->deletes.targeted);
    }
  }

  /// As in Spark, file-scoped deletes stay file-scoped, unless the table asks for partition granularity.
  void write_files() {
    const bool is_per_partition =
        table_property::delete_granularity.is(table_.metadata.properties, "partition");
    struct Output {
      rows::PositionsByPath deletes;
      std::optional<std::int64_t> sequence_number;
    };
    std::map<std::tuple<int, PartitionKey, std::string>, Output> outputs;
    for (std::size_t i = 0; i < affected_.size(); ++i) {
      Positions missing = missing_positions(i);
      if (missing.empty()) continue;
      const table::PlacedFile& data = affected_[i].data;
      const auto is_removed = [&](std::uint32_t index) { return rewrite_.removed.contains(index); };
      const bool is_alone =
          !is_per_partition && std::ranges::any_of(affected_[i].deletes.targeted, is_removed);
      Output& output = outputs[{data.spec_id, data.file.partition, is_alone ? data.file.path : ""}];
      output.deletes.emplace(data.file.path, std::move(missing));
      output.sequence_number = std::max(output.sequence_number, sequence_number_for(affected_[i]));
    }
    for (const auto& [scope, output] : outputs) {
      const PartitionSpec* spec = table_.metadata.find_spec(std::get<0>(scope));
      if (spec == nullptr) fail_invalid("the table has lost the partition spec {}", std::get<0>(scope));
      added_.push_back(
          rows::write_position_deletes(table_, files_, *spec, std::get<1>(scope), output.deletes));
      added_.back().sequence_number = output.sequence_number;
    }
  }

  /// The removed deletes must still apply to exactly the data files that were read, and those must all be
  /// live.
  std::optional<std::string> find_conflict(const table::Table& current, const Snapshot* head) const {
    const std::int64_t planned_id = table_.head()->id;
    if (!descends_from(current.metadata, head, planned_id))
      return fmt::format("{} no longer descends from snapshot {}", table_.branch, planned_id);
    if (head->id == planned_id) return std::nullopt;
    const HeadFiles now(current, *head, resources_, head_);
    std::set<std::string_view> read;
    for (const table::ScanTask& task : affected_) {
      const table::ScanTask* found = now.find(task.data.file.path);
      if (found == nullptr || found->data.sequence_number != task.data.sequence_number)
        return "another writer removed or rewrote a data file that these deletes are for";
      read.insert(task.data.file.path);
    }
    std::vector<bool> needed = now.needed_by_others;
    for (const table::ScanTask& task : now.wanted) {
      if (!read.contains(task.data.file.path)) mark_deletes(task.deletes, needed);
    }
    std::set<DeleteId> removed;
    for (const std::uint32_t index : rewrite_.removed) removed.insert(delete_id(head_.delete_file(index)));
    for (std::uint32_t index = 0; index < needed.size(); ++index) {
      if (needed[index] && removed.contains(delete_id(now.delete_file(index)))) {
        return fmt::format("another writer added a data file that {} applies to",
                           now.delete_file(index).file.path);
      }
    }
    return std::nullopt;
  }

  const table::Table& table_;
  HeadFiles& head_;
  DeleteRewrite rewrite_;
  const Resources& resources_;
  table::NewFiles files_;
  std::vector<table::ScanTask> affected_;
  /// Indexed by affected data file.
  std::vector<Positions> dead_;
  std::vector<table::PlacedFile> added_;
  std::int64_t dead_rows_ = 0;
};

}  // namespace

bool rewrite_deletes(const table::Table& table, HeadFiles& head, DeleteRewrite rewrite,
                     const RepairContext& context, StepResult& result) {
  for (const std::uint32_t index : rewrite.removed) {
    if (head.needed_by_others[index])
      fail_invalid("{} applies to a data file that was not read", head.delete_file(index).file.path);
  }
  DeleteRewriter rewriter(table, head, std::move(rewrite), context.resources);
  rewriter.find_dead();
  rewriter.write();
  rewriter.prove();
  return rewriter.commit(context.resources, result);
}

}  // namespace icekeel::maintain
