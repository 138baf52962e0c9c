// Compactions that run concurrently with other writers.

#include <random>

#include "edit/alter/alter.h"
#include "maintain/compact/spec_rewrite.h"
#include "maintain/compact/split_groups.h"
#include "rows/write/delete_writers.h"
#include "support/commit_interceptor.h"
#include "support/repairing.h"

namespace icekeel::maintain {
namespace {

std::int64_t groups(const StepResult& result, const char* which) {
  return result.details->at("groups").at(which).get<std::int64_t>();
}

class DeleteRemapping : public testing::TestWithParam<int> {
 protected:
  DeleteRemapping() {
    table.append({{1, 0}, {2, 0}, {5, 1}});
    table.append({{3, 0}, {4, 0}, {6, 1}});
  }

  std::vector<table::PlacedFile> live_deletes() const {
    const table::Table now = table.now();
    const rows::TableReader reader(now, now.metadata.current_snapshot(), {}, table.resources());
    std::vector<table::PlacedFile> deletes;
    for (std::uint32_t i = 0; i < reader.planner.delete_files(); ++i)
      deletes.push_back(reader.planner.delete_file(i));
    return deletes;
  }

  RowTable table{GetParam()};
};

TEST_P(DeleteRemapping, APositionDeleteThatIsCommittedConcurrentlyMovesToTheOutputInTheSameSnapshot) {
  const Repairing repair(table, copying);
  table.run(merge_on_read("id = 3"));
  const StepResult result = repair.run();
  EXPECT_EQ(result.status, StepStatus::done);
  EXPECT_EQ(result.snapshot_ids.size(), 1);
  EXPECT_EQ(groups(result, "carried"), 1);
  EXPECT_EQ(groups(result, "redone"), 0);
  EXPECT_EQ(table.rows(), (Rows{{1, 0}, {2, 0}, {4, 0}, {5, 1}, {6, 1}}));
  EXPECT_EQ(count_files(table, FileContent::data), 2);
}

TEST_P(DeleteRemapping, OnlyNewlyDeletedRowsAreRemappedThoughAVectorHoldsThemAll) {
  table.append({{7, 0}, {8, 0}, {9, 0}});
  table.run(merge_on_read("id = 7"));
  const Repairing repair(table, {});
  table.run(merge_on_read("id = 8"));
  table.run(merge_on_read("id = 4"));
  EXPECT_EQ(groups(repair.run(), "carried_rows"), 2);
  EXPECT_EQ(table.rows(), (Rows{{1, 0}, {2, 0}, {3, 0}, {5, 1}, {6, 1}, {9, 0}}));
  const auto is_ours = [&](const table::PlacedFile& file) {
    return file.snapshot_id == table.now().metadata.current_snapshot_id;
  };
  EXPECT_EQ(std::ranges::count_if(live_deletes(), is_ours), 1);
}

TEST_P(DeleteRemapping, EachRetryRemapsTheConflictingDeletesAndLeavesNoFileBehind) {
  Repairing repair(table, {});
  repair.table = with_commit_interceptor(table.scratch(), [&](int attempt, const Send& send) {
    if (attempt <= 2) table.run(merge_on_read(fmt::format("id = {}", 2 * attempt)));
    return send();
  });
  EXPECT_EQ(groups(repair.run(), "carried_rows"), 2);
  EXPECT_EQ(table.rows(), (Rows{{1, 0}, {3, 0}, {5, 1}, {6, 1}}));
  // Four inputs and two outputs; the writer's two deletes, and ours.
  EXPECT_EQ(count_stored(table) + count_stored(table, ".puffin"), 9);
}

TEST_P(DeleteRemapping, EqualityDeletesThatBecomePositionsConcurrentlyStillHold) {
  upsert_by_equality(table, {{1, 1}});
  const Repairing repair(table, {});
  upsert_by_equality(table, {{3, 1}});
  const Rows before = table.rows();
  ASSERT_EQ(Repairing(table, {.rewrites_all = true}, policy::Action::compact_deletes).run().status,
            StepStatus::done);
  const StepResult result = repair.run();
  EXPECT_EQ(groups(result, "redone"), 0);
  EXPECT_EQ(groups(result, "carried_rows"), 1);
  EXPECT_EQ(table.rows(), before);
}

TEST_P(DeleteRemapping, RowsWhoseDeleteIsWithdrawnConcurrentlyAreNotLost) {
  for (const bool is_by_equality : {false, true}) {
    is_by_equality ? upsert_by_equality(table, {{2, 7}}) : void(table.run(merge_on_read("id = 1")));
    const Repairing repair(table, {.where = "part = 0", .rewrites_all = true});
    ScratchTable::commit(table.now(), {.operation = Operation::overwrite, .removed = live_deletes()});
    const std::size_t rows = table.ids_in_order().size();
    EXPECT_EQ(groups(repair.run(), "redone"), 1);
    EXPECT_EQ(table.ids_in_order().size(), rows);
  }
}

TEST_P(DeleteRemapping, APositionDeleteFollowsItsRowThroughASort) {
  const Repairing repair(table, {.strategy = policy::Strategy::sort, .sort_order = "id desc"});
  table.run(merge_on_read("id = 3"));
  const StepResult result = repair.run();
  EXPECT_EQ(result.snapshot_ids.size(), 1);
  EXPECT_EQ(groups(result, "redone"), 0);
  EXPECT_EQ(groups(result, "carried_rows"), 1);
  EXPECT_EQ(table.rows(), (Rows{{1, 0}, {2, 0}, {4, 0}, {5, 1}, {6, 1}}));
}

TEST_P(DeleteRemapping, OfTwoEqualRowsOnlyOneIsDeletedThroughASort) {
  table.append({{1, 0}, {7, 0}});
  std::string second;
  for (const auto& [path, entry] : table.scratch().live()) {
    if (entry.origin.snapshot_id == table.now().metadata.current_snapshot_id) second = entry.file.path;
  }
  const Repairing repair(table,
                         {.strategy = policy::Strategy::sort, .sort_order = "id", .where = "part = 0"});
  table.run(merge_on_read(fmt::format("id = 1 AND _file = '{}'", second)));
  EXPECT_EQ(groups(repair.run(), "carried_rows"), 1);
  EXPECT_EQ(std::ranges::count(table.ids_in_order(), 1), 1);
}

TEST_P(DeleteRemapping, AGroupThatLosesAnInputIsRedoneWithTheRest) {
  table.append({{7, 0}});
  const Repairing repair(table, {});
  table.run({.where = "id = 1", .options = {.mode = edit::WriteMode::copy_on_write}});
  const StepResult result = repair.run();
  EXPECT_EQ(result.status, StepStatus::done);
  EXPECT_EQ(groups(result, "redone"), 1);
  EXPECT_EQ(result.actual.data_files->removed, 4);
  EXPECT_EQ(table.rows(), (Rows{{2, 0}, {3, 0}, {4, 0}, {5, 1}, {6, 1}, {7, 0}}));
}

TEST_P(DeleteRemapping, ASortRemapsTheConflictingDeletesOnEachRetry) {
  table.append({{11, 0}, {12, 0}, {13, 0}, {14, 0}});
  Repairing repair(table, {.strategy = policy::Strategy::sort, .sort_order = "id desc", .where = "part = 0"});
  repair.table = with_commit_interceptor(table.scratch(), [&](int attempt, const Send& send) {
    if (attempt <= 3) table.run(merge_on_read(fmt::format("id = {}", 10 + attempt)));
    return send();
  });
  EXPECT_EQ(groups(repair.run(), "carried_rows"), 3);
  EXPECT_EQ(table.rows(), (Rows{{1, 0}, {2, 0}, {3, 0}, {4, 0}, {5, 1}, {6, 1}, {14, 0}}));
}

TEST_P(DeleteRemapping, AGroupThatLosesAnInputEveryTimeGivesUpAsAConflict) {
  table.append({{7, 0}, {8, 0}});
  table.append({{9, 0}, {10, 0}});
  Repairing repair(table, {.where = "part = 0"});
  const std::array victims = {1, 3, 7};
  repair.table = with_commit_interceptor(table.scratch(), [&](int attempt, const Send& send) {
    table.run({.where = fmt::format("id = {}", victims.at(attempt - 1))});
    return send();
  });
  EXPECT_EQ(repair.run().status, StepStatus::conflict);
  EXPECT_EQ(table.rows(), (Rows{{2, 0}, {4, 0}, {5, 1}, {6, 1}, {8, 0}, {9, 0}, {10, 0}}));
}

TEST_P(DeleteRemapping, AnEqualityDeleteStaysForAFileInAManifestThatIsNotReadAgain) {
  upsert_by_equality(table, {{1, 7}, {3, 7}});
  const Repairing repair(table, {.where = "id <= 2 AND part = 0", .rewrites_all = true});
  table.append({{9, 1}});
  EXPECT_EQ(repair.run().actual.data_files->removed, 1);
  EXPECT_EQ(table.rows(), (Rows{{1, 7}, {2, 0}, {3, 7}, {4, 0}, {5, 1}, {6, 1}, {9, 1}}));
}

TEST_P(DeleteRemapping, TheCountOfDeleteFilesAfterwardsIncludesConcurrentOnes) {
  const Repairing repair(table, {});
  table.run(merge_on_read("id = 3"));
  EXPECT_EQ(repair.run().actual.delete_files->after(), 1);
  EXPECT_EQ(live_deletes().size(), 1);
}

/// Small targets make several outputs, and a threshold among the files' sizes copies some and decodes others.
TEST_P(DeleteRemapping, AnyMixOfCopiesOutputsAndDeletesGivesTheModelsRows) {
  for (std::uint32_t seed = 0; seed < 6; ++seed) {
    std::mt19937 rng(seed);
    const RowTable random(GetParam(), {{"write.target-file-size-bytes", "3000"},
                                       {"write.parquet.row-group-size-bytes", "1000"}});
    Rows model;
    for (std::int64_t file = 0; file < 8; ++file) {
      Rows rows;
      for (auto row = 100 + (rng() % 300); row > 0; --row)
        rows[(file * 100'000'000) + static_cast<std::int64_t>(rng() % 100'000'000)] = 0;
      random.append(rows);
      model.merge(rows);
    }
    const auto delete_some = [&](std::int64_t remainder, std::int64_t below) {
      random.run(merge_on_read(fmt::format("id % 7 = {} AND id < {}", remainder, below)));
      std::erase_if(model, [&](const auto& row) { return row.first % 7 == remainder && row.first < below; });
    };
    delete_some(0, 350'000'000);
    Repairing repair(random, {.strategy = seed < 4 ? policy::Strategy::binpack : policy::Strategy::sort,
                              .sort_order = seed < 4 ? "" : "bucket(16, id), id desc",
                              .rewrites_all = true,
                              .copy_bytes = seed % 2 == 0 ? 600 : 100'000});
    repair.table = raced(random.scratch(), [&] { delete_some(2, 800'000'000); });
    delete_some(1, 800'000'000);
    const StepResult result = repair.run();
    EXPECT_EQ(groups(result, "carried"), 1) << seed;
    EXPECT_GT(result.actual.data_files->added, 1) << seed;
    EXPECT_EQ(random.rows(), model) << seed;
  }
}

TEST_P(DeleteRemapping, AGroupWhoseFileWasExpiredBeforeItWasReadIsRedone) {
  table.append({{7, 0}});
  const Repairing repair(table, {});
  const auto before = table.scratch().live();
  table.run({.where = "id = 1", .options = {.mode = edit::WriteMode::copy_on_write}});
  const auto after = table.scratch().live();
  Json expired = table.scratch().json();
  expired["snapshots"] = Json::array({expired["snapshots"].back()});
  expired["snapshot-log"] = Json::array();
  table.scratch().overwrite(expired);
  for (const auto& [path, entry] : before) {
    if (!after.contains(path)) std::filesystem::remove(*io::local_path(entry.file.path));
  }
  const StepResult result = repair.run();
  EXPECT_EQ(result.status, StepStatus::done);
  EXPECT_EQ(result.actual.data_files->removed, 4);
  EXPECT_EQ(table.rows(), (Rows{{2, 0}, {3, 0}, {4, 0}, {5, 1}, {6, 1}, {7, 0}}));
}

/// Deletes as a writer does that has not noticed a change of spec. The row is in the partition `part = 0`.
void delete_under_first_spec(const RowTable& rows, std::int64_t id) {
  const table::Table table = rows.now();
  table::NewFiles files(table);
  PartitionKey partition;
  append_to_key(partition, std::int64_t{0});
  const rows::Batch keys{{RowTable::batch_of({{id, 0}}).columns.front()}, 1};
  const table::PlacedFile deletes =
      rows::write_equality_deletes(table, files, *table.metadata.find_spec(0), partition,
                                   {.fields = {table.metadata.current_schema().fields.front()}}, {&keys, 1});
  table::commit_snapshot(table, {.operation = Operation::remove, .added = {deletes}}, files, {});
}

edit::AlterPlan by_bucket(const table::Table& table) {
  const edit::Alteration alteration =
      edit::AddPartitionField{edit::parse_partition_terms("bucket(2, id)").front()};
  return edit::plan_alterations(table.metadata, {&alteration, 1});
}

/// Changes the spec as another engine does, whether or not the table is upserted.
void change_spec(const RowTable& table) {
  table::commit_updates(
      table.now(),
      [](const table::Table& now, std::int64_t) { return table::Proposal{by_bucket(now).updates}; }, {});
}

TEST_P(DeleteRemapping, APlanThatIsOlderThanTheNewSpecAndItsUpserterMovesNoRows) {
  Repairing saved(table, {.rewrites_all = true});
  change_spec(table);
  delete_under_first_spec(table, 1);
  saved.table = table.now();
  EXPECT_EQ(saved.run().status, StepStatus::done);
  delete_under_first_spec(table, 2);
  EXPECT_EQ(table.rows(), (Rows{{3, 0}, {4, 0}, {5, 1}, {6, 1}}));
}

TEST_P(DeleteRemapping, AnUpserterIsRememberedWhenItsDeletesAndItsCommitsAreGone) {
  change_spec(table);
  std::vector<std::int64_t> upserts;
  for (const std::int64_t id : {1, 2}) {
    delete_under_first_spec(table, id);
    upserts.push_back(table.now().metadata.current_snapshot_id.value());
  }
  EXPECT_EQ(Repairing(table, {.rewrites_all = true}, policy::Action::compact_deletes).run().status,
            StepStatus::done);
  EXPECT_EQ(count_files(table, FileContent::equality_deletes), 0);
  table::commit_updates(
      table.now(),
      [&](const table::Table&, std::int64_t) { return table::Proposal{{RemoveSnapshots{upserts}}}; }, {});
  EXPECT_EQ(Repairing(table, {.rewrites_all = true}).run().status, StepStatus::done);
  delete_under_first_spec(table, 3);
  EXPECT_EQ(table.rows(), (Rows{{4, 0}, {5, 1}, {6, 1}}));
}

TEST_P(DeleteRemapping, AStatementMovesNoRowFromUnderAnUpserterOnAnOldSpec) {
  change_spec(table);
  delete_under_first_spec(table, 1);
  table.run({"id = 2", "id = 20", {.mode = edit::WriteMode::merge_on_read}});
  table.run({"id = 3", {}, {.mode = edit::WriteMode::copy_on_write}});
  EXPECT_EQ(table.rows(), (Rows{{4, 0}, {5, 1}, {6, 1}, {20, 0}}));
  for (const std::int64_t id : {4, 20}) delete_under_first_spec(table, id);
  EXPECT_EQ(table.rows(), (Rows{{5, 1}, {6, 1}}));
}

TEST_P(DeleteRemapping, AMoveThatTheFirstUpsertOverlapsIsRedoneUnderTheOldSpec) {
  change_spec(table);
  const Repairing overlapped(table, {.rewrites_all = true});
  delete_under_first_spec(table, 1);
  const StepResult result = overlapped.run();
  EXPECT_EQ(result.status, StepStatus::done);
  EXPECT_EQ(groups(result, "redone"), 1);
  delete_under_first_spec(table, 2);
  EXPECT_EQ(table.rows(), (Rows{{3, 0}, {4, 0}, {5, 1}, {6, 1}}));
}

TEST_P(DeleteRemapping, APositionDeleteFollowsItsRowToANewPartition) {
  change_spec(table);
  const Repairing repair(table, {.rewrites_all = true});
  table.run(merge_on_read("id IN (2, 3, 6)"));
  EXPECT_EQ(groups(repair.run(), "carried_rows"), 3);
  EXPECT_EQ(table.rows(), (Rows{{1, 0}, {4, 0}, {5, 1}}));
}

TEST_P(DeleteRemapping, ARewriteOfTheSpecIsRejectedIfTheSinkCommitsConcurrently) {
  delete_under_first_spec(table, 1);
  const table::Table before = table.now();
  SpecRewrite rewrite(before, by_bucket(before), table.resources());
  delete_under_first_spec(table, 2);
  const int stored = count_stored(table);
  EXPECT_EQ(rewrite.commit().outcome, table::CommitOutcome::rejected);
  EXPECT_EQ(table.now().metadata.specs.size(), 1);
  EXPECT_EQ(count_stored(table), stored);
}

TEST_P(DeleteRemapping, RowsThatWereWrittenBeforeARewriteOfTheSpecAreNotAddedAfterIt) {
  delete_under_first_spec(table, 1);
  const table::Table before = table.now();
  table::NewFiles files(before);
  rows::DataWriter writer(before, files, before.metadata.current_schema());
  writer.write(RowTable::batch_of({{7, 0}}));
  ASSERT_EQ(SpecRewrite(before, by_bucket(before), table.resources()).commit().outcome,
            table::CommitOutcome::committed);
  EXPECT_EQ(table::commit_snapshot(before, {.added = writer.finish()}, files, {}).outcome,
            table::CommitOutcome::rejected);
}

INSTANTIATE_TEST_SUITE_P(Versions, DeleteRemapping, testing::Values(2, 3));

TEST(SplitGroups, ASortIsSplitUntilItFitsInTheScratchFolder) {
  const RowTable table(2);
  for (std::int64_t file = 0; file < 8; ++file) {
    Rows rows;
    for (std::int64_t row = 0; row < 10'000; ++row) rows[(row * 8) + file] = 0;
    table.append(rows);
  }
  const Repairing repair(table, {.strategy = policy::Strategy::sort, .sort_order = "id"});
  const HeadFiles head(repair.table, repair.table.metadata.current_snapshot(), table.resources(),
                       [](const table::ScanTask&) { return true; });
  RewriteSettings settings = settings_of(repair.steps.at(0), repair.table, table.resources());
  settings.memory_bytes = kib;
  settings.scratch_bytes = gib;
  EXPECT_EQ(split_groups({{head.wanted}}, settings).groups.size(), 1);
  // A file's rows take 160,000 bytes, and as much again is allowed for their keys.
  settings.scratch_bytes = 800'000;
  EXPECT_EQ(split_groups({{head.wanted}}, settings).groups.size(), 4);
}

TEST(DeleteRemappingUpgrade, AConcurrentUpgradeRedoesTheGroupInTheNewVersion) {
  const RowTable table(2);
  table.append({{1, 0}, {2, 0}});
  table.append({{3, 0}});
  const Repairing repair(table, {});
  Json upgraded = table.scratch().json();
  upgraded.update({{"format-version", 3}, {"next-row-id", 0}});
  table.scratch().overwrite(upgraded);
  table.run(merge_on_read("id = 2"));
  const StepResult result = repair.run();
  EXPECT_EQ(result.status, StepStatus::done);
  EXPECT_EQ(groups(result, "redone"), 1);
  EXPECT_EQ(table.rows(), (Rows{{1, 0}, {3, 0}}));
}

}  // namespace
}  // namespace icekeel::maintain
