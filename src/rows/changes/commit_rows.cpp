#include "rows/changes/commit_rows.h"

#include <algorithm>
#include <map>
#include <set>

#include "format/unknown_partition.h"
#include "rows/read/deletes/dead_rows.h"
#include "table/history/file_changes.h"
#include "table/manifests.h"

namespace icekeel::rows {
namespace {

/// A filter that every row passes if an equality delete file matches it, by that file's bounds.
Predicate key_bounds(const Schema& schema, const ContentFile& deletes) {
  std::vector<Predicate> terms;
  for (const int id : deletes.details.equality_ids.value_or(std::vector<int>())) {
    const auto column = find_column(schema, id);
    if (!column) continue;
    const Type& type = column->field->type;
    const ValueRange range = range_in_file(deletes, id, type);
    const bool is_real = type.kind == TypeKind::float32 || type.kind == TypeKind::float64;
    if (is_real || range.may_have_null || !range.lower || !range.upper) continue;
    terms.push_back(column_test(Test::greater_equal, id, type, {*range.lower}));
    terms.push_back(column_test(Test::less_equal, id, type, {*range.upper}));
  }
  return all_of(std::move(terms));
}

bool may_list(const ManifestFile& manifest, const PartitionSpec& spec, std::span<const Value> partition) {
  if (manifest.partitions.size() != partition.size() || spec.fields.size() != partition.size()) return true;
  for (std::size_t i = 0; i < partition.size(); ++i) {
    const Type& type = spec.fields[i].type;
    const auto& [contains_null, contains_nan, lower, upper] = manifest.partitions[i];
    // Writers disagree on the order of UUIDs and of the two zeros.
    if (type.kind == TypeKind::uuid || std::holds_alternative<double>(partition[i])) continue;
    if (is_null(partition[i]) || !lower || !upper) continue;
    const auto least = decode_value(type, *lower);
    const auto most = decode_value(type, *upper);
    if (least && most && least->index() == partition[i].index() &&
        (std::is_lt(compare(partition[i], *least)) || std::is_gt(compare(partition[i], *most))))
      return false;
  }
  return true;
}

/// One of a commit's two snapshots, and the delete files that only it has.
struct CommitSide {
  CommitSide(const table::Table& table, const Snapshot* snapshot, std::span<const table::PlacedFile> own,
             const Resources& resources)
      : reader(table, snapshot, {}, {resources.workers, resources.events, resources.memory_bytes / 2}),
        own_deletes(reader.planner.delete_files()) {
    std::set<std::pair<std::string_view, std::optional<std::int64_t>>> names;
    for (const table::PlacedFile& placed : own) {
      table::is_data(placed) ? own_data.push_back(task_for(placed))
                             : void(names.emplace(placed.file.path, placed.file.content_offset));
    }
    for (std::uint32_t i = 0; i < own_deletes.size(); ++i) {
      const ContentFile& file = reader.planner.delete_file(i).file;
      if (names.contains({file.path, file.content_offset}))
        own_deletes[i] = std::make_unique<Predicate>(key_bounds(table.metadata.current_schema(), file));
    }
  }

  table::ScanTask task_for(const table::PlacedFile& data) const {
    table::ScanTask task{.data = data, .deletes = reader.planner.deletes_for(data)};
    task.data.file.details = {};
    return task;
  }

  bool has_own_delete_for(const table::PlacedFile& data) const {
    for (const table::DeleteIndex::Deletes deletes : reader.planner.deletes_for(data).all()) {
      for (const std::uint32_t i : deletes) {
        if (own_deletes[i] && might_match(*own_deletes[i], data.file)) return true;
      }
    }
    return false;
  }

  TableReader reader;
  std::vector<table::ScanTask> own_data;
  /// By the planner's index: the `key_bounds` of each delete that only this side has.
  std::vector<std::unique_ptr<Predicate>> own_deletes;
};

/// Where the delete files that a commit added or removed can apply.
struct DeleteReach {
  void add(const TableMetadata& metadata, const table::PlacedFile& deletes) {
    const PartitionSpec* spec = metadata.find_spec(deletes.spec_id);
    const bool is_equality = deletes.file.content == FileContent::equality_deletes;
    has_equality = has_equality || is_equality;
    is_global = is_global || spec == nullptr || has_unknown_value(deletes.file.partition) ||
                (is_equality && spec->is_unpartitioned());
    if (!is_global)
      partitions.try_emplace({deletes.spec_id, deletes.file.partition}, decode_key(deletes.file.partition));
    if (const auto target = table::sole_target(deletes.file)) targets.emplace(*target);
  }

