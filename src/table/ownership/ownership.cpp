#include "table/ownership/ownership.h"

#include <algorithm>
#include <array>

#include "base/hash.h"
#include "base/text.h"
#include "catalog/other_formats.h"
#include "format/table_properties.h"
#include "io/location.h"
#include "table/folders.h"
#include "table/ownership/claims.h"
#include "table/ownership/forks.h"
#include "table/replica_mark.h"

namespace icekeel::table {
namespace {

struct OwnerProperty {
  std::string_view key;
  OwnerKind kind;
  std::string_view meaning;
};

constexpr auto owner_properties = std::to_array<OwnerProperty>({
    {"delta-version", OwnerKind::other_format, "Delta Lake's UniForm writes this table"},
    {"XTABLE_METADATA", OwnerKind::other_format, "XTable writes this table from one of another format"},
    {"ONETABLE_METADATA", OwnerKind::other_format, "XTable writes this table from one of another format"},
    {"nessie.commit.id", OwnerKind::nessie, "other branches in Nessie may share its files"},
});

std::vector<OtherOwner> owners_by_property(const TableMetadata& table, OwnerKind kind) {
  std::vector<OtherOwner> owners;
  // A replica has its source's properties, and files of its own.
  if (table.properties.contains(table_property::replica_source.key)) return owners;
  for (const OwnerProperty& property : owner_properties) {
    const auto value = find_property(table.properties, property.key);
    if (!value || property.kind != kind) continue;
    owners.push_back({kind,
                      fmt::format("{}, as the property {} shows", property.meaning, property.key),
                      {fmt::format("property {} {:016x}", property.key, hash64(*value))}});
  }
  return owners;
}

/// Every commit in the other format adds a file to its log, and so changes the evidence.
OtherOwner owner_by_folder(const io::Store& store, const catalog::FormatFolder& found) {
  std::string names;
  for (const std::string& folder : {found.log, io::child_of(found.log, "timeline")}) {
    for (const io::ObjectInfo& file : in_file("folder", folder, [&] { return store.list(folder); }))
      names += file.name + "/";
  }
  return {OwnerKind::other_format,
          fmt::format("a {} table keeps the same files, as {} shows", found.format, found.log),
          {fmt::format("log {:016x}", hash64(names))}};
}

std::vector<OtherOwner> other_formats(const Table& table, const catalog::FolderContents& home,
                                      const std::vector<std::string>& more_folders) {
  std::vector<OtherOwner> owners = owners_by_property(table.metadata, OwnerKind::other_format);
  std::vector<catalog::FormatFolder> found = home.formats;
  for (const std::string& folder : more_folders) {
    if (io::strip_folder(folder, table.metadata.location) != "")
      found.append_range(catalog::examine_folder(*table.store, folder).formats);
  }
  for (const catalog::FormatFolder& folder : found) owners.push_back(owner_by_folder(*table.store, folder));
  return owners;
}

void drop_dismissed(std::vector<OtherOwner>& owners, const Claims& claims) {
  const auto is_dismissed = [&](const std::string& sign) { return claims.dismissed.contains(sign); };
  std::erase_if(owners, [&](const OtherOwner& owner) {
    return !owner.signs.empty() && std::ranges::all_of(owner.signs, is_dismissed);
  });
}

std::string find_foreign_name(const TableMetadata& table, const catalog::FolderContents& home) {
  const std::vector<std::string> own = catalog::content_folders(table);
  for (const io::ObjectInfo& child : home.children) {
    const std::string location = io::child_of(table.location, child.name);
    const auto overlaps = [&](const std::string& folder) {
      return io::strip_folder(folder, location) || io::strip_folder(location, folder);
    };
    // Tables from Hive have their partitions directly under the location.
    const bool is_partition = child.is_folder && child.name.contains('=');
    if (!child.name.starts_with('_') && !child.name.starts_with('.') && !is_partition &&
        std::ranges::none_of(own, overlaps))
      return child.name;
  }
  return {};
}

bool is_under_nessie(const Table& table) {
  return table.operations && table.operations->traits.is_nessie;
}

}  // namespace

std::string_view to_string(OwnerKind kind) {
  constexpr std::array<std::string_view, 3> names = {"other-format", "nessie", "second-catalog"};
  return names.at(std::to_underlying(kind));
}

std::optional<OtherOwner> find_other_format(const Table& table) {
  std::vector<OtherOwner> owners =
      other_formats(table, catalog::examine_folder(*table.store, table.metadata.location),
                    catalog::configured_folders(table.metadata));
  if (!owners.empty()) drop_dismissed(owners, read_claims(table));
  return owners.empty() ? std::nullopt : std::optional(std::move(owners.front()));
}

Ownership examine_ownership(const Table& table) {
  const catalog::FolderContents home = catalog::examine_folder(*table.store, table.metadata.location);
  Ownership ownership{other_formats(table, home, catalog::configured_folders(table.metadata)),
                      find_foreign_name(table.metadata, home)};
  std::vector<OtherOwner>& others = ownership.others;
  if (is_under_nessie(table)) {
    others.push_back({OwnerKind::nessie, "its catalog is Nessie, where other branches may share its files"});
    return ownership;
  }
  others.append_range(owners_by_property(table.metadata, OwnerKind::nessie));
  // A table that is named by its metadata file has no catalog, so there cannot be a second catalog.
  if (!table.operations && others.empty()) return ownership;
  const Claims claims = read_claims(table);
  drop_dismissed(others, claims);
  if (!table.operations) return ownership;
  for (const std::string& reason : claims.others) others.push_back({OwnerKind::second_catalog, reason});
  if (auto fork = find_fork(table, claims.dismissed)) others.push_back(*std::move(fork));
  return ownership;
}

std::string ownership_advice(const Table& table, const OtherOwner& owner) {
  const std::string claim = "`icekeel claim " + shell_quote(table.name.text) + "`";
  switch (owner.kind) {
    case OwnerKind::other_format:
      return fmt::format(
          "Change and maintain it with that format's own tools. If it has left them for good, run {}.",
          claim);
    case OwnerKind::nessie:
      return is_under_nessie(table) ? "Free its space with Nessie's own garbage collector."
                                    : fmt::format("If it has left Nessie for good, run {}.", claim);
    case OwnerKind::second_catalog:
      return fmt::format("Once only one catalog needs the table, run {} through that one.", claim);
  }
  std::unreachable();
}

void claim_table(const Table& table, const std::vector<OtherOwner>& others) {
  if (is_under_nessie(table)) {
    throw Error(ErrorKind::unsupported,
                "a table in Nessie cannot be claimed: other branches may share its files",
                "Free its space with Nessie's own garbage collector.");
  }
  if (std::ranges::contains(others, OwnerKind::second_catalog, &OtherOwner::kind))
    become_sole_claimant(table);
  std::vector<std::string> signs;
  for (const OtherOwner& owner : others) signs.append_range(owner.signs);
  dismiss_signs(table, signs);
}

}  // namespace icekeel::table
