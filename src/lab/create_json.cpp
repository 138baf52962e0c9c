#include "lab/create_json.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.h"
#include "format/table_properties.h"
#include "lab/generator_json.h"
#include "lab/inferred.h"
#include "rows/write/encode/parquet_schema.h"
#include "rows/write/encode/parquet_settings.h"

namespace icekeel::lab {
namespace {

constexpr std::int64_t max_rows = 1'000'000'000'000;
constexpr std::int64_t max_commits = 100'000;
constexpr std::int64_t max_files = 10'000;
constexpr std::int64_t max_backdating_ms = 10'000 * day_ms;
constexpr std::int64_t usual_partitions = 7;
constexpr double usual_trickle_rows = 300;

std::int64_t parse_interval(const Json& json) {
  const auto interval_ms = parse_age(scalar_text(json));
  if (!interval_ms)
    fail_spec(fmt::format("'{}' is not an age", scalar_text(json)), "Write it as 90s, 15m, 4h or 2d.");
  return *interval_ms;
}

Field parse_column(const SpecObject& column) {
  column.allow({"name", "type", "gen"});
  column.require("name");
  return column.read("type", [&](const Json& type) {
    SqlTokens tokens(scalar_text(type));
    Field field = edit::take_column_rest(tokens, *column.text("name"));
    tokens.expect_end();
    return field;
  });
}

edit::PartitionTerm parse_partition_term(const SpecObject& term, const std::vector<Field>& columns) {
  using enum TransformKind;
  term.allow({"column", "transform", "n"});
  term.require("column");
  constexpr std::array kinds = {identity, year, month, day, hour, bucket, truncate, year, month, day, hour};
  const auto chosen = term.one_of("transform", {"identity", "years", "months", "days", "hours", "bucket",
                                                "truncate", "year", "month", "day", "hour"});
  Transform transform{.kind = kinds.at(chosen.value_or(0))};
  if (transform.kind == bucket || transform.kind == truncate) {
    term.require("n");
    transform.parameter = static_cast<int>(*term.whole("n", 1, std::numeric_limits<int>::max()));
  }
  const std::string name = *term.text("column");
  return {transform,
          std::ranges::contains(columns, name, &Field::name) ? edit::ColumnPath{name} : split(name, '.')};
}

void read_definition(const SpecObject& op, edit::TableDefinition& definition) {
  op.each("schema",
          [&](const Json& column) { definition.columns.push_back(parse_column(SpecObject(column))); });
  if (const Json* terms = op.find("partition"); terms != nullptr && *terms != Json::array()) {
    op.each("partition", [&](const Json& term) {
      definition.partitioning.push_back(parse_partition_term(SpecObject(term), definition.columns));
    });
  }
  apply_table_defaults(op, definition);
  if (const auto megabytes = op.number("target_file_size_mb", 0.001, 1e6))
    definition.properties[table_property::target_file_bytes.key] =
        std::to_string(std::llround(*megabytes * mib));
  if (op.find("table_properties") == nullptr) return;
  op.read("table_properties", [&](const Json& properties) {
    const SpecObject object(properties);
    for (const auto& item : properties.items())
      definition.properties[item.key()] = object.read(item.key(), scalar_text);
  });
}

/// Rejects now what the writer would reject once the table exists.
void check_can_fill(const NewTable& table) {
  const TableMetadata metadata{
      .schemas = {table.schema}, .current_schema_id = table.schema.id, .properties = table.properties};
  try {
    rows::parquet_settings(metadata, FileContent::data);
    rows::target_file_bytes(metadata);
    rows::parquet_schema(table.schema, /*escapes_names=*/true);
  } catch (const Error& error) {
    fail_spec(error.what(), error.next_step());
  }
}

/// The generator of a column that must have a list of values.
Generator& listing_generator(CreateStep& step, const Schema& schema, const edit::ColumnPath& path) {
  const Column column = resolve_column(schema, path);
  if (column.path.size() == 1) {
    Generator& generator = step.generators[column.field - schema.fields.data()];
    if (!generator.values.empty()) return generator;
  }
  fail_spec(fmt::format("the column '{}' has no list of values", column.name()),
            "Give it a `gen` of the kind choice or skew_partition.");
}

void read_skew(const SpecObject& op, const Schema& schema, CreateStep& step) {
  if (op.find("skew") != nullptr) {
    op.read("skew", [&](const Json& json) {
      const SpecObject skew(json);
      skew.allow({"column", "distribution"});
      skew.one_of("distribution", {"zipf"});
      listing_generator(step, schema, {skew.read("column", scalar_text)}).kind =
          GeneratorKind::skew_partition;
    });
  }
  if (!op.flag("seed_every_partition") || step.filling.commits == 1) return;
  with_context("seed_every_partition", [&] {
    if (step.definition.partitioning.empty()) fail_spec("the table has no partitions");
    Generator& generator = listing_generator(step, schema, step.definition.partitioning.front().column);
    generator.lists_values_from = step.filling.rows;
    step.filling.rows += std::ssize(generator.values);
  });
}

void read_writers(const SpecObject& op, std::int64_t partitions, CreateStep& step) {
  const bool is_large = op.one_of("file_profile", {"large", "medium", "micro"}) == 0;
  const Json* files = op.find("files_per_partition");
  const bool is_by_threads =
      files != nullptr && (*files == "auto" || *files == "cores" || *files == "executor_cores");
  const auto per_partition =
      is_by_threads ? std::nullopt : std::optional(op.whole("files_per_partition", 1, max_files).value_or(1));
  const std::int64_t output_files = op.whole("output_files", 1, max_files).value_or(1);
  if (step.filling.commits > 1) return;
  step.filling.writers = is_large ? per_partition : output_files;
  if (is_large && step.definition.partitioning.empty()) step.filling.writer_groups = partitions;
}

}  // namespace

std::optional<std::int64_t> scaled_rows(const SpecObject& op, const std::string& key, std::int64_t most,
                                        double scale) {
  return op.whole(key, 0, most).transform([&](std::int64_t rows) {
    return std::min(most, to_whole(std::ceil(static_cast<double>(rows) * scale)));
  });
}

RowBatches parse_filling(const SpecObject& op, double scale) {
  RowBatches filling{.commits = op.whole("commits", 1, max_commits).value_or(1)};
  const auto bulk = scaled_rows(op, "rows", max_rows, scale);
  const auto trickle = scaled_rows(op, "rows_per_commit", max_rows, scale);
  const std::int64_t usual = to_whole(std::ceil(usual_trickle_rows * scale));
  if (filling.commits > 1) {
    filling.rows = trickle.value_or(usual);
  } else {
    filling.rows = bulk.value_or(trickle.value_or(op.find("commits") != nullptr ? usual : 0));
  }
  if (op.find("commit_interval") != nullptr) filling.interval_ms = op.read("commit_interval", parse_interval);
  if (op.find("stream") != nullptr) filling.stream = op.read("stream", scalar_text);
  if (filling.interval_ms > max_backdating_ms / filling.commits)
    fail_spec(
        fmt::format("commit_interval: the commits would span over {}", format_duration(max_backdating_ms)));
  return filling;
}

void apply_table_defaults(const SpecObject& object, edit::TableDefinition& definition) {
  if (const auto version = object.whole("format_version", 1, newest_format_version))
    definition.format_version = static_cast<int>(*version);
  if (const auto codec = object.text("compression")) {
    const bool is_none = with_context("compression", [&] { return rows::parse_parquet_codec(*codec); }) ==
                         rows::ParquetCodec::uncompressed;
    definition.properties[table_property::parquet_codec.key] = is_none ? "uncompressed" : lowercase(*codec);
  }
}

CreateStep parse_create_step(const SpecObject& op, const catalog::TableId& table,
                             edit::TableDefinition defaults, double scale) {
  op.allow({"op", "table", "schema", "partition", "format_version", "compression", "target_file_size_mb",
            "table_properties", "rows", "commits", "rows_per_commit", "commit_interval", "stream",
            "seed_every_partition", "skew", "file_profile", "distinct_partitions", "files_per_partition",
            "output_files"});
  CreateStep step{.definition = std::move(defaults), .filling = parse_filling(op, scale)};
  read_definition(op, step.definition);
  // To Spark it is a property like any other.
  if (auto version = step.definition.properties.extract(table_property::format_version.key)) {
    with_context("table_properties", [&] {
      apply_table_defaults(SpecObject({{"format_version", version.mapped()}}), step.definition);
    });
  }
  const NewTable planned = edit::define_table(table, step.definition);
  check_can_fill(planned);

  const std::int64_t partitions = op.whole("distinct_partitions", 1, max_files).value_or(usual_partitions);
  op.each("schema", [&](const Json& json) {
    const SpecObject column(json);
    const Type& type = planned.schema.fields[step.generators.size()].type;
    const auto parse = [&](const Json& gen) { return parse_generator(gen, type, partitions); };
    step.generators.push_back(column.find("gen") != nullptr ? column.read("gen", parse) : Generator());
    step.generators.back().narrow_field_ids = narrow_field_ids(planned.spec);
  });
  read_skew(op, planned.schema, step);
  read_writers(op, partitions, step);
  for (std::size_t i = 0; i < step.generators.size() && step.filling.rows > 0; ++i) {
    with_context(fmt::format("schema[{}]: gen", i),
                 [&] { check_generator(step.generators[i], planned.schema.fields[i], step.filling.rows); });
  }
  return step;
}

}  // namespace icekeel::lab
