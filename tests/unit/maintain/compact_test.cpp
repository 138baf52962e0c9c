#include "maintain/compact/compact.h"

#include <gtest/gtest.h>
#include <parquet/metadata.h>

#include "base/bytes.h"
#include "base/text.h"
#include "format/metadata_columns.h"
#include "io/location.h"
#include "rows/copy/parquet_source.h"
#include "rows/read/file_scan.h"
#include "rows/scratch_file.h"
#include "rows/write/encode/parquet_writer.h"
#include "support/faulty_store.h"
#include "support/repairing.h"

namespace icekeel::maintain {
namespace {

using RowFault = std::function<rows::Batch(const rows::Batch&)>;

/// Re-encodes the file's rows with the fault. It pads the file to its old size, so that only a verification
/// that reads the rows can tell.
void alter_rows(const table::Table& table, const RowFault& fault, const std::string& location) {
  const rows::ParquetSource source(table.store->open(location));
  table::PlacedFile placed{.file = {.path = location,
                                    .format = "PARQUET",
                                    .record_count = source.rows(0),
                                    .size_bytes = source.input().size()}};
  append_to_key(placed.file.partition,
                parse_integer(split(io::base_name(io::parent_of(location)), '=').back()).value());
  Schema schema = table.metadata.current_schema();
  if (table.metadata.format_version > 2) schema.fields.append_range(lineage_columns());
  rows::ParquetSettings settings{.codec = rows::ParquetCodec::uncompressed};
  for (const Field& field : schema.fields)
    settings.columns_by_field_id[field.id] = {.has_dictionary = false, .has_footer_statistics = false};
  const auto scratch = std::make_shared<rows::ScratchFile>();
  rows::ParquetWriter writer(rows::output_to(scratch), schema, settings);
  const rows::Selection selection(schema, schema.fields);
  const Positions none;
  rows::FileScan scan(table, placed, selection, none, {});
  while (const auto batch = scan.next()) writer.write(fault(*batch));
  writer.finish();

  std::string bytes = rows::read_range(*scratch, 0, scratch->size());
  ASSERT_LE(std::ssize(bytes), placed.file.size_bytes);
  const auto footer_bytes =
      ByteReader(std::string_view(bytes).substr(bytes.size() - 8)).take<std::uint32_t>();
  bytes.insert(bytes.size() - 8 - footer_bytes, placed.file.size_bytes - bytes.size(), '\0');
  table.store->put(location, bytes);
}

/// Swaps one column's chunks between the first two row groups, and leaves every other byte as it is.
void swap_chunks(const table::Table& table, int column, const std::string& location) {
  const rows::ParquetSource source(table.store->open(location));
  const auto range_in = [&](int group) {
    const auto chunk = source.footer().RowGroup(group)->ColumnChunk(column);
    return io::ByteRange{
        chunk->has_dictionary_page() ? chunk->dictionary_page_offset() : chunk->data_page_offset(),
        chunk->total_compressed_size()};
  };
  const io::ByteRange first = range_in(0);
  const io::ByteRange second = range_in(1);
  ASSERT_EQ(first.length, second.length);
  std::string bytes = table.store->read(location, mib);
  std::swap_ranges(&bytes[first.offset], &bytes[first.offset + first.length], &bytes[second.offset]);
  table.store->put(location, bytes);
}

void run_with_faulty_store(Repairing repair, FaultyStore::Alter alter) {
  repair.table.store = std::make_shared<FaultyStore>(repair.table.store, std::move(alter));
  repair.run();
}

void run_with_faulty_writer(const Repairing& repair, const RowFault& fault) {
  run_with_faulty_store(repair, std::bind_front(alter_rows, repair.table, fault));
}

class Compacting : public testing::TestWithParam<int> {
 protected:
  Compacting() {
    table.append({{1, 0}, {2, 0}, {5, 1}});
    table.append({{3, 0}, {4, 0}, {6, 1}});
  }

