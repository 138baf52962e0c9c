#include "edit/rows/targets.h"

#include <arrow/array/array_primitive.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "format/history.h"
#include "format/metadata_columns.h"

namespace icekeel::edit {
namespace {

FileTarget search_file(const table::Table& table, const table::ScanTask& task,
                       const rows::Selection& selection, const RowSearch& search,
                       rows::DeleteLoader& deletes) {
  FileTarget target{.task = task};
  rows::FileScan scan(table, task, selection, deletes);
  while (const auto batch = scan.next()) {
    rows::RowMask mask(batch->rows, 1);
    if (search.refine) search.refine(task.data, *batch, mask);
    const auto& positions = static_cast<const arrow::Int64Array&>(*batch->columns.back());
    for (const std::int32_t row : rows::kept_rows(mask)) target.rows.add(positions.Value(row));
  }
  scan.refuse_miscount();
  const rows::FileScanCounts& counts = scan.counts();
  if (counts.groups.read == counts.groups.groups) target.live_rows = counts.rows_read - counts.rows_deleted;
  if (search.includes_deleted && target.rows.empty() && counts.rows_deleted > 0) {
    const Positions none;
    target.has_deleted_match = rows::FileScan(table, task.data, selection, none).next().has_value();
  }
  return target;
}

std::set<std::string> equality_delete_paths(const table::ScanTask& task, const table::ScanPlanner& planner) {
  std::set<std::string> paths;
  for (const auto deletes : {task.deletes.equality, task.deletes.global_equality}) {
    for (const std::uint32_t index : deletes) paths.insert(planner.delete_file(index).file.path);
  }
  return paths;
}

}  // namespace

Targets::Targets(const table::Table& table, std::string branch, RowSearch search, const Resources& resources)
    : table_(table),
      branch_(std::move(branch)),
      search_(std::move(search)),
      resources_(resources),
      snapshot_(resolve_ref(table.metadata, table.metadata.refs.contains(branch_) ? branch_ : "")),
      reader_(std::make_unique<rows::TableReader>(table, snapshot_, search_.for_files(), resources)) {
  std::vector<table::ScanTask> tasks = reader_->planner.all_tasks();
  for (const table::ScanTask& task : tasks) searched_paths_.push_back(task.data.file.path);
  std::ranges::sort(searched_paths_);
  if (const auto twice = std::ranges::adjacent_find(searched_paths_); twice != searched_paths_.end()) {
    throw Error(ErrorKind::invalid,
                fmt::format("the data file {} is live twice, so its rows cannot be told apart", *twice),
                "Roll the table back to before the file was added again.");
  }
  files_ = search_in(table, *reader_, std::move(tasks));
  table::request_workers(table, resources.workers)
      .map_in_order(
          files_.size(), [&](std::size_t i) { return rows::read_traits(table, files_[i].task.data.file); },
          [&](std::size_t i, rows::FileTraits traits) { files_[i].traits = std::move(traits); });
}

std::vector<FileTarget> Targets::search_in(const table::Table& table, rows::TableReader& reader,
                                           std::vector<table::ScanTask> tasks) const {
  if (search_.may_hold)
    std::erase_if(tasks, [&](const table::ScanTask& task) { return !search_.may_hold(task.data); });
  std::map<std::size_t, FileTarget> found;
  const auto pass = [&](const Predicate& filter) { search_pass(table, reader, tasks, filter, found); };
  search_.in_passes ? search_.in_passes(pass) : pass(search_.filter);
  std::vector<FileTarget> files;
  for (auto& [index, target] : found) {
    target.is_whole = target.live_rows == target.rows.size();
    files.push_back(std::move(target));
  }
  return files;
}

void Targets::search_pass(const table::Table& table, rows::TableReader& reader,
                          const std::vector<table::ScanTask>& tasks, const Predicate& filter,
                          std::map<std::size_t, FileTarget>& found) const {
  std::vector<Field> columns = search_.refine_columns;
  columns.push_back(position_column());
  const Schema& schema = table_.metadata.current_schema();
  const rows::Selection filtered(schema, columns, filter, search_.evaluate_sql);
  const rows::Selection unfiltered(schema, columns);
  const io::ReadAhead ahead = table::read_ahead(table, tasks);
  const auto expected = reader.deletes.expect(tasks);
  resources_.workers.map_in_order(
      tasks.size(),
      [&](std::size_t i) {
        return search_file(table, tasks[i], tasks[i].all_match ? unfiltered : filtered, search_,
                           reader.deletes);
      },
      [&](std::size_t i, FileTarget target) {
        resources_.events.progress("finding rows", i + 1, tasks.size());
        if (const auto earlier = found.find(i); earlier != found.end()) {
          earlier->second.rows.add_all(target.rows);
          if (target.live_rows) earlier->second.live_rows = target.live_rows;
        } else if (!target.rows.empty() || target.has_deleted_match) {
          found.emplace(i, std::move(target));
        }
      });
}

rows::FileTraits Targets::merged_traits() const {
  rows::FileTraits traits;
  for (const FileTarget& target : files_) rows::merge_traits(traits, target.traits);
  return traits;
}

std::int64_t Targets::rows() const {
  std::int64_t rows = 0;
  for (const FileTarget& target : files_) rows += target.rows.size();
  return rows;
}

std::optional<std::string> Targets::compare_deletes(const FileTarget& target, const table::ScanTask& now,
                                                    rows::TableReader& reader) const {
  const bool is_same =
      now.data.sequence_number == target.task.data.sequence_number &&
      equality_delete_paths(now, reader.planner) == equality_delete_paths(target.task, reader_->planner) &&
      reader.deletes.positions_for(now) == reader_->deletes.positions_for(target.task);
  if (is_same) return std::nullopt;
  return fmt::format("another writer changed the deletes of {}", now.data.file.path);
}

std::optional<std::string> Targets::find_conflict(const table::Table& current, const Snapshot* head,
                                                  bool is_serializable) const {
  if (head == nullptr && snapshot_ == nullptr) return std::nullopt;
  if (snapshot_ != nullptr) {
    if (head != nullptr && head->id == snapshot_->id) return std::nullopt;
    if (!descends_from(current.metadata, head, snapshot_->id)) {
      return fmt::format("the branch '{}' no longer descends from snapshot {}", branch_, snapshot_->id);
    }
  }

  rows::TableReader reader(current, head, search_.for_files(), resources_);
  std::map<std::string, table::ScanTask, std::less<>> still_live;
  std::vector<table::ScanTask> added;
  for (table::ScanTask& task : reader.planner.all_tasks()) {
    if (!std::ranges::binary_search(searched_paths_, task.data.file.path)) {
      added.push_back(std::move(task));
    } else if (!still_live.emplace(task.data.file.path, task).second) {
      return fmt::format("another writer added {} a second time", task.data.file.path);
    }
  }
  for (const FileTarget& target : files_) {
    const auto now = still_live.find(target.task.data.file.path);
    if (now == still_live.end())
      return fmt::format("another writer removed or rewrote {}", target.task.data.file.path);
    if (auto conflict = compare_deletes(target, now->second, reader)) return conflict;
  }
  if (!is_serializable) return std::nullopt;
  const std::vector<FileTarget> missed = search_in(current, reader, std::move(added));
  if (missed.empty()) return std::nullopt;
  return fmt::format("another writer added matching rows in {}", missed.front().task.data.file.path);
}

}  // namespace icekeel::edit
