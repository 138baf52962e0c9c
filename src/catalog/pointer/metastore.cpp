#include "catalog/pointer/metastore.h"

#include "base/parallel.h"
#include "base/text.h"
#include "catalog/places.h"
#include "catalog/storage.h"
#include "io/location.h"

namespace icekeel::catalog {

CatalogEntry metastore_entry(TableId id, std::string_view table_type, const Properties& parameters) {
  const auto parameter = [&](std::string_view key) { return find_property(parameters, key).value_or(""); };
  const std::string marker = lowercase(parameter(marker_parameter));
  if (marker == "iceberg") return {std::move(id), std::string(parameter(pointer_parameter))};
  const std::string provider = lowercase(parameter("spark.sql.sources.provider"));
  return {.id = std::move(id),
          .foreign_kind = table_type.ends_with("VIEW")               ? "view"
                          : marker == "delta" || provider == "delta" ? "Delta Lake table"
                          : marker == "hudi" || provider == "hudi"   ? "Hudi table"
                                                                     : std::string(hive_kind)};
}

CatalogContents list_databases(const std::vector<std::string>& databases,
                               const std::function<CatalogContents(const std::string&)>& list_one) {
  // This is low because every engine shares the metastore's threads, or the account's request quota.
  constexpr int databases_at_once = 8;
  CatalogContents contents;
  Workers(databases_at_once)
      .map_in_order(
          databases.size(), [&](std::size_t i) { return list_one(databases[i]); },
          [&](std::size_t, const CatalogContents& part) {
            contents.entries.append_range(part.entries);
            contents.denied_namespaces.append_range(part.denied_namespaces);
          });
  return contents;
}

bool is_metastore_name(const TableId& id) {
  return id.ns.size() == 1 && !id.ns.front().empty() && !id.name.empty() &&
         lowercase(to_string(id)) == to_string(id);
}

void check_metastore_name(const TableId& id, std::string_view service) {
  if (is_metastore_name(id)) return;
  throw Error(ErrorKind::usage,
              fmt::format("'{}' cannot be the name of a table in {}", to_string(id), service),
              "Give one database and one name, in lower case, such as db.events.");
}

std::string database_location(const TableId& id, const std::string& own, const std::string& warehouse) {
  if (!own.empty()) return recorded_location(own, {});
  return warehouse.empty() ? "" : io::child_of(warehouse, folder_name(id.ns.front()) + ".db");
}

std::string hive_type(const Type& type, std::string_view zoned_timestamp) {
  std::vector<std::string> members;
  for (const Field& field : type.fields) {
    members.push_back((type.kind == TypeKind::structure ? field.name + ":" : "") +
                      hive_type(field.type, zoned_timestamp));
  }
  switch (type.kind) {
    case TypeKind::unknown: return "void";
    case TypeKind::boolean: return "boolean";
    case TypeKind::int32: return "int";
    case TypeKind::int64: return "bigint";
    case TypeKind::float32: return "float";
    case TypeKind::float64: return "double";
    case TypeKind::decimal: return fmt::format("decimal({},{})", type.precision, type.scale);
    case TypeKind::date: return "date";
    case TypeKind::timestamp:
    case TypeKind::timestamp_ns: return "timestamp";
    case TypeKind::timestamptz:
    case TypeKind::timestamptz_ns: return std::string(zoned_timestamp);
    case TypeKind::time:
    case TypeKind::string:
    case TypeKind::uuid: return "string";
    case TypeKind::variant: return "struct<metadata:binary,value:binary>";
    case TypeKind::structure: return fmt::format("struct<{}>", join(members, ","));
    case TypeKind::list: return fmt::format("array<{}>", join(members, ","));
    case TypeKind::map: return fmt::format("map<{}>", join(members, ","));
    case TypeKind::fixed:
    case TypeKind::binary:
    case TypeKind::geometry:
    case TypeKind::geography: break;
  }
  return "binary";
}

std::string metastore_comment(std::string_view text) {
  constexpr int longest = 255;
  std::string comment;
  // Java counts in UTF-16, where a code point of four bytes takes two units.
  for (int units = 0; !text.empty();) {
    const CodePoint next = first_code_point(text);
    units += next.length == 4 ? 2 : 1;
    if (units > longest) break;
    comment += next.value && !is_control(*next.value) ? text.substr(0, next.length) : " ";
    text.remove_prefix(next.length);
  }
  return comment;
}

std::shared_ptr<Catalog> open_metastore_catalog(std::unique_ptr<const Pointers> pointers, std::string name,
                                                Properties properties, const Access& access) {
  std::string warehouse(find_property(properties, "warehouse").value_or(""));
  return open_pointer_catalog(std::move(pointers), {.name = std::move(name),
                                                    .warehouse = std::move(warehouse),
                                                    .storage = storage_of(access, std::move(properties)),
                                                    .is_dry_run = access.is_dry_run});
}

}  // namespace icekeel::catalog
