#include "catalog/table_folder.h"

#include <algorithm>
#include <array>
#include <tuple>

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "io/location.h"

namespace icekeel::catalog {
namespace {

enum class Naming : std::uint8_t {
  by_path,     ///< v12: the table needs no catalog.
  by_catalog,  ///< 00012-<uuid>: only the catalog knows for sure which was committed.
  other,
};

struct Candidate {
  std::string name;
  std::string stem;
  Naming naming = Naming::other;
  std::int64_t version = 0;
  std::int64_t modified_ms = 0;
};

std::optional<std::string_view> stem_of(std::string_view name) {
  if (name.starts_with('.')) return std::nullopt;
  for (const std::string_view suffix : metadata_suffixes) {
    if (name.ends_with(suffix)) return name.substr(0, name.size() - suffix.size());
  }
  return std::nullopt;
}

Candidate classify(const io::ObjectInfo& file, std::string_view stem) {
  Candidate candidate{.name = file.name, .stem = std::string(stem), .modified_ms = file.modified_ms};
  const bool by_path = stem.starts_with('v');
  const auto version = parse_integer(by_path ? stem.substr(1) : stem.substr(0, stem.find('-')));
  // A bare UUID is the temporary name of a commit that has not happened, even if it starts with digits.
  if (version && !parse_uuid(stem)) {
    candidate.naming = by_path ? Naming::by_path : Naming::by_catalog;
    candidate.version = *version;
  }
  return candidate;
}

std::vector<Candidate> list_candidates(const io::Store& store, std::string_view folder) {
  std::vector<Candidate> candidates;
  for (const io::ObjectInfo& file : in_file("folder", folder, [&] { return store.list(folder); })) {
    if (const auto stem = stem_of(file.name); stem && !file.is_folder)
      candidates.push_back(classify(file, *stem));
  }
  return candidates;
}

/// The files that could be the newest: the highest version of each naming, and any odd names.
std::vector<Candidate> finalists(std::vector<Candidate> candidates, const std::string& hint) {
  const auto is_hinted = [&](const Candidate& file) { return file.stem == hint || file.name == hint; };
  std::array<std::int64_t, 3> highest = {-1, -1, 0};
  for (const Candidate& file : candidates) {
    auto& version = highest.at(std::to_underlying(file.naming));
    version = std::max(version, file.version);
  }
  const bool has_path_layout = highest[0] >= 0;
  const bool has_hint = std::ranges::any_of(candidates, is_hinted);
  std::erase_if(candidates, [&](const Candidate& file) {
    if (file.naming != Naming::other) return file.version < highest.at(std::to_underlying(file.naming));
    return !is_hinted(file) && (has_path_layout || has_hint);
  });
  // The hint settles a tie between attempts at one version.
  if (const auto hinted = std::ranges::find_if(candidates, is_hinted); hinted != candidates.end()) {
    const Naming naming = hinted->naming;
    std::erase_if(candidates,
                  [&](const Candidate& file) { return file.naming == naming && !is_hinted(file); });
  }
  return candidates;
}

auto recency(const MetadataFile& file) {
  return std::tuple(file.metadata.last_updated_ms, file.metadata.last_sequence_number,
                    file.metadata.snapshots.size());
}

/// Returns the next step for a folder that is not an Iceberg table.
std::string advice_for_other_folder(const io::Store& store, std::string_view folder) {
  const auto is_like_hive = [](const io::ObjectInfo& entry) {
    return entry.is_folder ? entry.name.contains('=')
                           : entry.name.ends_with(".parquet") || entry.name.ends_with(".orc");
  };
  // An Iceberg table's own data folder looks the same.
  if (io::base_name(folder) == "data" || std::ranges::none_of(store.list(folder), is_like_hive))
    return "Name a table's folder, the one that holds metadata/, or a metadata file.";
  return fmt::format(
      "It looks like a Hive table, not an Iceberg one. If a metastore has it, see `icekeel adopt`. To copy "
      "its Parquet files' rows into a new Iceberg table: icekeel load db.table {} --create -c CATALOG",
      shell_quote(folder));
}

}  // namespace

std::string read_hint(const io::Store& store, std::string_view folder) {
  try {
    return std::string(trim(store.read(io::child_of(folder, "version-hint.text"), kib)));
  } catch (const Error&) {
    return {};
  }
}

bool is_metadata_name(std::string_view name) {
  return stem_of(name).has_value();
}

std::optional<std::int64_t> any_version(std::string_view name) {
  const Candidate file = classify({}, stem_of(name).value_or(""));
  const bool is_plausible =
      file.naming != Naming::other && file.version >= 0 && std::in_range<int>(file.version);
  return is_plausible ? std::optional(file.version) : std::nullopt;
}

std::optional<std::int64_t> path_version(std::string_view name) {
  return name.starts_with('v') ? any_version(name) : std::nullopt;
}

bool has_catalog_versions(const io::Store& store, std::string_view metadata_folder) {
  return std::ranges::contains(list_candidates(store, metadata_folder), Naming::by_catalog,
                               &Candidate::naming);
}

bool is_table_folder(const io::Store& store, std::string_view folder) {
  return !list_candidates(store, io::child_of(folder, "metadata")).empty() ||
         (io::base_name(folder) == "metadata" && !list_candidates(store, folder).empty());
}

MetadataFile load_table_folder(const io::Store& store, std::string_view folder, const Events& events) {
  std::string inside = io::child_of(folder, "metadata");
  std::vector<Candidate> candidates = list_candidates(store, inside);
  if (candidates.empty()) candidates = list_candidates(store, inside = folder);
  if (candidates.empty()) {
    throw Error(ErrorKind::not_found, fmt::format("{} has no metadata/*.metadata.json", folder),
                advice_for_other_folder(store, folder));
  }

  const std::vector<Candidate> contenders = finalists(candidates, read_hint(store, inside));
  std::optional<MetadataFile> newest;
  for (const Candidate& contender : contenders) {
    MetadataFile file = read_metadata_file(store, io::child_of(inside, contender.name));
    if (!newest || recency(file) >= recency(*newest)) newest = std::move(file);
  }
  // A table that was dropped and made again starts from version 0, among the old table's files.
  const Candidate& last_written = *std::ranges::max_element(candidates, {}, &Candidate::modified_ms);
  if (last_written.naming == Naming::by_catalog &&
      !std::ranges::contains(contenders, last_written.name, &Candidate::name)) {
    try {
      MetadataFile file = read_metadata_file(store, io::child_of(inside, last_written.name));
      if (file.metadata.uuid != newest->metadata.uuid && recency(file) > recency(*newest))
        newest = std::move(file);
    } catch (const Error& error) {
      events.trace(error.what());  // Damage to an old version does not matter to the newest.
    }
  }
  if (contenders.size() > 1) {
    events.warn(fmt::format("{} has {} metadata files that could be current; using the last updated, {}",
                            folder, contenders.size(), io::base_name(newest->location)));
  }
  return *std::move(newest);
}

}  // namespace icekeel::catalog
