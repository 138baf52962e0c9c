#include "edit/replica/home.h"

#include <algorithm>

#include "base/hash.h"
#include "catalog/table_folder.h"
#include "io/location.h"
#include "table/replica_mark.h"

namespace icekeel {
namespace {

/// Nothing if it may not be listed, as what lies above a folder often may not.
std::vector<ObjectInfo> list_if_allowed(const Store& store, std::string_view folder) {
  try {
    return store.list(folder);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::denied && store.is_remote(folder)) throw;
    return {};
  }
}

bool holds_a_table(const Store& store, std::string_view folder) {
  return std::ranges::any_of(list_if_allowed(store, child_of(folder, "metadata")), is_metadata_name,
                             &ObjectInfo::name);
}

/// Whether `folder` is a bucket or a folder, and not what is left of a scheme or a root.
bool is_below_root(std::string_view folder) {
  return folder.size() > 1 && !folder.ends_with('/') && !folder.ends_with(':');
}

}  // namespace

std::string identity_of(const TableMetadata& source) {
  return source.uuid.value_or(source.location);
}

std::string claim_of(const ReplicaHome& home, const TableMetadata& source) {
  const std::string owner = fmt::format("{}\n{}", identity_of(source), to_string(home.id));
  return child_of(home.location, "_icekeel/replica-of-" + to_hex(hash128(owner)));
}

bool is_claimed(const ReplicaHome& home, const TableMetadata& source) {
  return in_file("folder", home.location,
                 [&] { return home.store->stat(claim_of(home, source)).has_value(); });
}

std::string place_replica(ReplicaHome home, const std::string& wanted, const TableMetadata& source) {
  const std::string usual = home.location = home.catalog->place_table(home.id, wanted, Vacancy::waived);
  if (usual.empty())
    throw Error(ErrorKind::usage,
                "--location is required, since this catalog does not say where a table would go");
  if (is_claimed(home, source)) return home.location;
  std::string fresh = home.catalog->place_table(home.id, wanted, Vacancy::required);
  if (fresh == usual) return fresh;
  // The usual folder is taken, so each run would choose another beside it.
  for (const ObjectInfo& sibling : list_if_allowed(*home.store, parent_of(usual))) {
    home.location = child_of(parent_of(usual), sibling.name);
    if (sibling.is_folder && home.location.starts_with(usual + "-") && is_claimed(home, source))
      return home.location;
  }
  return fresh;
}

void check_apart_from_source(const ReplicaHome& home, const Table& source) {
  const std::string own = home.store->resolve(home.location);
  std::vector<std::string> folders = configured_folders(source.metadata);
  folders.push_back(source.metadata.location);
  for (const std::string& folder : folders) {
    const std::string real = source.store->resolve(folder);
    if (!strip_folder(real, own) && !strip_folder(own, real)) continue;
    throw Error(ErrorKind::usage,
                fmt::format("the replica's folder, {}, and the source's, {}, overlap", home.location, folder),
                "Give it a folder of its own, with --location.");
  }
}

void check_folder_is_vacant(const ReplicaHome& home, const TableMetadata& source) {
  const auto refuse = [](std::string_view folder, std::string_view cause) {
    throw Error(ErrorKind::usage, fmt::format("{} {}", folder, cause),
                "Cleaning a table takes the files of its folder that it does not use. Choose an empty "
                "folder, outside any table's, with --location.");
  };
  const Store& store = *home.store;
  for (auto folder = parent_of(home.location); is_below_root(folder); folder = parent_of(folder)) {
    if (holds_a_table(store, folder)) refuse(folder, "already holds a table's files");
  }
  if (is_claimed(home, source)) return;
  const auto is_hidden = [](const ObjectInfo& child) {
    return child.name.starts_with('_') || child.name.starts_with('.');
  };
  if (!std::ranges::all_of(in_file("folder", home.location, [&] { return store.list(home.location); }),
                           is_hidden))
    refuse(home.location,
           holds_a_table(store, home.location) ? "already holds a table's files" : "is not empty");
}

}  // namespace icekeel
