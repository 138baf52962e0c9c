#include "lab/fill.h"

#include <algorithm>
#include <atomic>

#include "lab/inferred.h"
#include "rows/write/data_writer.h"

namespace icekeel::lab {
namespace {

/// An append conflicts with nothing, so one that has used up the table's retries may safely start over.
constexpr int max_append_rounds = 10;

/// The rows of one commit, while they are being written to files.
struct CommitRows {
  const LabTable& lab_table;
  const Schema& schema;
  std::span<const Generator> generators;
  table::NewFiles& files;
  SeededRng rng;
  /// Called from any thread with the number of rows just written.
  const std::function<void(std::int64_t)>& advance;

  std::vector<table::PlacedFile> write_share(const RowRange& share, std::int64_t memory_bytes) const {
    rows::DataWriter writer(lab_table.table, files, schema, {.memory_bytes = memory_bytes});
    lab_table.resources.workers.map_in_order(
        divide_up(share.count, generated_batch_rows),
        [&](std::size_t i) {
          const auto done = static_cast<std::int64_t>(i) * generated_batch_rows;
          const std::int64_t count = std::min(generated_batch_rows, share.count - done);
          return generate_batch(schema, generators, {share.first + done, count, share.now_ms}, rng);
        },
        [&](std::size_t /*i*/, const rows::Batch& batch) {
          writer.write(batch);
          advance(batch.rows);
        });
    return writer.finish();
  }

  std::vector<table::PlacedFile> write(const RowBatches& filling, std::int64_t now_ms) const {
    Workers& workers = lab_table.resources.workers;
    const std::int64_t shares =
        std::min(filling.rows, filling.writers.value_or(workers.threads()) * filling.writer_groups);
    const auto start_of = [&](std::size_t share) {
      return static_cast<std::int64_t>(Int128{filling.rows} * share / shares);
    };
    const std::int64_t memory_bytes =
        lab_table.resources.memory_bytes / 2 / std::min<std::int64_t>(shares, workers.threads());
    std::vector<table::PlacedFile> written;
    workers.map_in_order(
        shares,
        [&](std::size_t i) {
          return write_share({start_of(i), start_of(i + 1) - start_of(i), now_ms}, memory_bytes);
        },
        [&](std::size_t /*i*/, const std::vector<table::PlacedFile>& more) { written.append_range(more); });
    return written;
  }
};

table::CommitResult commit_append(const table::Table& table, const table::SnapshotChange& change,
                                  table::NewFiles& files, const Resources& resources) {
  for (int round = 1;; ++round) {
    table::CommitResult result = table::commit_snapshot(table, change, files, resources);
    if (result.outcome != table::CommitOutcome::rejected || round == max_append_rounds) return result;
  }
}

}  // namespace

std::vector<Generator> inferred_generators(const TableMetadata& metadata) {
  const Generator inferred{.kind = GeneratorKind::inferred,
                           .narrow_field_ids = narrow_field_ids(metadata.default_spec())};
  return std::vector(metadata.current_schema().fields.size(), inferred);
}

rows::Batch generate_batch(const Schema& schema, std::span<const Generator> generators, const RowRange& range,
                           SeededRng rng) {
  rows::Batch batch{.rows = range.count};
  for (std::size_t i = 0; i < generators.size(); ++i)
    batch.columns.push_back(generate(generators[i], schema.fields[i], range, rng.branch(i)));
  return batch;
}

void fill(LabTable& lab_table, std::span<const Generator> generators, const RowBatches& filling) {
  // The generators were made for these columns, whatever another writer does to the schema later.
  const Schema schema = lab_table.table.metadata.current_schema();
  const std::string task = "rows of " + lab_table.table.name.text;
  std::atomic<std::int64_t> written = 0;
  const std::function<void(std::int64_t)> advance = [&](std::int64_t rows) {
    lab_table.resources.events.progress(task, written += rows, filling.rows * filling.commits);
  };
  for (std::int64_t commit = 0; commit < filling.commits && filling.rows > 0; ++commit) {
    const std::int64_t age_ms = filling.age_ms(commit);
    table::NewFiles files(lab_table.table);
    const CommitRows rows{lab_table, schema, generators, files, lab_table.rng.branch(commit), advance};
    table::SnapshotChange change{.added = rows.write(filling, lab_table.now_ms - age_ms)};
    // It has no epoch id, so nothing takes it for a stream that could resume.
    if (!filling.stream.empty())
      change.summary = {{"engine-name", "spark-streaming"}, {"app-name", filling.stream}};
    const Resources backdated{.events = lab_table.resources.events,
                              .clock = [&] { return lab_table.resources.clock() - age_ms; }};
    if (!lab_table.record(commit_append(lab_table.table, change, files, backdated))) return;
    lab_table.result.rows += filling.rows;
  }
}

}  // namespace icekeel::lab
