#include "lab/damage.h"

#include <algorithm>

#include "lab/fill.h"
#include "rows/write/data_writer.h"
#include "rows/write/delete_writers.h"

namespace icekeel::lab {
namespace {

/// The first `count` live data files that are still undamaged.
std::vector<table::PlacedFile> whole_files(const LabTable& lab_table, std::int64_t count) {
  const table::Table& table = lab_table.table;
  table::ScanPlanner planner(table, table.metadata.current_snapshot(), {}, lab_table.resources.workers);
  std::vector<table::PlacedFile> found;
  for (table::ScanTask& task : planner.all_tasks()) {
    const auto stored = table.store->stat(task.data.file.path);
    if (stored && stored->size_bytes == task.data.file.size_bytes) found.push_back(std::move(task.data));
    if (std::ssize(found) == count) return found;
  }
  throw Error(
      ErrorKind::usage,
      fmt::format("it needs {}, and the table has {}", counted(count, "undamaged data file"), found.size()),
      "Lower `count`, or give the table more files.");
}

/// Writes valid data files that no snapshot references, as a killed writer would leave.
void plant_orphans(LabTable& lab_table, std::int64_t count) {
  const Schema& schema = lab_table.table.metadata.current_schema();
  const std::vector<Generator> generators = inferred_generators(lab_table.table.metadata);
  table::NewFiles files(lab_table.table);
  for (std::int64_t i = 0; i < count; ++i) {
    rows::DataWriter writer(lab_table.table, files, schema);
    writer.write(generate_batch(schema, generators, {i, 1, lab_table.now_ms}, lab_table.rng));
    lab_table.result.damaged_files.push_back(writer.finish().front().file.path);
  }
  files.keep_all();
}

/// Deletes for data files that the table does not have, as a compaction can leave them.
void plant_dangling_deletes(LabTable& lab_table, std::int64_t count) {
  const table::Table& table = lab_table.table;
  const table::PlacedFile neighbour = whole_files(lab_table, 1).front();
  const PartitionSpec& spec = *table.metadata.find_spec(neighbour.spec_id);
  const PartitionKey& partition = neighbour.file.partition;
  table::NewFiles files(table);
  table::SnapshotChange change{.operation = Operation::remove};
  for (std::int64_t i = 0; i < count; ++i) {
    rows::DeletedRows rows{files.data_location(spec, partition, ".parquet"), spec.id, partition};
    rows.positions.add(0);
    if (table.metadata.format_version >= 3) {
      change.added.append_range(rows::write_deletion_vectors(table, files, {&rows, 1}));
    } else {
      rows::PositionsByPath deletes;
      deletes.emplace(rows.data_file, std::move(rows.positions));
      change.added.push_back(rows::write_position_deletes(table, files, spec, partition, deletes));
    }
  }
  if (!lab_table.record(table::commit_snapshot(table, change, files, lab_table.resources))) return;
  for (const table::PlacedFile& added : change.added)
    lab_table.result.damaged_files.push_back(added.file.path);
}

}  // namespace

void damage(LabTable& lab_table, const DamageStep& step) {
  if (step.kind == DamageKind::orphans) return plant_orphans(lab_table, step.count);
  if (step.kind == DamageKind::dangling_delete) return plant_dangling_deletes(lab_table, step.count);
  const io::Store& store = *lab_table.table.store;
  for (const table::PlacedFile& victim : whole_files(lab_table, step.count)) {
    const std::string& path = victim.file.path;
    in_file("data file", path, [&] {
      if (step.kind == DamageKind::missing_file) return store.remove(path);
      std::string start(std::min(victim.file.size_bytes / 2, mib), '\0');
      store.open(path)->read_at(0, start);
      store.put(path, start);
    });
    lab_table.result.damaged_files.push_back(path);
  }
}

}  // namespace icekeel::lab
