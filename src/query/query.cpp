#include "query/query.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <set>

#include "base/calendar.h"
#include "base/text.h"
#include "format/filter/parser.h"
#include "format/sql_tokens.h"
#include "query/metadata_views.h"
#include "query/table_source.h"
#include "rows/values.h"

namespace icekeel::query {
namespace {

/// `Database` is what stops a query from writing. This check only gives a better message than a syntax error.
void check_is_one_query(std::string_view text) {
  constexpr std::array<std::string_view, 14> writers = {"insert", "update", "delete",   "merge",   "create",
                                                        "drop",   "alter",  "truncate", "install", "load",
                                                        "copy",   "attach", "set",      "call"};
  SqlTokens tokens(text);
  if (tokens.accept("explain")) tokens.accept("analyze");
  if (std::ranges::any_of(writers, [&](std::string_view word) { return tokens.peek().is(word); })) {
    throw Error(ErrorKind::usage,
                fmt::format("`sql` only reads, so it does not run {}", uppercase(tokens.peek().text)),
                "See `icekeel delete`, `update`, `create` and `alter`; --out writes a result to a file.");
  }
  if (tokens.peek().is("show")) {
    throw Error(ErrorKind::usage, "`sql` does not run SHOW",
                "`icekeel ls` lists the tables, and DESCRIBE lists the columns of one.");
  }
  const bool is_empty = tokens.at_end() || tokens.peek().is(";");
  while (!tokens.at_end() && !tokens.accept(";")) tokens.take();
  if (is_empty || !tokens.at_end())
    throw Error(ErrorKind::usage, "`sql` takes exactly one query", "See `icekeel sql --help`.");
}

Predicate filter_for(const TableReference& reference, Schema schema) {
  if (reference.where.empty()) return {};
  std::erase_if(schema.fields, [&](const Field& field) {
    return std::ranges::contains(reference.shared_columns, lowercase(field.name), lowercase);
  });
  const std::string alias = reference.alias.empty() ? implicit_alias(reference) : reference.alias;
  return implied_filter(reference.where, schema, {alias, reference.is_alone});
}

RowSource view_source(const QueryTables::Found& found, const table::ViewRequest& request) {
  const std::vector<Field> columns = metadata_view_columns(found.view, request, found.is_athena);
  const auto start = [=, name = found.view](const std::vector<std::size_t>& indexes) {
    std::vector<Field> used;
    for (const std::size_t index : indexes) used.push_back(columns.at(index));
    const auto batches = std::make_shared<std::vector<rows::Batch>>(
        with_context(request.table.name.text, [&] { return read_metadata_view(name, request, used); }));
    const BatchCursor cursor = [batches, next = std::make_shared<std::atomic<std::size_t>>(0)] {
      const std::size_t index = (*next)++;
      return index < batches->size() ? std::optional(std::move((*batches)[index])) : std::nullopt;
    };
    return SourcePass{.open_cursor = [cursor] { return BatchCursor(cursor); }};
  };
  return {.columns = columns, .start = start};
}

/// A result may have two columns of one name, which JSON and Parquet cannot; a table may have two that differ
/// only in case, which DuckDB cannot.
void make_names_distinct(std::vector<Field>& columns) {
  std::set<std::string> given;
  for (const Field& column : columns) given.insert(lowercase(column.name));
  std::set<std::string> seen;
  for (Field& column : columns) {
    if (seen.insert(lowercase(column.name)).second) continue;
    const std::string name = column.name;
    for (int number = 1; !given.insert(lowercase(column.name)).second; ++number)
      column.name = fmt::format("{}_{}", name, number);
  }
}

}  // namespace

Query::Query(std::string_view text, const catalog::Access& access, Resources resources,
             const DatabaseSettings& settings)
    : resources_(std::move(resources)), tables_(access), engine_(settings) {
  check_is_one_query(text);
  const std::vector<TableReference> references = find_references(text);
  // Every scan may be open at once, with its deletes.
  resources_.memory_bytes /= std::max<std::int64_t>(std::ssize(references), 1);
  std::vector<std::string> replacements;
  for (const TableReference& reference : references) {
    RowSource source = source_for(reference);
    make_names_distinct(source.columns);
    replacements.push_back(engine_.set_source(std::ssize(replacements), std::move(source)));
  }
  result_ = engine_.query(replace_references(text, references, replacements));
  make_names_distinct(result_.columns);
}

RowSource Query::source_for(const TableReference& reference) {
  const QueryTables::Found found = tables_.find(reference);
  const table::Table& table = *found.table;
  return with_context(table.name.text, [&] {
    const table::TableVersion version = table::version_at(table.metadata, ref_of(reference.travel));
    if (found.view.empty())
      return table_source(table, version, filter_for(reference, *version.schema), resources_);
    const bool has_own_schema = version.schema != &table.metadata.current_schema();
    return view_source(found,
                       {table, version.snapshot, has_own_schema, resources_.workers, resources_.events});
  });
}

std::string Query::ref_of(const std::optional<TimeTravel>& travel) {
  if (!travel) return {};
  if (travel->kind == TimeTravel::Kind::version) return travel->value;
  const QueryResult result =
      engine_.query(fmt::format("SELECT epoch_ms(CAST({} AS TIMESTAMPTZ))", travel->value));
  const Value instant = rows::value_at(*result.next().value().columns.at(0), 0);
  if (is_null(instant)) throw Error(ErrorKind::usage, fmt::format("{} is not an instant", travel->value));
  return format_instant(std::get<std::int64_t>(instant));
}

}  // namespace icekeel::query