  bool covers(const TableMetadata& metadata, const ManifestFile& manifest) const {
    const PartitionSpec* spec = metadata.find_spec(manifest.spec_id);
    return is_global || spec == nullptr || std::ranges::any_of(partitions, [&](const auto& partition) {
             return partition.first.first == manifest.spec_id && may_list(manifest, *spec, partition.second);
           });
  }

  std::map<std::pair<int, PartitionKey>, std::vector<Value>> partitions;
  /// The data files that deletes name, and that have not been found yet.
  std::set<std::string, std::less<>> targets;
  bool is_global = false;
  bool has_equality = false;
};

/// The data files that both snapshots have, and whose deletes may differ.
std::vector<table::PlacedFile> find_affected(const table::Table& table, const Snapshot& snapshot,
                                             const table::FileChanges& files, const CommitSide& before,
                                             const CommitSide& after, Workers& workers) {
  DeleteReach reach;
  std::set<std::string_view> changed_data;
  for (const auto* side : {&files.added, &files.removed}) {
    for (const table::PlacedFile& placed : *side)
      table::is_data(placed) ? void(changed_data.insert(placed.file.path))
                             : reach.add(table.metadata, placed);
  }
  std::erase_if(reach.targets, [&](const std::string& path) { return changed_data.contains(path); });
  std::vector<table::PlacedFile> affected;
  if (reach.partitions.empty() && !reach.is_global) return affected;

  const auto search = [&](std::span<const ManifestFile> manifests) {
    const auto read = [&](std::size_t i) {
      const PartitionSpec spec = table::spec_of(table, manifests[i]);
      std::vector<table::PlacedFile> found;
      const Details details = reach.has_equality ? Details::read : Details::skip;
      table::for_each_entry(table, manifests[i], spec, details, [&](const ManifestEntry& entry) {
        if (!entry.origin.is_live() || changed_data.contains(entry.file.path)) return;
        table::PlacedFile data{entry.file, spec.id, entry.origin.sequence_number, entry.origin.snapshot_id};
        if (after.has_own_delete_for(data) || before.has_own_delete_for(data))
          found.push_back(std::move(data));
      });
      return found;
    };
    const io::ReadAhead ahead = table::read_ahead(table, manifests);
    workers.map_in_order(
        manifests.size(), read,
        [&](std::size_t, const std::vector<table::PlacedFile>& found) { affected.append_range(found); });
  };
  std::vector<ManifestFile> likely;
  std::vector<ManifestFile> others;
  table::for_each_manifest(table, snapshot, Summaries::read, [&](const ManifestFile& manifest) {
    if (manifest.content == ManifestContent::data)
      (reach.covers(table.metadata, manifest) ? likely : others).push_back(manifest);
  });
  search(likely);
  // A delete that names its data file applies to it even if its own partition is wrong.
  for (const table::PlacedFile& data : affected) reach.targets.erase(data.file.path);
  if (!reach.targets.empty()) search(others);
  return affected;
}

Positions without(const Positions& some, const Positions& others) {
  Positions rest;
  rest.add_all(some);
  rest.remove_all(others);
  return rest;
}

}  // namespace

RowSides find_commit_rows(const table::Table& table, const Snapshot* parent, const Snapshot& snapshot,
                          const Resources& resources) {
  Workers& workers = resources.workers;
  table::FileChanges files = table::find_file_changes(table, parent, snapshot, workers);
  RowSides rows;
  const auto is_beyond_deletes = [&](const table::PlacedFile& placed) {
    return table::is_data(placed) && placed.sequence_number == snapshot.sequence_number;
  };
  if (files.removed.empty() && std::ranges::all_of(files.added, is_beyond_deletes)) {
    for (table::PlacedFile& placed : files.added) rows[1].push_back({std::move(placed)});
    return rows;
  }

  CommitSide before(table, parent, files.removed, resources);
  CommitSide after(table, &snapshot, files.added, resources);
  rows[0] = live_rows(table, before.reader, before.own_data, workers);
  rows[1] = live_rows(table, after.reader, after.own_data, workers);

  const std::vector<table::PlacedFile> affected =
      find_affected(table, snapshot, files, before, after, workers);
  const auto dead_in = [&](CommitSide& side) {
    std::vector<table::ScanTask> tasks;
    for (const table::PlacedFile& data : affected) tasks.push_back(side.task_for(data));
    return live_rows(table, side.reader, tasks, workers);
  };
  const std::array dead = {dead_in(before), dead_in(after)};
  for (std::size_t i = 0; i < affected.size(); ++i) {
    for (const std::size_t side : {0, 1}) {
      const Positions live_only_here = without(dead[1 - side][i].skipped, dead[side][i].skipped);
      if (!live_only_here.empty()) rows[side].push_back(FileRows::only(dead[side][i].data, live_only_here));
    }
  }
  return rows;
}

}  // namespace icekeel::rows
