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

void run_crud(LabTable& lab_table, const CrudStep& step) {
  for (std::size_t i = 0; const RowStatement& statement : step.statements) {
    edit::RowChangeResult change = with_context(fmt::format("statements[{}]", i++), [&] {
      return edit::PlannedStatement(lab_table.table, {statement.where, statement.assignments},
                                    lab_table.resources)
          .commit();
    });
    if (!lab_table.record(std::move(change.commit))) return;
    lab_table.result.rows += change.rows_changed;
  }
}

}  // namespace icekeel::lab
