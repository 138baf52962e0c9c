// The input is SQL that a user typed to create or alter a table, or a value in it.

#include <cstdlib>

#include "edit/alter/alter.h"
#include "edit/alter/name_mapping.h"
#include "edit/create.h"
#include "format/json/metadata_json.h"
#include "format/json/metadata_writer.h"
#include "format/values/value_text.h"
#include "fuzz/fuzz.h"

namespace icekeel {
namespace {

std::string first_metadata(const edit::TableDefinition& definition) {
  NewTable table = edit::define_table({{"db"}, "t"}, definition);
  table.uuid = "9c12d441-03fe-4693-9a96-a0705ddf69c1";
  table.location = "memory://t";
  return write_first_metadata(table);
}

void fuzz_tokens(std::string_view input) {
  const SqlTokens tokens(input);
  std::size_t end = 0;
  for (const Token& token : tokens.all()) {
    if (token.begin < end || token.end < token.begin || token.end > input.size()) std::abort();
    end = token.end;
  }
}

void fuzz_values(std::string_view input) {
  for (const char* name : {"boolean", "int", "long", "float", "double", "decimal(38, 10)", "date", "time",
                           "timestamp", "timestamptz_ns", "string", "uuid", "fixed[2]", "binary"}) {
    const Type type = parse_primitive_type(name);
    const auto value = parse_value(type, input);
    if (value && !if_in_range(type, *value)) std::abort();
    if (value) to_string(type, *value);
  }
  for (const int scale : {-38, 0, 38}) parse_scaled(input, scale);
}

struct Subject {
  explicit Subject(int version)
      : file(first_metadata(
            {.columns =
                 edit::parse_columns("id int not null, ts timestamp, d date, s struct<x: float, y: int>, "
                                     "m map<int, array<struct<z: int>>>"),
             .partitioning = edit::parse_partition_terms("days(ts), s.y"),
             .format_version = version,
             .properties = {{"schema.name-mapping.default", R"([{"field-id": 1, "names": ["id"]}])"},
                            {"write.metadata.metrics.column.s.x", "full"}}})),
        table(parse_table_metadata(file)) {}

  std::string file;
  TableMetadata table;
};

void fuzz_alterations(const std::vector<edit::Alteration>& alterations, bool is_old) {
  static const Subject oldest(1);
  static const Subject newest(3);
  const auto& [file, table] = is_old ? oldest : newest;
  TableChange change;
  change.updates = edit::plan_alterations(table, alterations).updates;
  if (!change.updates.empty()) parse_table_metadata(write_next_metadata(file, table, "v1", change));
}

}  // namespace

void fuzz(std::string_view input) {
  fuzz_values(input);
  try_reading([&] { edit::check_name_mapping(input); });
  fuzz_tokens(input);
  try_reading([&] { to_string(edit::parse_type(input)); });
  try_reading([&] {
    parse_table_metadata(first_metadata({.columns = edit::parse_columns(input), .format_version = 3}));
  });
  for (const edit::AlterationSyntax& syntax : edit::alteration_syntaxes())
    try_reading([&] { fuzz_alterations(syntax.parse(input), input.size() % 2 == 0); });
}

}  // namespace icekeel
