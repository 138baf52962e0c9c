#include "cli/flags/definition_flags.h"

#include <limits>

#include "cli/session.h"

namespace icekeel::cli {

void DefinitionFlags::declare(Flags& flags, const std::string& schema_help) {
  flags.text("--schema", "COLUMNS", schema, schema_help);
  flags.text("--partition-by", "TERMS", partition_by,
             "Columns, or transforms of them: years, months, days, hours, bucket or truncate");
  flags.text("--sort-by", "TERMS", sort_by, "The table's sort order, as in ORDER BY");
  flags.text("--identifier", "COLUMNS", identifier, "The columns that identify a row, for upserts");
  declare_settings(flags);
}

void DefinitionFlags::declare_settings(Flags& flags) {
  flags.count("--format-version", 1, format_version, "1, 2 or 3. Default: 2");
  flags.texts("--property", "KEY=VALUE", properties, "A table property; repeatable");
  flags.text("--location", "FOLDER", location, "The table's location. Default: in the catalog's warehouse");
}

bool DefinitionFlags::is_given() const {
  return !(schema + partition_by + sort_by + identifier + location).empty() || format_version ||
         !properties.empty();
}

edit::TableDefinition DefinitionFlags::definition() const {
  const auto read = [](std::string_view flag, const std::string& text, auto parse) {
    return text.empty() ? decltype(parse(text)){} : with_context(flag, [&] { return parse(text); });
  };
  return {.columns = read("--schema", schema, edit::parse_columns),
          .partitioning = read("--partition-by", partition_by, edit::parse_partition_terms),
          .sort_order = read("--sort-by", sort_by, edit::parse_sort_terms),
          .identifiers = read("--identifier", identifier, edit::parse_column_paths),
          .format_version = static_cast<int>(
              std::min<std::int64_t>(format_version.value_or(2), std::numeric_limits<int>::max())),
          .properties = parse_assignments(properties, "--property"),
          .location = location};
}

}  // namespace icekeel::cli
