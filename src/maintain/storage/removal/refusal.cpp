#include "maintain/storage/removal/refusal.h"

#include "io/location.h"
#include "maintain/storage/reachability/metadata_files.h"
#include "policy/retention.h"
#include "table/ownership/ownership.h"

namespace icekeel::maintain {
namespace {

/// Finds another name in the catalog for the same files, as when a table is registered twice.
std::optional<std::string> find_second_name(const table::Table& table) {
  const auto* catalog = dynamic_cast<const catalog::Catalog*>(table.operations.get());
  if (catalog == nullptr) return std::nullopt;
  for (const catalog::TableId& id : catalog->list_tables()) {
    if (id == table.name.id) continue;
    const std::string location = catalog->metadata_location(id);
    const Owner owner = owner_of_metadata(table, location);
    if (owner == Owner::this_table ||
        (owner != Owner::another_table && io::strip_folder(location, table.metadata.location)))
      return to_string(id);
  }
  return std::nullopt;
}

}  // namespace

std::string forbidden_by_properties(const TableMetadata& table) {
  std::vector<policy::BadProperty> bad;
  return policy::resolve_retention(table.properties, bad).forbidden;
}

std::optional<RemovalRefusal> find_removal_refusal(const table::Table& table, bool has_neighbour) {
  if (std::string reason = forbidden_by_properties(table.metadata); !reason.empty())
    return RemovalRefusal{std::move(reason), "`icekeel doctor` says more about the table."};
  if (const auto twin = has_neighbour ? find_second_name(table) : std::nullopt) {
    return RemovalRefusal{fmt::format("{} names the same files, and may still need them", *twin),
                          "`icekeel drop` the name that is no longer needed."};
  }
  const std::vector<table::OtherOwner> others = table::examine_ownership(table).others;
  if (others.empty()) return std::nullopt;
  return RemovalRefusal{others.front().reason, table::ownership_advice(table, others.front())};
}

void check_may_remove(const table::Table& table, bool has_neighbour) {
  if (const auto refusal = find_removal_refusal(table, has_neighbour))
    throw Error(ErrorKind::unsupported, "nothing is deleted: " + refusal->reason, refusal->next_step);
}

}  // namespace icekeel::maintain
