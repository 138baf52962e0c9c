#include "table/replica_mark.h"

#include "base/hash.h"
#include "base/json/json.h"
#include "base/text.h"
#include "format/table_properties.h"

namespace icekeel::table {

Properties shared_properties(Properties properties) {
  for (const TextProperty* property : catalog::folder_properties) properties.erase(property->key);
  std::erase_if(properties, [](const auto& property) {
    return property.first.starts_with(table_property::replica_prefix);
  });
  return properties;
}

std::string state_of(const TableMetadata& table) {
  std::string state =
      fmt::format("{} {} {} {} {}", table.format_version, table.current_schema_id, table.default_spec_id,
                  table.default_sort_order_id, to_text(shared_properties(table.properties)));
  for (const auto& [name, ref] : table.refs) state += fmt::format(" {}={}", name, ref.snapshot_id);
  return to_hex(hash128(state));
}

bool is_replica(const TableMetadata& table) {
  return table.properties.contains(table_property::replica_source.key) &&
         table_property::replica_state.find(table.properties) == state_of(table);
}

}  // namespace icekeel::table
