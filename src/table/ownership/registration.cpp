#include "table/ownership/registration.h"

#include "base/cancellation.h"
#include "catalog/table_folder.h"
#include "io/location.h"
#include "table/ownership/claims.h"
#include "table/ownership/forks.h"

namespace icekeel::table {
namespace {

Table in_catalog(const std::shared_ptr<const catalog::Catalog>& catalog, const catalog::TableId& id,
                 catalog::MetadataFile file) {
  auto store = file.store ? file.store : catalog->store();
  return at_version({.name = {.catalog = catalog->name(), .id = id, .text = to_string(id)},
                     .store = std::move(store),
                     .operations = catalog},
                    std::move(file));
}

std::optional<Table> load_if_possible(const std::shared_ptr<const catalog::Catalog>& catalog,
                                      const catalog::TableId& id, const Events& events) {
  try {
    return in_catalog(catalog, id, catalog->load_table(id));
  } catch (const Error& error) {
    events.trace(error.what());
    return std::nullopt;
  }
}

bool surely_lacks(const catalog::Catalog& catalog, const catalog::TableId& id) {
  try {
    return !catalog.has_table(id);
  } catch (const Error&) {
    return false;
  }
}

bool has_folder(const Table& table) {
  return table.store->stat(table.metadata.location).has_value();
}

/// A claim belongs to the whole catalog, so it stays while another table name there uses the same files.
void withdraw_last_claim(const catalog::Catalog& catalog, const Table& table) {
  for (const catalog::TableId& id : catalog.list_tables()) {
    if (io::strip_folder(catalog.metadata_location(id), io::parent_of(table.metadata_location))) return;
  }
  withdraw_claim(table);
}

/// The versions that the replaced table leaves behind would look like another catalog's fork.
void dismiss_abandoned(const Table& table, const Table& replaced) {
  const auto from = catalog::any_version(io::base_name(table.metadata_location));
  std::vector<std::string> signs;
  const auto add = [&](const std::string& location) {
    if (catalog::any_version(io::base_name(location)) > from) signs.push_back(version_sign(location));
  };
  add(replaced.metadata_location);
  for (const MetadataLogEntry& entry : replaced.metadata.metadata_log) add(entry.file);
  if (signs.size() > 1) dismiss_signs(table, signs);
}

}  // namespace

bool register_with_claim(const std::shared_ptr<const catalog::Catalog>& catalog,
                         const Registration& registration, const Events& events) {
  const auto& [id, location, replaced, is_copy] = registration;
  const std::optional<Table> before = replaced ? load_if_possible(catalog, id, events) : std::nullopt;
  const bool is_same_table = replaced && io::strip_folder(*replaced, io::parent_of(location));
  const bool had_catalog = !is_copy && !catalog::path_version(io::base_name(location));
  std::vector<std::string> written;
  try {
    // Write the claim first, so that a kill cannot leave a second catalog that the first cannot see.
    const Table table = in_catalog(catalog, id, catalog::read_metadata_file(*catalog->store(), location));
    if (!is_same_table && has_folder(table)) written = leave_claim(table, had_catalog);
  } catch (const Error& error) {
    events.trace(error.what());  // A REST catalog vends credentials only for a table that it has.
  }
  try {
    catalog->register_table(id, location, replaced);
  } catch (const Error& error) {
    // After a failure of the network, the table may be registered all the same.
    if (error.kind() != ErrorKind::io || surely_lacks(*catalog, id)) catalog->store()->remove_all(written);
    throw;
  }
  const Uncancellable until_it_is_claimed;
  try {
    const Table table = in_catalog(catalog, id, catalog->load_table(id));
    if (before) is_same_table ? dismiss_abandoned(table, *before) : withdraw_last_claim(*catalog, *before);
    if (is_same_table || !has_folder(table)) return false;
    leave_claim(table, had_catalog);
    return !read_claims(table).others.empty();
  } catch (const Error& error) {
    events.warn(
        fmt::format("no claim was left, so another catalog's cleanup cannot see this one: {}", error.what()));
    return false;
  }
}

std::string drop_with_claim(const std::shared_ptr<const catalog::Catalog>& catalog,
                            const catalog::TableId& id, const Events& events) {
  const std::optional<Table> table = load_if_possible(catalog, id, events);
  std::string location = catalog->drop_table(id);
  try {
    if (table && has_folder(*table)) withdraw_last_claim(*catalog, *table);
  } catch (const Error& error) {
    events.trace(fmt::format("the claim stays, which can only keep extra files: {}", error.what()));
  }
  return location;
}

}  // namespace icekeel::table
