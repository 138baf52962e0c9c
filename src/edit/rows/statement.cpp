#include "edit/rows/statement.h"

#include "base/error.h"

namespace icekeel::edit {
namespace {

std::vector<Assignment> assignments_of(const table::Table& table, const Statement& statement,
                                       query::Expressions& expressions) {
  if (!statement.set) return {};
  return with_context(
      "SET", [&] { return parse_assignments(*statement.set, table.metadata.current_schema(), expressions); });
}

RowSearch search_of(const table::Table& table, const Statement& statement, query::Expressions& expressions) {
  const auto parse = [&] {
    return expressions.parse_filter(statement.where, table.metadata.current_schema());
  };
  return {.filter = with_context("WHERE", parse),
          .evaluate_sql = expressions.evaluator(),
          .includes_deleted = statement.erases};
}

}  // namespace

PlannedStatement::PlannedStatement(const table::Table& table, const Statement& statement,
                                   const Resources& resources)
    : rules_(row_change_rules(
          table, statement.set ? "update" : "delete",
          {statement.options.branch, statement.erases ? WriteMode::copy_on_write : statement.options.mode})),
      assignments_(assignments_of(table, statement, expressions_)),
      targets_(table, statement.options.branch, search_of(table, statement, expressions_), resources),
      erases_(statement.erases) {}

RowChangeResult PlannedStatement::commit() {
  const table::Table& table = targets_.table();
  RowUpdater update;
  if (!assignments_.empty()) {
    update = [&](const rows::Batch& rows) {
      return assign(assignments_, table.metadata.current_schema(), rows, expressions_);
    };
  }
  table::NewFiles files(table);
  table::SnapshotChange change = write_row_change(targets_, rules_, update, files);
  change.forgets_bounds = erases_;
  return commit_row_change(targets_, std::move(change), files, targets_.resources());
}

}  // namespace icekeel::edit
