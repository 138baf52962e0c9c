#include "verify/changes/changelog.h"

#include <utility>

#include "base/cancellation.h"
#include "format/metadata_columns.h"
#include "input/names.h"
#include "rows/values.h"

namespace icekeel::verify {

std::vector<Field> columns_of_changelog(const Schema& schema) {
  std::vector<Field> columns = schema.fields;
  for (const Field& column : changelog_columns()) {
    if (input::find_named(schema.fields, column.name)) {
      throw Error(ErrorKind::unsupported, fmt::format("the table has its own column '{}'", column.name),
                  "Rename it with `icekeel alter`, or use `icekeel diff --rows`.");
    }
    columns.push_back(column);
  }
  return columns;
}

void read_changelog(const table::Table& table, const ChangeRange& range, const ChangelogOptions& options,
                    const Resources& resources, const std::function<void(const rows::Batch&)>& consume) {
  const std::vector<Field> added = changelog_columns();
  const auto label = [&](rows::Batch batch, rows::RowChange change, const rows::FileRows& file) {
    constexpr std::array names = {"DELETE", "INSERT", "UPDATE_BEFORE", "UPDATE_AFTER"};
    const Snapshot& commit = *range.commits[file.commit];
    const std::array<Value, 4> values = {std::string(names.at(std::to_underlying(change))),
                                         static_cast<std::int64_t>(file.commit), commit.id,
                                         commit.sequence_number};
    batch.columns.pop_back();
    for (std::size_t i = 0; i < values.size(); ++i)
      batch.columns.push_back(rows::repeated(added[i].type, values[i], batch.rows));
    return batch;
  };
  Resources quiet = resources;
  quiet.events.progress = Events().progress;
  rows::RowSides waiting;
  const auto flush = [&] {
    rows::RowDiff(table, std::exchange(waiting, {}), options.schema, {options.keys}, quiet)
        .read(label, consume);
  };
  for (std::size_t i = 0; i < range.commits.size(); ++i) {
    check_cancelled();
    const Snapshot& commit = *range.commits[i];
    rows::RowSides sides =
        rows::find_commit_rows(table, table.metadata.find_snapshot(commit.parent_id), commit, quiet);
    // Appends wait for each other, so that small ones are read on every thread.
    const bool is_alone = !options.is_net && (!sides[0].empty() || waiting[1].size() > 1000);
    if (is_alone) flush();
    for (std::size_t side = 0; side < 2; ++side) {
      for (rows::FileRows& file : sides[side]) waiting[side].emplace_back(std::move(file)).commit = i;
    }
    if (is_alone) flush();
    resources.events.progress("commits", i + 1, range.commits.size());
  }
  flush();
}

}  // namespace icekeel::verify
