#include "lab/crud.h"

#include "edit/rows/statement.h"

namespace icekeel::lab {

void check_crud(const CrudStep& step, const Schema& schema) {
  query::Expressions expressions;
  for (std::size_t i = 0; const RowStatement& statement : step.statements) {
    with_context(fmt::format("statements[{}]", i++), [&] {
      expressions.parse_filter(statement.where, schema);
      if (statement.assignments) edit::parse_assignments(*statement.assignments, schema, expressions);
    });
  }
}

void run_crud(LabTable& bench, const CrudStep& step) {
  for (std::size_t i = 0; const RowStatement& statement : step.statements) {
    edit::RowChangeResult change = with_context(fmt::format("statements[{}]", i++), [&] {
      return edit::PlannedStatement(bench.table, {statement.where, statement.assignments}, bench.resources)
          .commit();
    });
    if (!bench.record(std::move(change.commit))) return;
    bench.result.rows += change.rows_changed;
  }
}

}  // namespace icekeel::lab
