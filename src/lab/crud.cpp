#include "lab/crud.h"

#include "edit/rows/statement.h"

namespace icekeel {

void check_crud(const CrudStep& step, const Schema& schema) {
  Expressions expressions;
  for (std::size_t i = 0; const RowStatement& statement : step.statements) {
    with_context(fmt::format("statements[{}]", i++), [&] {
      expressions.parse_filter(statement.where, schema);
      if (statement.assignments) parse_assignments(*statement.assignments, schema, expressions);
    });
  }
}

void run_crud(LabTable& bench, const CrudStep& step) {
  for (std::size_t i = 0; const RowStatement& statement : step.statements) {
    RowChangeResult change = with_context(fmt::format("statements[{}]", i++), [&] {
      return PlannedStatement(bench.table, {statement.where, statement.assignments}, bench.resources)
          .commit();
    });
    if (!bench.record(std::move(change.commit))) return;
    bench.result.rows += change.rows_changed;
  }
}

}  // namespace icekeel
