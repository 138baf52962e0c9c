#include "lab/spec.h"

#include <algorithm>
#include <limits>

#include "base/json/access.h"
#include "base/text.h"
#include "lab/create_json.h"

namespace icekeel::lab {
namespace {

constexpr int max_json_depth = 16;
constexpr std::int64_t max_merged_rows = 10'000'000;
constexpr std::int64_t max_damaged_files = 10'000;

Json parse_spec_json(std::string_view text) {
  if (std::ssize(text) > max_spec_bytes) fail_spec("it is larger than " + format_bytes(max_spec_bytes));
  auto parsed = parse_json(text, max_json_depth);
  if (parsed) return *std::move(parsed);
  if (parsed.error().is_too_deep) fail_spec(fmt::format("it is nested more than {} deep", max_json_depth));
  const std::string& message = parsed.error().message;
  fail_spec(fmt::format("it is not JSON:{}", message.substr(message.find(']') + 1)));
}

/// The source of the tokens up to a WHERE outside parentheses, or to the end.
std::string take_clause(SqlTokens& tokens, std::string_view what) {
  const std::size_t first = tokens.position();
  for (int depth = 0; !tokens.at_end() && !tokens.peek().is(";"); tokens.take()) {
    if (depth == 0 && tokens.peek().is("where")) break;
    depth += (tokens.peek().is("(") ? 1 : 0) - (tokens.peek().is(")") ? 1 : 0);
  }
  if (tokens.position() == first) tokens.fail(what);
  return tokens.source_between(first, tokens.position());
}

RowStatement parse_statement(std::string text) {
  constexpr std::string_view placeholder = "{table}";
  const auto at = text.find(placeholder);
  if (at == std::string::npos)
    fail_spec("it does not name {table}", "Write {table} where the table's name would be.");
  SqlTokens tokens(text.replace(at, placeholder.size(), "_table_"));
  RowStatement statement{.where = "true"};
  if (tokens.accept("update")) {
    tokens.expect("_table_");
    tokens.expect("set");
    statement.assignments = take_clause(tokens, "an assignment");
  } else {
    if (!tokens.accept("delete")) tokens.fail("DELETE or UPDATE");
    tokens.expect("from");
    tokens.expect("_table_");
  }
  if (tokens.accept("where")) statement.where = take_clause(tokens, "a condition");
  tokens.accept(";");
  tokens.expect_end();
  return statement;
}

CrudStep parse_crud(const SpecObject& op) {
  op.allow({"op", "table", "statements"});
  CrudStep step;
  op.each("statements",
          [&](const Json& text) { step.statements.push_back(parse_statement(scalar_text(text))); });
  return step;
}

IngestStep parse_ingest(const SpecObject& op, double scale) {
  op.allow({"op", "table", "rows", "commits", "rows_per_commit", "commit_interval"});
  if (op.find("commits") == nullptr && op.find("rows_per_commit") == nullptr) op.require("rows");
  return {parse_filling(op, scale)};
}

MergeStep parse_merge(const SpecObject& op, double scale) {
  op.allow({"op", "table", "key", "source_rows", "key_overlap", "deletes"});
  op.require("source_rows");
  MergeStep step{.source_rows = *scaled_rows(op, "source_rows", max_merged_rows, scale),
                 .key_overlap = op.number("key_overlap", 0, 1).value_or(MergeStep().key_overlap),
                 .has_equality_deletes = op.one_of("deletes", {"position", "equality"}) == 1};
  op.each("key", [&](const Json& column) { step.key.push_back(scalar_text(column)); });
  return step;
}

/// Only tables that the spec creates may be damaged, so existing tables are safe.
DamageStep parse_damage(const SpecObject& op, const catalog::TableId& table,
                        const std::vector<LabStep>& earlier) {
  op.allow({"op", "table", "kind", "count"});
  op.require("kind");
  const auto creates_it = [&](const LabStep& step) {
    return step.table == table && std::holds_alternative<CreateStep>(step.work);
  };
  if (std::ranges::none_of(earlier, creates_it)) {
    fail_spec(fmt::format("table: no earlier operation creates {}", to_string(table)),
              "Damage is done only to a table that the same spec has created.");
  }
  // In the order of DamageKind.
  const auto kind = op.one_of("kind", {"orphans", "missing_file", "truncated_file", "dangling_delete"});
  return {static_cast<DamageKind>(*kind), op.whole("count", 1, max_damaged_files).value_or(1)};
}

LabStep parse_step(const Json& json, const std::vector<LabStep>& earlier,
                   const edit::TableDefinition& defaults, const SpecOptions& options) {
  const std::vector<std::string> names = {"create_table", "ingest", "crud", "merge", "damage"};
  LabStep step{.label = fmt::format("operation {}", earlier.size() + 1)};
  step.op = with_context(step.label, [&] {
    SpecObject(json).require("op");
    return names[*SpecObject(json).one_of("op", names)];
  });
  step.label += fmt::format(" ({})", step.op);
  with_context(step.label, [&] {
    const SpecObject op(json);
    step.table = catalog::parse_table_id(op.read("table", scalar_text));
    if (step.table.ns.empty()) step.table.ns = split(options.default_namespace, '.');
    if (step.op == "create_table") step.work = parse_create_step(op, step.table, defaults, options.scale);
    if (step.op == "ingest") step.work = parse_ingest(op, options.scale);
    if (step.op == "crud") step.work = parse_crud(op);
    if (step.op == "merge") step.work = parse_merge(op, options.scale);
    if (step.op == "damage") step.work = parse_damage(op, step.table, earlier);
  });
  return step;
}

/// Within the years that every timestamp type can hold.
std::int64_t parse_now(const Json& json) {
  constexpr std::int64_t max_seconds = 9'000'000'000;
  const auto instant = parse_instant(scalar_text(json));
  if (!instant || std::abs(instant->epoch_seconds) > max_seconds)
    fail_spec("it must be an instant from the year 1700 to 2250", "Write it as 2026-01-31T12:00Z.");
  return instant->epoch_ms();
}

}  // namespace

LabSpec parse_lab_spec(std::string_view json, const SpecOptions& options) {
  const Json document = parse_spec_json(json);
  const SpecObject top(document);
  top.allow({"version", "description", "defaults", "operations", "seed", "now"});
  top.whole("version", 1, 1);
  LabSpec spec;
  spec.seed = top.whole("seed", 0, std::numeric_limits<std::int64_t>::max()).value_or(0);
  if (top.find("now") != nullptr) spec.now_ms = top.read("now", parse_now);
  edit::TableDefinition defaults;
  if (top.find("defaults") != nullptr) {
    top.read("defaults", [&](const Json& given) {
      SpecObject(given).allow({"format_version", "compression"});
      apply_table_defaults(SpecObject(given), defaults);
    });
  }
  for (const Json& op : top.list("operations"))
    spec.steps.push_back(parse_step(op, spec.steps, defaults, options));
  return spec;
}

}  // namespace icekeel::lab
