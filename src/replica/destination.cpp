#include "replica/destination.h"

#include "base/text.h"
#include "catalog/places.h"
#include "catalog/table_folder.h"
#include "io/location.h"

namespace icekeel::replica {
namespace {

ReplicaTarget target_in_folder(const std::string& folder, const catalog::Access& access) {
  ReplicaTarget target{.location = catalog::recorded_location(folder, {}),
                       .store = catalog::typed_location_store(access, folder)};
  if (catalog::is_table_folder(*target.store, folder)) {
    target.table = table::load_table({.name = {.text = folder}}, access);
    if (target.table->operations)
      target.table->operations->check_can_commit(target.table->metadata_location, target.table->metadata);
  }
  return target;
}

bool can_register(const catalog::Catalog& catalog) {
  try {
    catalog.check_can(catalog::NameChange::register_table);
    return true;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::unsupported || catalog.is_remote()) throw;
    return false;
  }
}

}  // namespace

ReplicaTarget find_target(const ReplicaDestination& wanted, const table::Table& source,
                          catalog::Access access) {
  access.remaps.clear();
  // The source's properties would send the replica to the source's catalog.
  if (!wanted.catalog.empty())
    std::tie(access.catalog, access.properties) = std::pair(wanted.catalog, Properties());
  for (const auto& [key, value] : wanted.properties) access.properties[key] = value;
  if (wanted.catalog.empty() && wanted.name.empty()) return target_in_folder(wanted.location, access);

  const catalog::TableId id = wanted.name.empty() ? source.name.id : catalog::parse_table_id(wanted.name);
  catalog::check_new_name(id);
  if (const auto database = catalog::missing_catalog_database(access); database && access.is_dry_run) {
    const std::string_view warehouse =
        find_property(access.properties, "warehouse").value_or(io::parent_of(*database));
    const std::string usual = io::child_of(io::child_of(warehouse, join(id.ns, "/")), id.name);
    return {.id = id,
            .location = catalog::recorded_location(wanted.location.empty() ? usual : wanted.location, {}),
            .store = catalog::recorded_files_store(access)};
  }
  ReplicaTarget target{.catalog = catalog::open_or_create_catalog(access), .id = id};
  target.store = target.catalog->store();
  if (target.catalog->has_table(id)) {
    target.table = table::load_table({{target.catalog->name(), id, to_string(id)}, target.catalog}, access);
    std::tie(target.location, target.store) = std::tie(target.table->metadata.location, target.table->store);
    if (!wanted.location.empty() &&
        target.store->resolve(wanted.location) != target.store->resolve(target.location))
      throw Error(ErrorKind::usage,
                  fmt::format("--location: {} is already at {}", to_string(id), target.location),
                  "Leave out --location.");
  } else {
    target.location = place_replica(target, wanted.location, source.metadata);
  }
  if (!can_register(*target.catalog)) target.catalog = nullptr;
  return target;
}

}  // namespace icekeel::replica
