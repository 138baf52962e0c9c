#include "query/expressions.h"

#include <arrow/array/array_primitive.h>
#include <arrow/array/concatenate.h>

#include <numeric>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "format/filter/parser.h"
#include "format/metadata_columns.h"
#include "format/sql_tokens.h"
#include "query/duckdb/conversions.h"
#include "query/duckdb/database.h"
#include "rows/arrow_status.h"
#include "rows/values.h"

namespace icekeel::query {
namespace {

const Field row_number{.name = "icekeel row", .type = {.kind = TypeKind::int32}};

/// Wraps `sql` in brackets, after checking that it cannot close them.
std::string enclosed(std::string_view sql) {
  const SqlTokens tokens(sql);
  for (int depth = 0; const Token& token : tokens.all()) {
    depth += token.is("(") ? 1 : token.is(")") ? -1 : 0;
    if (depth < 0 || token.is(";"))
      throw Error(ErrorKind::usage, fmt::format("'{}' is not one expression", sql));
  }
  return fmt::format("({}\n)", sql);  // The line end closes any comment.
}

std::string cast_to(const Type& type, std::string_view sql) {
  return fmt::format("CAST({} AS {})", enclosed(sql), duckdb_type_name(type));
}

/// DuckDB ignores case, and rejects two columns with the same name. Columns that the SQL does not use are
/// included for DuckDB's suggestions.
std::vector<Field> distinct_columns(std::string_view sql, const Schema& schema) {
  const std::vector<Field> named = columns_named_in(sql, schema);
  std::set<std::string> names;
  std::vector<Field> columns;
  for (const Field& field : schema.fields) {
    if (names.insert(lowercase(field.name)).second) {
      columns.push_back(field);
    } else if (std::ranges::contains(named, field.id, &Field::id)) {
      throw Error(
          ErrorKind::usage, fmt::format("two columns are called '{}' but for their case", field.name),
          "DuckDB cannot tell them apart. Compare the column directly with a constant, or rename one.");
    }
  }
  return columns;
}

}  // namespace

/// Parsing and planning cost far more than evaluating the rows of a small file.
struct Expressions::Prepared {
  std::shared_ptr<rows::Batch> rows = std::make_shared<rows::Batch>();
  std::function<QueryResult()> run;
};

Expressions::Expressions() = default;
Expressions::~Expressions() = default;

std::string Expressions::register_rows(std::vector<Field> columns, std::shared_ptr<const rows::Batch> rows) {
  if (!engine_) engine_ = std::make_unique<Database>(DatabaseSettings{});
  columns.push_back(row_number);
  const auto start = [rows = std::move(rows)](const std::vector<std::size_t>& indexes) {
    std::optional<rows::Batch> wanted = rows::Batch{.rows = rows->rows};
    for (const std::size_t index : indexes) {
      wanted->columns.push_back(index < rows->columns.size()
                                    ? rows->columns[index]
                                    : std::make_shared<arrow::Int32Array>(
                                          rows->rows, arrow::Buffer::FromVector(rows::every_row(*rows))));
    }
    return SourcePass{.open_cursor = [wanted] {
      return [left = wanted]() mutable { return std::exchange(left, std::nullopt); };
    }};
  };
  // DuckDB may bind a prepared query again, so no two share a number.
  return engine_->set_source(std::ssize(prepared_), {std::move(columns), std::nullopt, start});
}

Expressions::Prepared& Expressions::prepared(const Expression& expression) {
  const std::string value = cast_to(expression.type, expression.sql);
  std::string key = value;
  for (const Field& column : expression.columns)
    key += fmt::format("\n{} {}", quote_name(column.name), to_string(column.type));
  if (const auto found = prepared_.find(key); found != prepared_.end()) return *found->second;
  auto made = std::make_unique<Prepared>();
  const std::string source = register_rows(expression.columns, made->rows);
  made->run =
      engine_->prepare(fmt::format("SELECT {}, {} FROM {}", value, quote_name(row_number.name), source),
                       {expression.type, row_number.type});
  return *prepared_.emplace(std::move(key), std::move(made)).first->second;
}

Predicate Expressions::parse_filter(std::string_view text, const Schema& schema) {
  const Schema whole = with_metadata_columns(schema);
  Predicate filter = icekeel::parse_filter(text, whole);
  for_each_test(filter, [&](const Predicate& term) {
    if (term.test != Test::opaque || lowercase(term.sql) == "null") return;
    // DuckDB would take the 2 of "id = 1 OR 2" for true.
    const Type type = parse(term.sql, whole, {.kind = TypeKind::boolean}).own_type;
    if (type.kind == TypeKind::boolean) return;
    throw Error(ErrorKind::usage,
                fmt::format("{} is not a condition: its type is {}", term.sql, to_string(type)),
                "Compare it with something. For one of several values, write: id IN (1, 2).");
  });
  return filter;
}

Expression Expressions::parse(std::string_view text, const Schema& schema, const Type& type) {
  const MutexLock lock(mutex_);
  const std::vector<Field> columns = distinct_columns(text, schema);
  rows::Batch none;
  for (const Field& field : columns) none.columns.push_back(rows::repeated(field.type, {}, 0));
  const std::string source = register_rows(columns, std::make_shared<const rows::Batch>(std::move(none)));
  // In a WHERE clause, DuckDB rejects aggregates and anything else that looks beyond the current row.
  const QueryResult result = engine_->query(
      fmt::format("SELECT {} FROM {} WHERE {} IS NULL", enclosed(text), source, cast_to(type, text)));
  return {std::string(text), columns_named_in(text, schema), type, result.columns.at(0).type};
}

rows::ArrayPtr Expressions::evaluate(const Expression& expression, const rows::Batch& rows) {
  if (rows.rows == 0) return rows::repeated(expression.type, {}, 0);
  const MutexLock lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
  try {
    const Prepared& query = prepared(expression);
    *query.rows = rows;
    const QueryResult result = query.run();
    // A subquery or a long IN list runs as a join, which may change the order of the rows.
    std::vector<rows::ArrayPtr> pieces;
    std::vector<std::int32_t> places(rows.rows);
    std::int32_t count = 0;
    while (const auto batch = result.next()) {
      pieces.push_back(batch->columns[0]);
      const auto& numbers = static_cast<const arrow::Int32Array&>(*batch->columns[1]);
      for (std::int64_t row = 0; row < batch->rows; ++row) places.at(numbers.Value(row)) = count++;
    }
    if (count != rows.rows) fail_invalid("'{}' gave {} values for {} rows", expression.sql, count, rows.rows);
    const rows::ArrayPtr values = rows::checked(arrow::Concatenate(pieces));
    return std::ranges::is_sorted(places) ? values : rows::take(values, places);
  } catch (Error& error) {
    error.add_context(fmt::format("in '{}'", expression.sql));
    if (error.next_step().empty())
      error.set_next_step("Make it work for every row: TRY_CAST gives null for an error.");
    failure_ = std::current_exception();
    throw;
  }
}

rows::SqlEvaluator Expressions::evaluator() {
  return [this](const Predicate& term, const rows::Batch& columns) {
    return evaluate({term.sql, term.sql_columns, {.kind = TypeKind::boolean}}, columns);
  };
}

}  // namespace icekeel::query
