#include "catalog/path_commits.h"

#include <algorithm>

#include "base/error.h"
#include "base/random.h"
#include "base/text.h"
#include "catalog/places.h"
#include "catalog/table_folder.h"
#include "catalog/versions.h"
#include "catalog/write_folders.h"
#include "format/table_properties.h"
#include "io/location.h"
#include "io/unwritten_error.h"

namespace icekeel::catalog {
namespace {

/// A version's file can have any of three suffixes.
std::ptrdiff_t files_of_version(const io::Store& store, std::string_view folder, std::int64_t version) {
  return std::ranges::count_if(metadata_suffixes, [&](std::string_view suffix) {
    return store.stat(io::child_of(folder, fmt::format("v{}{}", version, suffix))).has_value();
  });
}

/// Hadoop keeps a checksum beside each local file, and refuses the file if it no longer matches.
void remove_checksum(const io::Store& store, std::string_view folder, std::string_view name) {
  try {
    store.remove(io::child_of(folder, fmt::format(".{}.crc", name)));
  } catch (const Error& error) {
    // An object store may be set not to delete, and Hadoop keeps no checksum there.
    if (error.kind() != ErrorKind::unsupported || !store.is_remote(folder)) throw;
  }
}

/// Writes through the table's recorded location, so that --remap guards it like any other file.
CommitReply publish(const Storage& storage, NewVersion next, std::int64_t version,
                    std::string_view typed_folder) {
  const io::Store& store = *storage.store;
  if (next.file.metadata.properties.contains(table_property::metadata_path.key)) {
    throw Error(
        ErrorKind::usage,
        fmt::format("a table without a catalog database cannot have {}", table_property::metadata_path.key),
        "Its metadata must stay in its own folder, where readers look for it. Unset the property.");
  }
  const std::string folder = metadata_folder(next.file.metadata);
  const std::string name = fmt::format("v{}{}", version, next.suffix());
  const std::string location = io::child_of(folder, name);
  // Writers that delete old versions delete the oldest first. So while the base exists, vN+1 has never been
  // deleted.
  const auto has_base = [&] { return version == 1 || files_of_version(store, folder, version - 1) > 0; };
  const bool is_next = in_file("metadata file", location, [&] {
    if (files_of_version(store, folder, version) > 0 || !has_base()) return false;
    remove_checksum(store, folder, name);
    return true;
  });
  try {
    if (!is_next || !store.put_if_absent(location, next.bytes))
      return {CommitStatus::conflict, std::string(lost_the_race)};
    if (files_of_version(store, folder, version) > 1 || !has_base())
      return {CommitStatus::unknown, fmt::format("another writer may also have written version {}", version)};
  } catch (io::UnwrittenError& error) {
    // If this were reported as unknown, the files that filled the disk could not be deleted.
    error.blame_file("new file", location);
    throw;
  } catch (const std::exception& error) {
    if (current_error().kind() == ErrorKind::unsupported) throw;  // Refused before anything was written.
    return {CommitStatus::unknown, fmt::format("writing {}: {}", location, error.what())};
  }
  write_hint(storage, folder, version);
  next.file.location = io::child_of(typed_folder, name);
  return {.status = CommitStatus::accepted, .file = std::move(next.file)};
}

[[noreturn]] void refuse_catalogs_folder(std::string_view folder) {
  throw Error(
      ErrorKind::usage,
      fmt::format("{} is read-only: its metadata files are not all named vN.metadata.json, so a catalog "
                  "decides which is current",
                  folder),
      "Name the table through its catalog, with --catalog; or `icekeel register` it in one.");
}

}  // namespace

void write_hint(const Storage& storage, std::string_view folder, std::int64_t version) {
  // A slow writer must not set the hint back after a faster writer has advanced it, since some readers trust
  // the hint.
  constexpr int max_rounds = 8;
  try {
    for (int round = 0; round < max_rounds; ++round) {
      remove_checksum(*storage.store, folder, "version-hint.text");
      storage.store->put(io::child_of(folder, "version-hint.text"), std::to_string(version));
      const std::int64_t written = version;
      while (files_of_version(*storage.store, folder, version + 1) > 0) ++version;
      if (version == written) return;
    }
  } catch (const Error& error) {
    storage.events.warn(
        fmt::format("the commit was made, but {}/version-hint.text is behind: {}", folder, error.what()));
  }
}

void catch_up_hint(const Storage& storage, std::string_view metadata_location) {
  const auto version = path_version(io::base_name(metadata_location));
  const std::string_view folder = io::parent_of(metadata_location);
  if (version && parse_integer(read_hint(*storage.store, folder)).value_or(*version) < *version)
    write_hint(storage, folder, *version);
}

MetadataFile PathTableOperations::load_table(const TableId& /*id*/) const {
  return load_table_folder(*folder_store_, folder_, storage_.events);
}

std::string PathTableOperations::real_location(std::string_view typed) const {
  return io::local_path(typed) ? std::string(typed) : io::remap(typed, storage_.remaps);
}

/// Throws unless this folder is the table's recorded location. Otherwise the new version would go to one
/// folder and the files that it names to another.
void PathTableOperations::check_is_recorded_location(std::string_view metadata_folder,
                                                     const TableMetadata& metadata) const {
  const std::string home = io::remap(metadata.location, storage_.remaps);
  if (is_same_location(real_location(metadata_folder), io::child_of(home, "metadata"))) return;
  if (home != metadata.location) {
    throw Error(
        ErrorKind::usage,
        fmt::format("--remap sends this table's files to {}, but {} is another folder", home, folder_),
        "Name the copy's folder as the table, or leave --remap out.");
  }
  throw Error(ErrorKind::usage,
              fmt::format("{} is a copy: new files would go to the original, {}", folder_, metadata.location),
              "To change the copy, pass --remap " +
                  shell_quote(fmt::format("{}={}", metadata.location,
                                          recorded_location(io::parent_of(metadata_folder), {}))));
}

void PathTableOperations::check_can_commit(const std::string& metadata_location,
                                           const TableMetadata& metadata) const {
  const std::string_view inside = io::parent_of(metadata_location);
  if (!path_version(io::base_name(metadata_location)) || has_catalog_versions(*folder_store_, inside))
    refuse_catalogs_folder(folder_);
  check_is_recorded_location(inside, metadata);
}

std::string PathTableOperations::probe_commit(const TableId& id) const {
  const std::string probe =
      io::child_of(io::parent_of(load_table(id).location), fmt::format(".{}.tmp", random_uuid()));
  if (!folder_store_->restrictions(io::parent_of(probe)).deleting.empty())
    return "a commit is tried by writing a file, which could not be deleted again";
  in_file("file", probe, [&] {
    folder_store_->put_if_absent(probe, "");
    folder_store_->remove_all(std::span(&probe, 1));  // A commit needs no right to delete.
  });
  return {};
}

CommitReply PathTableOperations::commit(const TableId& /*id*/, const TableChange& change) const {
  const std::string_view inside = io::parent_of(change.base_location);
  const std::string_view base = io::base_name(change.base_location);
  const auto version = path_version(base);
  if (!version) refuse_catalogs_folder(folder_);
  if (!folder_store_->stat(change.base_location) ||
      files_of_version(*folder_store_, inside, *version + 1) > 0)
    return {CommitStatus::conflict, std::string(lost_the_race)};
  NextVersion next =
      next_version(*folder_store_, change, recorded_location(change.base_location, storage_.remaps));
  if (!next.version) return {CommitStatus::conflict, std::move(next.conflict)};
  check_is_recorded_location(inside, next.version->file.metadata);
  return publish(storage_, *std::move(next.version), *version + 1, inside);
}

MetadataFile PathTableOperations::create(const NewTable& table) const {
  NewVersion first = first_version(table);
  const std::string inside = io::child_of(folder_, "metadata");
  check_is_recorded_location(inside, first.file.metadata);
  CommitReply reply = publish(storage_, std::move(first), 1, inside);
  if (reply.status == CommitStatus::accepted) return std::move(reply.file);
  throw Error(ErrorKind::io, fmt::format("creating {}: {}", folder_, reply.reason),
              "`icekeel ls` shows whether the table is there.");
}

}  // namespace icekeel::catalog
