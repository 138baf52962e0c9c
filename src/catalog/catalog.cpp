#include "catalog/catalog.h"

#include <algorithm>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "catalog/hive_table.h"
#include "catalog/table_folder.h"
#include "format/json/metadata_json.h"

namespace icekeel::catalog {

std::string to_string(const TableId& id) {
  return id.ns.empty() ? id.name : join(id.ns, ".") + "." + id.name;
}

TableId parse_table_id(std::string_view text) {
  const auto dot = text.rfind('.');
  if (dot == std::string_view::npos) return {.name = std::string(text)};
  return {split(text.substr(0, dot), '.'), std::string(text.substr(dot + 1))};
}

MetadataFile read_metadata_file(const io::Store& store, std::string location) {
  MetadataFile file{.location = std::move(location)};
  in_file("metadata file", file.location, [&] {
    const std::string bytes = store.read(file.location, limits::file_bytes);
    file.size_bytes = std::ssize(bytes);
    file.metadata = parse_table_metadata(bytes);
  });
  return file;
}

void throw_no_such_table(const Catalog& catalog, std::string_view table) {
  std::vector<std::string> names;
  for (const TableId& id : catalog.list_tables()) names.push_back(to_string(id));
  const std::string suggestion = did_you_mean(table, names);
  throw Error(ErrorKind::not_found, fmt::format("catalog '{}' has no table '{}'", catalog.name(), table),
              suggestion.empty() ? "`icekeel ls` lists its tables." : suggestion);
}

HiveTable Catalog::hive_table(const TableId& /*id*/) const {
  throw Error(ErrorKind::usage, fmt::format("catalog '{}' holds no Hive tables", name()),
              "Name Glue or a Hive Metastore with --from-catalog. `icekeel load --in-place` adds a folder of "
              "Parquet files.");
}

void throw_name_taken(const Catalog& catalog, const TableId& id) {
  throw Error(ErrorKind::invalid,
              fmt::format("'{}' already exists in catalog '{}'", to_string(id), catalog.name()),
              "Choose another name, or drop or rename that table first.");
}

void check_new_name(const TableId& id) {
  const std::string text = to_string(id);
  const bool has_empty_part = id.name.empty() || std::ranges::contains(id.ns, "");
  if (id.ns.empty() || has_empty_part || text.contains('/') || is_glob(text) || printable(text) != text ||
      is_metadata_name(text)) {
    throw Error(ErrorKind::usage, fmt::format("'{}' cannot be the name of a table", text),
                "Give a namespace and a name, such as db.events, with no slash and no wildcard. To say where "
                "the catalog is, pass --catalog.");
  }
}

}  // namespace icekeel::catalog
