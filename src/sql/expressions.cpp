#include "sql/expressions.h"

#include <arrow/array/array_primitive.h>
#include <arrow/array/concatenate.h>

#include <numeric>

#include "base/error.h"
#include "format/filter/parser.h"
#include "format/metadata_columns.h"
#include "format/sql_tokens.h"
#include "rows/arrow_status.h"
#include "rows/values.h"
#include "sql/conversions.h"
#include "sql/engine.h"

namespace icekeel {
namespace {

const Field row_number{.name = "icekeel row", .type = {.kind = TypeKind::int32}};

/// Respells what Spark has its own way to say: backticks, and X'00ff'.
std::string in_duckdb_dialect(std::string_view sql) {
  const SqlTokens tokens(sql);
  std::string respelled;
  std::size_t copied = 0;
  int depth = 0;
  for (std::size_t i = 0; i < tokens.all().size(); ++i) {
    const Token& token = tokens.all()[i];
    depth += token.is("(") ? 1 : token.is(")") ? -1 : 0;
    if (depth < 0 || token.is(";"))
      throw Error(ErrorKind::usage, fmt::format("'{}' is not one expression", sql));
    const Token& next = tokens.peek(i + 1);
    const bool is_hex = token.is("x") && next.kind == TokenKind::string && next.begin == token.end;
    if (!is_hex && token.kind != TokenKind::quoted_name) continue;
    respelled += sql.substr(copied, token.begin - copied);
    respelled += is_hex ? fmt::format("unhex({})", sql.substr(next.begin, next.end - next.begin))
                        : quote_name(token.text);
    copied = is_hex ? next.end : token.end;
  }
  // The line end closes any comment.
  return fmt::format("({}{}\n)", respelled, sql.substr(copied));
}

std::string cast_to(const Type& type, std::string_view sql) {
  return fmt::format("CAST({} AS {})", in_duckdb_dialect(sql), duckdb_type_name(type));
}

}  // namespace

Expressions::Expressions() = default;
Expressions::~Expressions() = default;

std::string Expressions::lend(std::vector<Field> columns, Batch rows) {
  if (!engine_) engine_ = std::make_unique<Engine>(EngineSettings{});
  std::vector<std::int32_t> numbers(rows.rows);
  std::ranges::iota(numbers, 0);
  columns.push_back(row_number);
  rows.columns.push_back(
      std::make_shared<arrow::Int32Array>(rows.rows, arrow::Buffer::FromVector(std::move(numbers))));
  const auto start = [rows](const std::vector<std::size_t>& indexes) {
    std::optional<Batch> wanted = Batch{.rows = rows.rows};
    for (const std::size_t index : indexes) wanted->columns.push_back(rows.columns[index]);
    return SourcePass{.open_cursor = [wanted] {
      return [left = wanted]() mutable { return std::exchange(left, std::nullopt); };
    }};
  };
  return engine_->set_source(0, {std::move(columns), rows.rows, start});
}

void Expressions::check_binds(const std::string& sql, const Schema& schema) {
  const std::scoped_lock lock(mutex_);
  Batch none;
  for (const Field& field : schema.fields) none.columns.push_back(repeated(field.type, {}, 0));
  const std::string source = lend(schema.fields, none);
  // In a WHERE clause, DuckDB refuses whatever looks beyond its own row.
  engine_->query(fmt::format("SELECT 1 FROM {} WHERE {} IS NULL", source, sql));
}

Predicate Expressions::parse_filter(std::string_view text, const Schema& schema) {
  const Schema whole = with_metadata_columns(schema);
  Predicate filter = icekeel::parse_filter(text, whole);
  for_each_test(filter, [&](const Predicate& term) {
    if (term.test == Test::opaque) check_binds(cast_to({.kind = TypeKind::boolean}, term.sql), whole);
  });
  return filter;
}

Expression Expressions::parse(std::string_view text, const Schema& schema, const Type& type) {
  check_binds(cast_to(type, text), schema);
  return {std::string(text), columns_named_in(text, schema), type};
}

ArrayPtr Expressions::evaluate(const Expression& expression, const Batch& rows) {
  if (rows.rows == 0) return repeated(expression.type, {}, 0);
  const std::scoped_lock lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
  try {
    const std::string source = lend(expression.columns, rows);
    const QueryResult result =
        engine_->query(fmt::format("SELECT {}, {} FROM {}", cast_to(expression.type, expression.sql),
                                   quote_name(row_number.name), source),
                       {expression.type, row_number.type});
    // A subquery or a long IN list runs as a join, which may change the order of the rows.
    std::vector<ArrayPtr> pieces;
    std::vector<std::int32_t> places(rows.rows);
    std::int32_t count = 0;
    while (const auto batch = result.next()) {
      pieces.push_back(batch->columns[0]);
      const auto& numbers = static_cast<const arrow::Int32Array&>(*batch->columns[1]);
      for (std::int64_t row = 0; row < batch->rows; ++row) places.at(numbers.Value(row)) = count++;
    }
    if (count != rows.rows) fail_invalid("'{}' gave {} values for {} rows", expression.sql, count, rows.rows);
    const ArrayPtr values = checked(arrow::Concatenate(pieces));
    return std::ranges::is_sorted(places) ? values : take(values, places);
  } catch (Error& error) {
    error.add_context(fmt::format("in '{}'", expression.sql));
    failure_ = std::current_exception();
    throw;
  }
}

SqlEvaluator Expressions::evaluator() {
  return [this](const Predicate& term, const Batch& columns) {
    return evaluate({term.sql, term.sql_columns, {.kind = TypeKind::boolean}}, columns);
  };
}

}  // namespace icekeel
