#pragma once

// A real table of two columns, with real rows.

#include <gtest/gtest.h>

#include "edit/rows/statement.h"
#include "lab/upsert.h"
#include "rows/values.h"
#include "rows/write/data_writer.h"
#include "support/scratch_table.h"

namespace icekeel {

/// `part` by `id`.
using Rows = std::map<std::int64_t, std::int64_t>;

class RowTable {
 public:
  explicit RowTable(int version, Properties properties = {})
      : scratch_(define(version, std::move(properties))) {}

  Table now() const { return scratch_.now(); }
  const Resources& resources() const { return resources_; }

  static Batch batch_of(const Rows& rows) {
    std::vector<Value> ids;
    std::vector<Value> parts;
    for (const auto& [id, part] : rows) {
      ids.emplace_back(id);
      parts.emplace_back(part);
    }
    const Type type{.kind = TypeKind::int64};
    return {{array_of(type, ids), array_of(type, parts)}, std::ssize(rows)};
  }

  void append(const Rows& rows) const {
    const Table table = now();
    NewFiles files(table);
    DataWriter writer(table, files, table.metadata.current_schema());
    writer.write(batch_of(rows));
    commit_snapshot(table, {.added = writer.finish()}, files, {});
  }

  RowChangeResult run(const Statement& statement) const {
    const Table table = now();
    return PlannedStatement(table, statement, resources_).commit();
  }

  /// Plans `ours`, lets `theirs` get in first, and then commits.
  CommitOutcome race(const Statement& ours, const std::function<void()>& theirs) const {
    const Table table = now();
    PlannedStatement planned(table, ours, resources_);
    theirs();
    return planned.commit().commit.outcome;
  }

  Rows rows() const {
    const Table table = now();
    const Schema& schema = table.metadata.current_schema();
    Rows rows;
    const auto consume = [&](const Batch& batch, const std::string&) {
      for (std::int64_t row = 0; row < batch.rows; ++row) {
        const auto cell = [&](int column) {
          return std::get<std::int64_t>(value_at(*batch.columns[column], row));
        };
        EXPECT_TRUE(rows.emplace(cell(0), cell(1)).second) << "id " << cell(0) << " is there twice";
      }
    };
    scan_table(table, table.metadata.current_snapshot(), {schema, schema.fields}, {}, resources_,
               {.consume = consume});
    return rows;
  }

  std::vector<std::int64_t> ids_in_order() const {
    const Table table = now();
    const Schema& schema = table.metadata.current_schema();
    std::vector<std::int64_t> ids;
    const auto consume = [&](const Batch& batch, const std::string&) {
      for (std::int64_t row = 0; row < batch.rows; ++row)
        ids.push_back(std::get<std::int64_t>(value_at(*batch.columns[0], row)));
    };
    scan_table(table, table.metadata.current_snapshot(), {schema, schema.fields}, {}, resources_,
               {.consume = consume});
    return ids;
  }

  const ScratchTable& scratch() const { return scratch_; }

 private:
  static TableDefinition define(int version, Properties properties) {
    TableDefinition definition{.columns = parse_columns("id bigint, part bigint")};
    definition.partitioning = parse_partition_terms("part");
    definition.format_version = version;
    definition.properties = std::move(properties);
    return definition;
  }

  ScratchTable scratch_;
  Workers workers_{2};
  Resources resources_{workers_};
};

}  // namespace icekeel
