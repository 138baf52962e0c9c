#include "maintain/storage/removal/refusal.h"

#include "policy/retention.h"
#include "io/location.h"
#include "maintain/storage/reachability/metadata_files.h"
#include "table/ownership/ownership.h"

namespace icekeel {
namespace {

/// Another name in the catalog for the same files, as registering a table twice makes.
std::optional<std::string> find_twin(const Table& table) {
  const auto* catalog = dynamic_cast<const Catalog*>(table.operations.get());
  if (catalog == nullptr) return std::nullopt;
  for (const TableId& id : catalog->list_tables()) {
    if (id == table.name.id) continue;
    const std::string location = catalog->metadata_location(id);
    const Owner owner = owner_of_metadata(table, location);
    if (owner == Owner::this_table ||
        (owner != Owner::another_table && strip_folder(location, table.metadata.location)))
      return to_string(id);
  }
  return std::nullopt;
}

}  // namespace

std::string forbidden_by_properties(const TableMetadata& table) {
  std::vector<BadProperty> bad;
  return resolve_retention(table.properties, bad).forbidden;
}

std::optional<RemovalRefusal> find_removal_refusal(const Table& table, bool has_neighbour) {
  if (std::string reason = forbidden_by_properties(table.metadata); !reason.empty())
    return RemovalRefusal{std::move(reason), "`icekeel doctor` says more about the table."};
  if (const auto twin = has_neighbour ? find_twin(table) : std::nullopt) {
    return RemovalRefusal{fmt::format("{} names the same files, and may still need them", *twin),
                          "`icekeel drop` the name that is no longer needed."};
  }
  const std::vector<OtherOwner> others = examine_ownership(table).others;
  if (others.empty()) return std::nullopt;
  return RemovalRefusal{others.front().reason, ownership_advice(table, others.front())};
}

void check_may_remove(const Table& table, bool has_neighbour) {
  if (const auto refusal = find_removal_refusal(table, has_neighbour))
    throw Error(ErrorKind::unsupported, "nothing is deleted: " + refusal->reason, refusal->next_step);
}

}  // namespace icekeel
