#pragma once

// A real table of two columns, with real rows.

#include <gtest/gtest.h>

#include "edit/rows/statement.h"
#include "lab/upsert.h"
#include "rows/values.h"
#include "rows/write/data_writer.h"
#include "support/scratch_table.h"

namespace icekeel {

/// Maps each row's `id` to its `part`.
using Rows = std::map<std::int64_t, std::int64_t>;

/// A scratch table with the columns `id` and `part`, partitioned by `part`, with helpers to write and read
/// rows.
class RowTable {
 public:
  explicit RowTable(int version, Properties properties = {})
      : scratch_(define(version, std::move(properties))) {}

  table::Table now() const { return scratch_.now(); }
  const Resources& resources() const { return resources_; }

  static rows::Batch batch_of(const Rows& rows) {
    std::vector<Value> ids;
    std::vector<Value> parts;
    for (const auto& [id, part] : rows) {
      ids.emplace_back(id);
      parts.emplace_back(part);
    }
    const Type type{.kind = TypeKind::int64};
    return {{rows::array_of(type, ids), rows::array_of(type, parts)}, std::ssize(rows)};
  }

  void append(const Rows& rows) const {
    const table::Table table = now();
    table::NewFiles files(table);
    rows::DataWriter writer(table, files, table.metadata.current_schema());
    writer.write(batch_of(rows));
    table::commit_snapshot(table, {.added = writer.finish()}, files, {});
  }

  edit::RowChangeResult run(const edit::Statement& statement) const {
    const table::Table table = now();
    return edit::PlannedStatement(table, statement, resources_).commit();
  }

  /// Plans `ours`, runs `theirs` first, and then commits.
  table::CommitOutcome race(const edit::Statement& ours, const std::function<void()>& theirs) const {
    const table::Table table = now();
    edit::PlannedStatement planned(table, ours, resources_);
    theirs();
    return planned.commit().commit.outcome;
  }

  Rows rows() const {
    const table::Table table = now();
    const Schema& schema = table.metadata.current_schema();
    Rows rows;
    const auto consume = [&](const rows::Batch& batch, const std::string&) {
      for (std::int64_t row = 0; row < batch.rows; ++row) {
        const auto cell = [&](int column) {
          return std::get<std::int64_t>(rows::value_at(*batch.columns[column], row));
        };
        EXPECT_TRUE(rows.emplace(cell(0), cell(1)).second) << "id " << cell(0) << " is there twice";
      }
    };
    rows::scan_table(table, table.metadata.current_snapshot(), {schema, schema.fields}, {}, resources_,
                     {.consume = consume});
    return rows;
  }

  std::vector<std::int64_t> ids_in_order() const {
    const table::Table table = now();
    const Schema& schema = table.metadata.current_schema();
    std::vector<std::int64_t> ids;
    const auto consume = [&](const rows::Batch& batch, const std::string&) {
      for (std::int64_t row = 0; row < batch.rows; ++row)
        ids.push_back(std::get<std::int64_t>(rows::value_at(*batch.columns[0], row)));
    };
    rows::scan_table(table, table.metadata.current_snapshot(), {schema, schema.fields}, {}, resources_,
                     {.consume = consume});
    return ids;
  }

  const ScratchTable& scratch() const { return scratch_; }

 private:
  static edit::TableDefinition define(int version, Properties properties) {
    edit::TableDefinition definition{.columns = edit::parse_columns("id bigint, part bigint")};
    definition.partitioning = edit::parse_partition_terms("part");
    definition.format_version = version;
    definition.properties = std::move(properties);
    return definition;
  }

  ScratchTable scratch_;
  Workers workers_{2};
  Resources resources_{workers_};
};

}  // namespace icekeel
