#include <ranges>
#include <thread>

#include "base/units.h"
#include "support/commit_interceptor.h"

namespace icekeel::table {
namespace {

using Names = std::vector<std::string>;

Names live_paths(const ScratchTable& scratch) {
  return std::views::keys(scratch.live()) | std::ranges::to<Names>();
}

PlacedFile vector_for(const std::string& target, std::int64_t offset = 4) {
  PlacedFile placed = made_up_file("v.puffin", 2, FileContent::position_deletes);
  placed.file.format = "PUFFIN";
  placed.file.referenced_data_file = target;
  placed.file.content_offset = offset;
  placed.file.content_size_bytes = 40;
  return placed;
}

class Commits : public testing::TestWithParam<CatalogKind> {};
INSTANTIATE_TEST_SUITE_P(Catalogs, Commits, testing::Values(CatalogKind::sqlite, CatalogKind::path));

TEST_P(Commits, OneThatLandedIsFoundWhateverTheReplySaid) {
  const ScratchTable scratch({}, GetParam());
  const std::vector<Send> replies = {
      [] { return catalog::CommitReply{catalog::CommitStatus::unknown, "timed out"}; },
      [] { return catalog::CommitReply{catalog::CommitStatus::conflict, "sent twice"}; },
      []() -> catalog::CommitReply { throw Error(ErrorKind::io, "refused"); },
      []() -> catalog::CommitReply { throw std::runtime_error("reset"); }};
  std::size_t commits = 0;
  for (const Send& reply : replies) {
    const Table table =
        with_commit_interceptor(scratch, [&](int, const Send& send) { return send(), reply(); });
    const auto result = ScratchTable::commit(table, {.added = {made_up_file(std::to_string(++commits))}});
    EXPECT_EQ(result.outcome, CommitOutcome::committed);
    EXPECT_EQ(scratch.now().metadata.snapshots.size(), commits);
    EXPECT_EQ(scratch.live().size(), commits);
  }
}

TEST_P(Commits, AnUnknownOutcomeDeletesNothingSoTheCommitMayStillLand) {
  const ScratchTable scratch({}, GetParam());
  const Table table = with_commit_interceptor(
      scratch, [](int, const Send&) { return catalog::CommitReply{catalog::CommitStatus::unknown, "503"}; });
  std::string data;
  {
    NewFiles files(table);
    data = files.data_location(".parquet");
    files.write(data, "rows");
    const CommitResult result = commit_snapshot(table, {.added = {made_up_file(data)}}, files, {});
    EXPECT_EQ(result.outcome, CommitOutcome::unknown);
    EXPECT_EQ(result.attempts, 1);
    EXPECT_TRUE(result.snapshot_id);
  }
  EXPECT_TRUE(table.store->stat(data));
  EXPECT_EQ(scratch.metadata_files_ending(".avro"), 2);
}

TEST_P(Commits, ARetryBuildsOnTheWinnerAndLeavesNoOrphans) {
  const ScratchTable scratch({.format_version = 3}, GetParam());
  std::optional<std::int64_t> winner;
  const Table table =
      raced(scratch, [&] { winner = scratch.append({made_up_file("other", 7)}).snapshot_id; });
  const CommitResult result = ScratchTable::commit(table, {.added = {made_up_file("ours", 5)}});
  ASSERT_EQ(result.outcome, CommitOutcome::committed);
  EXPECT_EQ(result.attempts, 2);
  const Snapshot& snapshot = *result.table.metadata.current_snapshot();
  EXPECT_EQ(snapshot.parent_id, winner);
  EXPECT_EQ(snapshot.sequence_number, 2);
  EXPECT_EQ(snapshot.first_row_id, 7);
  EXPECT_EQ(result.table.metadata.next_row_id, 12);
  EXPECT_EQ(scratch.live().at("ours").origin.sequence_number, 2);
  EXPECT_EQ(scratch.live().at("ours").file.first_row_id, 7);
  EXPECT_EQ(scratch.live().at("other").file.first_row_id, 0);
  EXPECT_EQ(scratch.metadata_files_ending(".avro"), 4);
  EXPECT_EQ(scratch.metadata_files_ending(".metadata.json"), 3);
}

TEST_P(Commits, ARetryDoesNotRestoreWhatTheWinnerRemovedFromTheSameManifest) {
  const ScratchTable scratch({}, GetParam());
  scratch.append({made_up_file("a"), made_up_file("b"), made_up_file("c")});
  const auto remove = [](const Table& table, const char* path) {
    return ScratchTable::commit(table, {.operation = Operation::remove, .removed = {made_up_file(path)}})
        .outcome;
  };
  EXPECT_EQ(remove(raced(scratch, [&] { remove(scratch.now(), "a"); }), "b"), CommitOutcome::committed);
  EXPECT_EQ(live_paths(scratch), Names{"c"});
  EXPECT_EQ(scratch.live().at("c").origin.sequence_number, 1);

  EXPECT_EQ(remove(raced(scratch, [&] { remove(scratch.now(), "c"); }), "c"), CommitOutcome::rejected);
  EXPECT_EQ(scratch.metadata_files_ending(".avro"), 2 * 4);
}

TEST_P(Commits, OfTwoOnOneBaseOnlyTheFirstIsAccepted) {
  const ScratchTable scratch({}, GetParam());
  const auto set = [&](const char* owner) {
    TableChange change{.base_location = scratch.first.metadata_location};
    change.updates.emplace_back(SetProperties{{{"owner", owner}}});
    return scratch.catalog->commit(scratch.first.name.id, change).status;
  };
  EXPECT_EQ(set("first"), catalog::CommitStatus::accepted);
  EXPECT_EQ(set("second"), catalog::CommitStatus::conflict);
  EXPECT_EQ(scratch.now().metadata.properties.at("owner"), "first");
}

TEST_P(Commits, ConcurrentWritersLoseNothing) {
  const ScratchTable scratch({}, GetParam());
  {
    std::vector<std::jthread> writers;
    for (int writer = 0; writer < 4; ++writer) {
      writers.emplace_back([&, writer] {
        for (int i = 0; i < 5; ++i)
          EXPECT_EQ(scratch.append({made_up_file(fmt::format("{}-{}", writer, i))}).outcome,
                    CommitOutcome::committed);
      });
    }
  }
  EXPECT_EQ(scratch.live().size(), 20U);
  EXPECT_EQ(scratch.now().metadata.last_sequence_number, 20);
}

TEST(CommitLoop, GivesUpAfterTheTablesNumberOfRetriesAndRemovesItsFiles) {
  const ScratchTable scratch({.properties = {{"commit.retry.num-retries", "2"}}});
  const Table table = with_commit_interceptor(scratch, [](int, const Send&) {
    return catalog::CommitReply{catalog::CommitStatus::conflict, "busy"};
  });
  const CommitResult result = ScratchTable::commit(table, {.added = {made_up_file("a")}});
  EXPECT_EQ(result.outcome, CommitOutcome::rejected);
  EXPECT_EQ(result.reason, "busy (3 attempts)");
  EXPECT_EQ(scratch.metadata_files_ending(".avro"), 0);
}

TEST(CommitLoop, RejectsATableThatWasReplacedOrUpgraded) {
  for (const Json& edit : {Json{{"table-uuid", "9c12d441-03fe-4693-9a96-a0705ddf69c1"}},
                           Json{{"format-version", 3}, {"next-row-id", 0}}}) {
    const ScratchTable scratch;
    Json metadata = scratch.json();
    metadata.update(edit);
    scratch.overwrite(metadata);
    EXPECT_EQ(ScratchTable::commit(scratch.first, {.added = {made_up_file("a")}}).outcome,
              CommitOutcome::rejected);
  }
}

TEST(CommitLoop, NeverWritesATimeBeforeOneInTheMetadata) {
  const ScratchTable scratch;
  const std::int64_t ahead_ms = current_time_ms() + day_ms;
  ScratchTable::commit(scratch.now(), {.added = {made_up_file("a")}}, {.clock = [&] { return ahead_ms; }});
  const TableMetadata metadata = scratch.append({made_up_file("b")}).table.metadata;
  EXPECT_GE(metadata.last_updated_ms, ahead_ms);
  EXPECT_GE(metadata.current_snapshot()->timestamp_ms, ahead_ms);
  EXPECT_TRUE(std::ranges::is_sorted(metadata.snapshot_log, {}, &SnapshotLogEntry::timestamp_ms));
  EXPECT_TRUE(std::ranges::is_sorted(metadata.metadata_log, {}, &MetadataLogEntry::timestamp_ms));
}

TEST(CommitLoop, KeepsKeysThatItDoesNotKnow) {
  const ScratchTable scratch;
  scratch.append({made_up_file("a")});
  const Names places = {"",
                        "/schemas/0",
                        "/schemas/0/fields/0",
                        "/partition-specs/0",
                        "/sort-orders/0",
                        "/snapshots/0",
                        "/refs/main",
                        "/snapshot-log/0",
                        "/metadata-log/0"};
  const Json note = {{"big", 18446744073709551615U}, {"list", {1.5, nullptr}}};
  Json metadata = scratch.json();
  for (const std::string& place : places) metadata[Json::json_pointer(place + "/x-note")] = note;
  scratch.overwrite(metadata);
  scratch.append({made_up_file("b")});
  const Json after = scratch.json();
  EXPECT_EQ(after.at("snapshots").size(), 2U);
  for (const std::string& place : places)
    EXPECT_EQ(after.at(Json::json_pointer(place + "/x-note")), note) << place;
}

TEST(CommitLoop, SaysNoSnapshotAsEachVersionsReadersExpect) {
  EXPECT_EQ(ScratchTable({.format_version = 1}).json().at("current-snapshot-id"), -1);
  EXPECT_EQ(ScratchTable({.format_version = 2}).json().at("current-snapshot-id"), -1);
  EXPECT_EQ(ScratchTable({.format_version = 3}).json().at("current-snapshot-id"), nullptr);
}

TEST(RowIds, AreGivenToOldFilesByTheFirstCommitAfterAnUpgradeAndThenKept) {
  const ScratchTable scratch;
  scratch.append({made_up_file("a", 3), made_up_file("b", 4)});
  Json metadata = scratch.json();
  metadata.update({{"format-version", 3}, {"next-row-id", 0}});
  scratch.overwrite(metadata);
  EXPECT_EQ(scratch.live().at("b").file.first_row_id, std::nullopt);

  EXPECT_EQ(scratch.append({made_up_file("c", 5)}).table.metadata.next_row_id, 12);
  const auto before = scratch.live();
  EXPECT_EQ(before.at("c").file.first_row_id, 0);
  EXPECT_EQ(before.at("a").file.first_row_id, 5);
  EXPECT_EQ(before.at("b").file.first_row_id, 8);

  ScratchTable::commit(scratch.now(), {.added = {made_up_file("d")}, .removed = {made_up_file("a")}});
  EXPECT_EQ(scratch.live().at("b").file.first_row_id, 8);
  EXPECT_EQ(scratch.live().at("d").file.first_row_id, 12);
}

TEST(Vectors, AreOnePerDataFileAndAreRemovedWithIt) {
  const ScratchTable scratch({.format_version = 3});
  scratch.append({made_up_file("a"), made_up_file("b")});
  EXPECT_TRUE(fails_with("takes only deletion vectors",
                         [&] { scratch.append({made_up_file("p", 1, FileContent::position_deletes)}); }));
  EXPECT_EQ(scratch.append({vector_for("a")}).outcome, CommitOutcome::committed);
  EXPECT_EQ(scratch.append({vector_for("a", 44)}).outcome, CommitOutcome::rejected);
  ScratchTable::commit(scratch.now(), {.operation = Operation::remove, .removed = {made_up_file("a")}});
  EXPECT_EQ(live_paths(scratch), Names{"b"});
}

TEST(Summaries, UseJavasKeysAndLeaveOutCountsOfZero) {
  const ScratchTable scratch;
  scratch.append({made_up_file("a", 10), made_up_file("b", 20)});
  PlacedFile keys = made_up_file("e", 3, FileContent::equality_deletes);
  keys.file.details.equality_ids = {1};
  const SnapshotChange change{
      .operation = Operation::overwrite,
      .added = {made_up_file("c", 5), made_up_file("p", 2, FileContent::position_deletes), keys},
      .removed = {made_up_file("a")}};
  Properties summary = ScratchTable::commit(scratch.now(), change).table.metadata.current_snapshot()->summary;
  EXPECT_EQ(summary.erase("engine-version"), 1U);
  const Properties expected = {{"operation", "overwrite"},
                               {"added-data-files", "1"},
                               {"deleted-data-files", "1"},
                               {"added-delete-files", "2"},
                               {"added-position-delete-files", "1"},
                               {"added-equality-delete-files", "1"},
                               {"added-records", "5"},
                               {"deleted-records", "10"},
                               {"added-files-size", "1000"},
                               {"removed-files-size", "1000"},
                               {"added-position-deletes", "2"},
                               {"added-equality-deletes", "3"},
                               {"changed-partition-count", "1"},
                               {"total-records", "25"},
                               {"total-files-size", "3000"},
                               {"total-data-files", "2"},
                               {"total-delete-files", "2"},
                               {"total-position-deletes", "2"},
                               {"total-equality-deletes", "3"},
                               {"manifests-created", "3"},
                               {"manifests-kept", "0"},
                               {"manifests-replaced", "1"},
                               {"engine-name", "icekeel"}};
  EXPECT_EQ(summary, expected);
}

TEST(Summaries, BuildNoTotalOnAParentThatLacksIt) {
  const ScratchTable scratch;
  scratch.append({made_up_file("a")});
  Json metadata = scratch.json();
  metadata["snapshots"][0]["summary"].erase("total-records");
  scratch.overwrite(metadata);
  const Properties summary = scratch.append({made_up_file("b")}).table.metadata.current_snapshot()->summary;
  EXPECT_FALSE(summary.contains("total-records"));
  EXPECT_EQ(summary.at("total-data-files"), "2");
}

}  // namespace
}  // namespace icekeel::table