  RowTable table{GetParam()};
  const Rows all = {{1, 0}, {2, 0}, {3, 0}, {4, 0}, {5, 1}, {6, 1}};
};

TEST_P(Compacting, VerificationCatchesAWriterThatDropsOrAltersOneRow) {
  const std::vector<RowFault> faults = {
      [](const rows::Batch& batch) { return rows::slice(batch, 1, batch.rows - 1); },
      [](const rows::Batch& batch) { return rows::take(batch, std::vector<std::int32_t>(batch.rows)); },
      [](rows::Batch batch) {
        batch.columns[0] = rows::repeated({.kind = TypeKind::int64}, {}, batch.rows);
        return batch;
      }};
  for (const policy::CompactOptions& options :
       {policy::CompactOptions{},
        policy::CompactOptions{.strategy = policy::Strategy::sort, .sort_order = "id"}}) {
    for (const auto& fault : faults) {
      const Repairing repair(table, options);
      try {
        run_with_faulty_writer(repair, fault);
        ADD_FAILURE() << "the fault was committed";
      } catch (const Error& error) {
        EXPECT_TRUE(std::string_view(error.what()).contains("verification failed")) << error.what();
      }
      EXPECT_EQ(table.now().metadata.snapshots.size(), 2);
      EXPECT_EQ(count_stored(table), 4);
    }
  }
}

TEST_P(Compacting, VerificationCatchesAnAlteredRowThatTheStatisticsAllow) {
  const auto repeat_row = [](const rows::Batch& batch) { return rows::take(batch, std::array{0, 1, 1, 3}); };
  for (const policy::CompactOptions& options :
       {policy::CompactOptions{.where = "part = 0"},
        policy::CompactOptions{
            .strategy = policy::Strategy::sort, .sort_order = "id", .where = "part = 0"}}) {
    const Repairing repair(table, options);
    EXPECT_TRUE(fails_with("hold other rows", [&] { run_with_faulty_writer(repair, repeat_row); }));
  }
}

TEST_P(Compacting, VerificationCatchesABinPackThatSwapsTwoRows) {
  const Repairing repair(table, {.where = "part = 0"});
  const auto swap_rows = [](const rows::Batch& batch) { return rows::take(batch, std::array{0, 2, 1, 3}); };
  EXPECT_TRUE(fails_with("in another order", [&] { run_with_faulty_writer(repair, swap_rows); }));
}

TEST(Compaction, VerificationCatchesRowIdsOutOfStepWithCopiedChunks) {
  const RowTable table(3);
  table.append({{1, 0}, {2, 0}});
  table.append({{3, 0}, {4, 0}});
  const Repairing repair(table, copying);

  constexpr int row_id_column = 2;
  EXPECT_TRUE(fails_with("has other row ids than its input", [&] {
    run_with_faulty_store(repair, std::bind_front(swap_chunks, repair.table, row_id_column));
  }));
  EXPECT_EQ(count_stored(table), 2);
}

TEST(Compaction, VerificationCatchesACopiedChunkInTheWrongPlace) {
  const RowTable table(2);
  table.append({{1, 0}, {2, 0}});
  table.append({{3, 0}, {4, 0}});
  const Repairing repair(table, copying);
  EXPECT_TRUE(fails_with("is not the one that was copied", [&] {
    run_with_faulty_store(repair, std::bind_front(swap_chunks, repair.table, 0));
  }));
  EXPECT_EQ(count_stored(table), 2);
}

TEST(Compaction, RowIdsThatAnotherWriterGivesOutAfterAnUpgradeAreNotReplaced) {
  const RowTable table(2);
  table.append({{1, 0}});
  table.append({{2, 0}});
  Json upgraded = table.scratch().json();
  upgraded.update({{"format-version", 3}, {"next-row-id", 0}});
  table.scratch().overwrite(upgraded);
  const Repairing repair(table, {});
  table.append({{3, 1}});
  const StepResult result = repair.run();
  EXPECT_EQ(result.status, StepStatus::done);
  EXPECT_EQ(result.details->at("groups").at("redone"), 1);
}

TEST(Compaction, AfterAnUpgradeItCommitsOnceSoThatNoRowIsNumberedTwice) {
  const RowTable table(2);
  table.append({{1, 0}, {3, 1}});
  table.append({{2, 0}, {4, 1}});
  Json upgraded = table.scratch().json();
  upgraded.update({{"format-version", 3}, {"next-row-id", 0}});
  table.scratch().overwrite(upgraded);
  const StepResult result = Repairing(table, {}).run();
  EXPECT_EQ(result.actual.data_files->removed, 4);
  EXPECT_EQ(result.snapshot_ids.size(), 1);
}

TEST_P(Compacting, AnEqualityDeleteThatIsCommittedConcurrentlyAppliesToTheOutputsAndIsKept) {
  const Repairing repair(table, copying);
  upsert_by_equality(table, {{1, 7}});
  table.append({{9, 0}});
  EXPECT_EQ(repair.run().status, StepStatus::done);
  EXPECT_EQ(table.rows(), (Rows{{1, 7}, {2, 0}, {3, 0}, {4, 0}, {5, 1}, {6, 1}, {9, 0}}));
}

TEST_P(Compacting, RowsDoNotMoveToANewSpecOutsideTheScopeOfANewEqualityDelete) {
  const table::Proposer repartition = [](const table::Table&, std::int64_t) {
    const PartitionField bucket{1001, "b", parse_transform("bucket[1]"), {1}};
    return table::Proposal{{AddSpec{{1, {bucket}}}, SetDefaultSpec{1}}};
  };
  table::commit_updates(table.now(), repartition, {});
  const Repairing repair(table, {});
  upsert_by_equality(table, {{1, 7}});
  EXPECT_EQ(repair.run().details->at("groups").at("redone"), 1);
  const table::Table now = table.now();
  rows::TableReader reader(now, now.metadata.current_snapshot(), {}, table.resources());
  for (const table::ScanTask& task : reader.planner.all_tasks())
    EXPECT_EQ(task.data.spec_id, task.data.snapshot_id == now.metadata.current_snapshot_id ? 0 : 1);
  EXPECT_EQ(table.rows(), (Rows{{1, 7}, {2, 0}, {3, 0}, {4, 0}, {5, 1}, {6, 1}}));
}

TEST_P(Compacting, TwoCompactionsOfTheSameFilesDuplicateNoRow) {
  const Repairing repair(table, {});
  EXPECT_EQ(Repairing(table, {}).run().status, StepStatus::done);
  const int stored = count_stored(table);
  EXPECT_EQ(repair.run().status, StepStatus::skipped);
  EXPECT_EQ(run_compact(repair.steps.at(0), table.now(), repair.context).status, StepStatus::skipped);
  EXPECT_EQ(table.rows(), all);
  EXPECT_EQ(count_stored(table), stored);
}

TEST_P(Compacting, ADeleteIsDroppedOnlyOnceNoLiveFileNeedsIt) {
  table.run(merge_on_read("id IN (1, 3)"));
  EXPECT_EQ(Repairing(table, {.where = "id <= 2", .rewrites_all = true}).run().actual.data_files->removed, 1);
  EXPECT_EQ(table.rows(), (Rows{{2, 0}, {4, 0}, {5, 1}, {6, 1}}));
  Repairing(table, {}).run();
  EXPECT_EQ(table.rows(), (Rows{{2, 0}, {4, 0}, {5, 1}, {6, 1}}));
  EXPECT_EQ(count_files(table, FileContent::position_deletes), 0);
}

TEST_P(Compacting, PartialProgressCommitsInSeveralSnapshots) {
  EXPECT_EQ(Repairing(table, {.max_commits = 10}).run().snapshot_ids.size(), 2);
  EXPECT_EQ(table.rows(), all);
}

TEST_P(Compacting, EqualityDeletesBecomePositionsInADeleteWithAFreshSequenceNumber) {
  table.run(merge_on_read("id = 2"));
  upsert_by_equality(table, {{1, 0}, {3, 1}});
  const Rows before = table.rows();
  EXPECT_EQ(Repairing(table, {.rewrites_all = true}, policy::Action::compact_deletes).run().status,
            StepStatus::done);
  EXPECT_EQ(table.rows(), before);
  EXPECT_EQ(count_files(table, FileContent::equality_deletes), 0);
  EXPECT_EQ(table.now().metadata.current_snapshot()->operation, Operation::remove);
}

TEST_P(Compacting, AnEqualityDeleteIsNotDroppedIfACompactionBringsItAFileThatWasNotRead) {
  const Repairing compaction(table, {});
  upsert_by_equality(table, {{1, 0}});
  const Repairing conversion(table, {.rewrites_all = true}, policy::Action::compact_deletes);
  EXPECT_EQ(compaction.run().status, StepStatus::done);
  conversion.run();
  EXPECT_EQ(table.rows(), all);
}

INSTANTIATE_TEST_SUITE_P(Versions, Compacting, testing::Values(2, 3));

TEST(Compaction, SortsAndMatchesEqualityDeletesInLittleMemory) {
  const RowTable table(2);
  Rows rows;
  Rows changed;
  for (std::int64_t id = 0; id < 60'000; ++id) (id % 2 == 0 ? changed : rows)[id] = 0;
  table.append(rows);
  table.append(changed);
  upsert_by_equality(table, changed);
  Repairing repair(table, {.strategy = policy::Strategy::sort, .sort_order = "id desc"});
  repair.context.resources.memory_bytes = mib;
  EXPECT_EQ(repair.run().status, StepStatus::done);
  const std::vector<std::int64_t> ids = table.ids_in_order();
  EXPECT_EQ(ids.size(), 60'000);
  EXPECT_EQ(std::ranges::adjacent_find(ids, std::less_equal()), ids.end());
}

}  // namespace
}  // namespace icekeel::maintain
