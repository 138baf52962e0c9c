#include "replica/target.h"

#include <algorithm>

#include "base/hash.h"
#include "catalog/table_folder.h"
#include "io/location.h"
#include "table/replica_mark.h"

namespace icekeel::replica {
namespace {

/// Returns nothing if listing is denied, as it often is for parent folders.
std::vector<io::ObjectInfo> list_if_allowed(const io::Store& store, std::string_view folder) {
  try {
    return store.list(folder);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::denied && store.is_remote(folder)) throw;
    return {};
  }
}

bool holds_a_table(const io::Store& store, std::string_view folder) {
  return std::ranges::any_of(list_if_allowed(store, io::child_of(folder, "metadata")),
                             catalog::is_metadata_name, &io::ObjectInfo::name);
}

/// Whether `folder` is a bucket or a folder, and not what is left of a scheme or a root.
bool is_below_root(std::string_view folder) {
  return folder.size() > 1 && !folder.ends_with('/') && !folder.ends_with(':');
}

}  // namespace

std::string identity_of(const TableMetadata& source) {
  return source.uuid.value_or(source.location);
}

std::string claim_of(const ReplicaTarget& target, const TableMetadata& source) {
  const std::string owner = fmt::format("{}\n{}", identity_of(source), to_string(target.id));
  return io::child_of(target.location, "_icekeel/replica-of-" + to_hex(hash128(owner)));
}

bool is_claimed(const ReplicaTarget& target, const TableMetadata& source) {
  return in_file("folder", target.location,
                 [&] { return target.store->stat(claim_of(target, source)).has_value(); });
}

std::string place_replica(ReplicaTarget target, const std::string& wanted, const TableMetadata& source) {
  const std::string usual = target.location =
      target.catalog->choose_table_location(target.id, wanted, catalog::EmptyFolder::waived);
  if (usual.empty())
    throw Error(ErrorKind::usage,
                "--location is required, since this catalog does not say where a table would go");
  if (is_claimed(target, source)) return target.location;
  std::string fresh =
      target.catalog->choose_table_location(target.id, wanted, catalog::EmptyFolder::required);
  if (fresh == usual) return fresh;
  // The default folder is in use, so each run would otherwise choose a new folder beside it.
  for (const io::ObjectInfo& sibling : list_if_allowed(*target.store, io::parent_of(usual))) {
    target.location = io::child_of(io::parent_of(usual), sibling.name);
    if (sibling.is_folder && target.location.starts_with(usual + "-") && is_claimed(target, source))
      return target.location;
  }
  return fresh;
}

void check_apart_from_source(const ReplicaTarget& target, const table::Table& source) {
  const std::string own = target.store->resolve(target.location);
  std::vector<std::string> folders = catalog::configured_folders(source.metadata);
  folders.push_back(source.metadata.location);
  for (const std::string& folder : folders) {
    const std::string real = source.store->resolve(folder);
    if (!io::strip_folder(real, own) && !io::strip_folder(own, real)) continue;
    throw Error(
        ErrorKind::usage,
        fmt::format("the replica's folder, {}, and the source's, {}, overlap", target.location, folder),
        "Give the replica a folder of its own, with --location.");
  }
}

void check_folder_is_vacant(const ReplicaTarget& target, const TableMetadata& source) {
  const auto refuse = [](std::string_view folder, std::string_view cause) {
    throw Error(ErrorKind::usage, fmt::format("{} {}", folder, cause),
                "Orphan removal deletes the files in a table's folder that the table does not use. Choose an "
                "empty folder, outside any table's, with --location.");
  };
  const io::Store& store = *target.store;
  for (auto folder = io::parent_of(target.location); is_below_root(folder); folder = io::parent_of(folder)) {
    if (holds_a_table(store, folder)) refuse(folder, "already holds a table's files");
  }
  if (is_claimed(target, source)) return;
  const auto is_hidden = [](const io::ObjectInfo& child) {
    return child.name.starts_with('_') || child.name.starts_with('.');
  };
  if (!std::ranges::all_of(in_file("folder", target.location, [&] { return store.list(target.location); }),
                           is_hidden))
    refuse(target.location,
           holds_a_table(store, target.location) ? "already holds a table's files" : "is not empty");
}

}  // namespace icekeel::replica
