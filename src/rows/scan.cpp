#include "rows/scan.h"

#include <algorithm>

#include "base/error.h"
#include "base/mutex.h"
#include "base/ordered_stream.h"
#include "table/committed.h"

namespace icekeel::rows {
namespace {

struct Prepared {
  Batch batch;
  std::string text;
};

struct FileSplit {
  const table::ScanTask* task;
  FilePart part;
};

std::vector<FileSplit> share_out(const std::vector<table::ScanTask>& tasks) {
  std::vector<FileSplit> shares;
  for (const table::ScanTask& task : tasks) {
    const int parts = parts_of(task.data.file);
    for (int part = 0; part < parts; ++part) shares.push_back({&task, {part, parts}});
  }
  return shares;
}

}  // namespace

TableReader::TableReader(const table::Table& table, const Snapshot* snapshot, const Predicate& filter,
                         const Resources& resources)
    : planner(table, snapshot, filter, resources.workers),
      deletes(table, planner, resources.memory_bytes / 2) {
  table::check_is_committed(table);
}

int parts_of(const ContentFile& file) {
  if (file.format == "AVRO") return 1;
  return static_cast<int>(std::clamp<std::int64_t>(file.size_bytes / (16 * mib), 1, 64));
}

void ScanCounts::add(const FileScanCounts& file, FilePart part) {
  if (part.index == 0) ++data_files_read;
  files.groups.groups += file.groups.groups;
  files.groups.read += file.groups.read;
  files.rows_read += file.rows_read;
  files.rows_deleted += file.rows_deleted;
}

std::string describe(const ScanCounts& counts) {
  return fmt::format("read {} of {}, {} of {} and {} of their {}",
                     format_count(counts.pruning.manifests_read),
                     counted(counts.pruning.manifests, "manifest"), format_count(counts.data_files_read),
                     counted(counts.pruning.data_files, "data file"), format_count(counts.files.groups.read),
                     counted(counts.files.groups.groups, "row group"));
}

ScanCounts scan_table(const table::Table& table, const Snapshot* snapshot, const Selection& selection,
                      std::optional<std::int64_t> limit, const Resources& resources, const BatchSink& sink) {
  TableReader reader(table, snapshot, selection.filter(), resources);
  ScanCounts counts;
  // This guards the file counts. Only the consumer updates the row count.
  Mutex counting;
  // With a limit, reading far ahead would be work thrown away.
  const bool prepares_ahead = sink.prepare && !limit;
  const std::int64_t ahead_bytes =
      limit ? 0 : std::min(resources.memory_bytes / 4, 64 * mib * resources.workers.threads());
  OrderedStream<Prepared> stream(ahead_bytes, [&](Prepared rows) {
    if (limit && rows.batch.rows > *limit - counts.rows)
      rows.batch = slice(rows.batch, 0, *limit - counts.rows);
    counts.rows += rows.batch.rows;
    sink.consume(rows.batch,
                 sink.prepare && !prepares_ahead ? sink.prepare(rows.batch) : std::move(rows.text));
    return counts.rows != limit;
  });

  for (bool wants_more = limit != 0; wants_more;) {
    const std::vector<table::ScanTask> tasks = reader.planner.next_tasks();
    const std::vector<FileSplit> shares = share_out(tasks);
    const auto expected = reader.deletes.expect(tasks);
    // A limit is often met by the first file.
    const io::ReadAhead ahead =
        limit && selection.filter().test == Test::always ? nullptr : table::read_ahead(table, tasks);
    wants_more =
        !tasks.empty() && stream.run(resources.workers, shares.size(), [&](std::size_t i, const auto& emit) {
          FileScan scan(table, *shares[i].task, selection, reader.deletes, shares[i].part);
          while (auto batch = scan.next()) {
            std::string text = prepares_ahead ? sink.prepare(*batch) : "";
            const std::size_t bytes = memory_bytes(*batch) + text.size() + sizeof(Prepared);
            if (!emit({*std::move(batch), std::move(text)}, bytes)) break;
          }
          if (const auto problem = scan.miscount(); problem && shares[i].part.index == 0)
            resources.events.warn(*problem);
          const MutexLock lock(counting);
          counts.add(scan.counts(), shares[i].part);
        });
  }
  counts.pruning = reader.planner.counts();
  return counts;
}

}  // namespace icekeel::rows
