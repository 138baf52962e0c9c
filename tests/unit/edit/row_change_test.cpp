#include <gtest/gtest.h>

#include <random>

#include "support/row_table.h"

namespace icekeel::edit {
namespace {

class RowChangeRace : public testing::TestWithParam<std::tuple<int, WriteMode>> {
 protected:
  RowChangeRace() { table.append({{1, 0}, {2, 0}, {3, 0}, {4, 1}}); }

  static Statement deleting(std::string where, WriteMode mode = std::get<1>(GetParam())) {
    return {.where = std::move(where), .options = {.mode = mode}};
  }

  RowTable table{std::get<0>(GetParam())};
};

TEST_P(RowChangeRace, CommitsPastChangesToOtherFiles) {
  const auto theirs = [&] {
    table.append({{0, 0}, {9, 0}});  // Its bounds allow a match, but its rows have none.
    table.run(deleting("id = 4"));
  };
  EXPECT_EQ(table.race(deleting("id = 1"), theirs), table::CommitOutcome::committed);
  EXPECT_EQ(table.rows(), (Rows{{0, 0}, {2, 0}, {3, 0}, {9, 0}}));
}

TEST_P(RowChangeRace, IsRejectedIfItsFileWasRewritten) {
  EXPECT_EQ(table.race(deleting("id = 1"), [&] { table.run(deleting("id = 2", WriteMode::copy_on_write)); }),
            table::CommitOutcome::rejected);
  EXPECT_EQ(table.rows(), (Rows{{1, 0}, {3, 0}, {4, 1}}));
}

TEST_P(RowChangeRace, DoesNotBringBackARowThatWasDeletedConcurrently) {
  Statement update = deleting("id <= 2");
  update.set = "part = 7";
  EXPECT_EQ(table.race(update, [&] { table.run(deleting("id = 2", WriteMode::merge_on_read)); }),
            table::CommitOutcome::rejected);
  EXPECT_EQ(table.rows(), (Rows{{1, 0}, {3, 0}, {4, 1}}));
}

TEST_P(RowChangeRace, DoesNotEscapeAnEqualityDelete) {
  const auto theirs = [&] {
    lab::upsert_like_flink(table.now(), {"id"}, RowTable::batch_of({{2, 5}}), table.resources());
  };
  EXPECT_EQ(table.race(deleting("id = 1"), theirs), table::CommitOutcome::rejected);
  EXPECT_EQ(table.rows(), (Rows{{1, 0}, {2, 5}, {3, 0}, {4, 1}}));
}

TEST_P(RowChangeRace, NewMatchingRowsConflictOnlyUnderSerializableIsolation) {
  EXPECT_EQ(table.race(deleting("id >= 3"), [&] { table.append({{8, 2}}); }), table::CommitOutcome::rejected);
  const RowTable relaxed(std::get<0>(GetParam()), {{"write.delete.isolation-level", "snapshot"}});
  relaxed.append({{1, 0}, {3, 0}});
  EXPECT_EQ(relaxed.race(deleting("id >= 3"), [&] { relaxed.append({{8, 2}}); }),
            table::CommitOutcome::committed);
  EXPECT_EQ(relaxed.rows(), (Rows{{1, 0}, {8, 2}}));
}

TEST_P(RowChangeRace, IsRejectedAfterARollback) {
  const std::int64_t first = *table.now().metadata.current_snapshot_id;
  table.run(deleting("id = 4"));
  const auto roll_back = [&] {
    const table::Proposer back = [&](const table::Table&, std::int64_t) {
      return table::Proposal{{SetSnapshotRef{"main", {first}}}};
    };
    table::commit_updates(table.now(), back, {});
  };
  EXPECT_EQ(table.race(deleting("id IN (1, 4)"), roll_back), table::CommitOutcome::rejected);
  EXPECT_EQ(table.rows().size(), 4);
}

INSTANTIATE_TEST_SUITE_P(EveryKind, RowChangeRace,
                         testing::Combine(testing::Values(2, 3), testing::Values(WriteMode::copy_on_write,
                                                                                 WriteMode::merge_on_read)));

TEST(RowChange, IsRejectedIfTheTableWasUpgradedConcurrently) {
  const RowTable table(2);
  table.append({{1, 0}, {2, 0}});
  const auto upgrade = [&] {
    Json metadata = table.scratch().json();
    metadata.update({{"format-version", 3}, {"next-row-id", 0}});
    table.scratch().overwrite(metadata);
  };
  EXPECT_EQ(table.race({.where = "id = 1", .options = {.mode = WriteMode::merge_on_read}}, upgrade),
            table::CommitOutcome::rejected);
}

TEST(Upsert, RefusesTwoNewRowsWithOneKey) {
  const RowTable table(2);
  EXPECT_THROW(
      lab::upsert_like_flink(table.now(), {"part"}, RowTable::batch_of({{1, 0}, {2, 0}}), table.resources()),
      Error);
}

TEST(Upsert, LeavesOneRowOfAKeyThatTheTableHasSeveralTimes) {
  const RowTable table(3);
  table.append({{1, 0}, {2, 0}, {3, 0}, {4, 1}});
  lab::upsert_by_merge(table.now(), {"part"}, RowTable::batch_of({{9, 0}}), table.resources());
  EXPECT_EQ(table.rows(), (Rows{{4, 1}, {9, 0}}));
  EXPECT_EQ(table.now().metadata.current_snapshot()->summary_count("total-records"), 2);
}

TEST(RowChange, AnyMixOfChangesAgreesWithAMap) {
  for (const int version : {1, 2, 3}) {
    std::mt19937_64 random(version);
    const auto below = [&](std::uint64_t end) { return static_cast<std::int64_t>(random() % end); };
    const RowTable table(version);
    Rows model;
    for (int step = 0; step < 40; ++step) {
      const RowChangeOptions options{.mode = version > 1 && below(3) > 0 ? WriteMode::merge_on_read
                                                                         : WriteMode::copy_on_write};
      const std::int64_t low = below(40);
      const std::string where = fmt::format("id BETWEEN {} AND {}", low, low + 4);
      if (const std::int64_t kind = below(4); kind == 0) {
        const auto erased =
            std::erase_if(model, [&](const auto& row) { return row.first >= low && row.first <= low + 4; });
        EXPECT_EQ(table.run({where, {}, options}).rows_changed, erased);
      } else if (kind == 1) {
        for (auto row = model.lower_bound(low); row != model.upper_bound(low + 4); ++row) row->second = 3;
        table.run({where, "part = 3", options});
      } else {
        Rows rows;
        while (rows.size() < 10) rows[below(40)] = below(3);
        const std::int64_t before = std::ssize(model);
        for (const auto& [id, part] : rows) model[id] = part;
        const rows::Batch batch = RowTable::batch_of(rows);
        const RowChangeResult result =
            version > 1 && kind == 3
                ? lab::upsert_like_flink(table.now(), {"id"}, batch, table.resources())
                : lab::upsert_by_merge(table.now(), {"id"}, batch, table.resources(), options.mode);
        EXPECT_EQ(result.rows_inserted, std::ssize(model) - before);
      }
      ASSERT_EQ(table.rows(), model) << "version " << version << ", step " << step;
    }
  }
}

}  // namespace
}  // namespace icekeel::edit
