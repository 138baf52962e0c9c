#include "verify/erase/file_search.h"

#include <algorithm>
#include <expected>
#include <ranges>

#include "base/cancellation.h"
#include "base/limits.h"
#include "base/units.h"
#include "edit/alter/name_mapping.h"
#include "format/filter/pruning.h"
#include "format/table_properties.h"
#include "format/values/value_text.h"
#include "io/http/http.h"
#include "rows/read/unmapped.h"
#include "table/manifests.h"

namespace icekeel::verify {
namespace {

/// Returns `placed` with the partition values parsed from its old path, under the newest spec that fits. A
/// file from Hive has those values nowhere else.
std::optional<table::PlacedFile> in_spelled_partition(table::PlacedFile placed, const std::string& location,
                                                      const TableMetadata& table) {
  for (const PartitionSpec& spec : std::views::reverse(table.specs)) {
    placed.file.partition = {};
    bool is_spelled = false;
    for (const PartitionField& field : spec.fields) {
      const std::string folder = "/" + field.name + "=";
      const std::size_t at = location.rfind(folder);
      std::optional<Value> value;
      if (at != std::string::npos && field.transform.kind == TransformKind::identity) {
        const std::size_t start = at + folder.size();
        value = parse_value(field.type,
                            io::url_unescape(location.substr(start, location.find('/', start) - start)));
      }
      is_spelled = is_spelled || value;
      append_to_key(placed.file.partition, value.value_or(Value()));
    }
    placed.spec_id = spec.id;
    if (is_spelled) return placed;
  }
  return std::nullopt;
}

/// A bucket tells nothing of a value, and a day or a month is shared by many rows.
bool partitions_by_values(const PartitionSpec& spec) {
  return std::ranges::any_of(spec.fields, [](const PartitionField& field) {
    return field.transform.kind == TransformKind::identity || field.transform.kind == TransformKind::truncate;
  });
}

/// A position delete file may carry a copy of each row that it deletes.
bool carries_rows(const io::Store& store, const ContentFile& file) {
  return std::ranges::contains(rows::open_stored_file(store, file)->fields(), "row",
                               &rows::StoredField::name);
}

}  // namespace

FileSearch::FileSearch(const table::Table& table, const rows::Selection& selection,
                       const Resources& resources)
    : table_(table), mapped_(table), selection_(selection), resources_(resources) {
  mapped_.metadata.properties.emplace(
      table_property::name_mapping.key,
      edit::evolve_name_mapping("[]", {}, table.metadata.current_schema()).json);
}

std::optional<FileSearch::Candidate> FileSearch::candidate(const ManifestEntry& entry,
                                                           const PartitionSpec& spec) const {
  const ContentFile& file = entry.file;
  const Predicate& filter = selection_.filter();
  const bool has_positions = file.content == FileContent::position_deletes;
  if (file.is_deletion_vector() || !might_match(filter, spec, file.partition) ||
      (!has_positions && !might_match(filter, file)))
    return std::nullopt;
  const auto has_column_bound = [](const std::optional<ByColumn<std::string>>& bounds) {
    return bounds && std::ranges::any_of(*bounds, [](const auto& bound) {
             return bound.first < last_updated_sequence_field_id;
           });
  };
  const bool keeps_values = has_column_bound(file.details.lower_bounds) ||
                            has_column_bound(file.details.upper_bounds) ||
                            (!has_positions && partitions_by_values(spec));
  return Candidate{{file, spec.id, entry.origin.sequence_number}, entry.origin.is_live(), keeps_values};
}

bool FileSearch::stores_rows(const table::Table& table, const table::PlacedFile& placed) const {
  if (placed.file.content == FileContent::position_deletes)
    return in_file("delete file", placed.file.path, [&] { return carries_rows(*table.store, placed.file); });
  // An equality delete file has only its keys. If the filter names other columns, nothing rules it out.
  if (placed.file.content == FileContent::equality_deletes) {
    const std::vector<int> keys = placed.file.details.equality_ids.value_or(std::vector<int>());
    const auto is_key = [&](const Field& field) { return std::ranges::contains(keys, field.id); };
    if (!std::ranges::all_of(selection_.tested(), is_key)) return true;
  }
  const Positions none;
  return rows::FileScan(table, placed, selection_, none).next().has_value();
}

/// Searches a file that an entry names but that may be gone. Nothing can rule out a missing file.
bool FileSearch::stored_rows(const table::PlacedFile& placed) const {
  return !table_.store->stat(placed.file.path) || stores_rows(table_, placed);
}

ManifestFindings FileSearch::search_manifest(const ManifestFile& manifest,
                                             const std::function<void(const std::string&)>& note_live) {
  const PartitionSpec spec = table::spec_of(table_, manifest);
  std::vector<Candidate> candidates;
  table::for_each_entry(table_, manifest, spec, Details::read, [&](const ManifestEntry& entry) {
    if (entry.origin.is_live()) note_live(entry.file.path);
    if (auto found = candidate(entry, spec); found && (found->is_live || found->keeps_values))
      candidates.push_back(*std::move(found));
  });
  const auto attempt = [&](std::size_t i) -> std::expected<bool, Error> {
    const table::PlacedFile& placed = candidates[i].placed;
    if (const auto known = by_file_.find(placed.file.path); known != by_file_.end()) return known->second;
    try {
      return candidates[i].is_live ? stores_rows(table_, placed) : stored_rows(placed);
    } catch (const Error& error) {
      check_cancelled();
      return std::unexpected(error);
    }
  };
  ManifestFindings findings;
  std::map<std::string, bool> searched;
  resources_.workers.map_in_order(
      candidates.size(), attempt, [&](std::size_t i, const std::expected<bool, Error>& holds) {
        const std::string& path = candidates[i].placed.file.path;
        if (!holds) unreadable_.push_back(holds.error());
        searched[path] = holds.value_or(true);
        if (!holds.value_or(true)) return;
        if (candidates[i].is_live) findings.live_holders.push_back(path);
        findings.keeps_values = findings.keeps_values || candidates[i].keeps_values;
      });
  by_file_.merge(searched);
  return findings;
}

bool FileSearch::unreferenced_manifest_keeps_values(const std::string& location) const {
  const ManifestFile manifest{.path = location, .spec_id = -1};
  const PartitionSpec spec = table::spec_of(table_, manifest);
  bool keeps_values = false;
  table::for_each_stored_entry(table_, manifest, spec, Details::read, [&](const ManifestEntry& entry) {
    const auto found = keeps_values ? std::nullopt : candidate(entry, spec);
    if (!found || !found->keeps_values) return;
    const auto known = by_file_.find(entry.file.path);
    // Without its spec's id, a value that only its partition has would be missed.
    keeps_values =
        known != by_file_.end() ? known->second : partitions_by_values(spec) || stored_rows(found->placed);
  });
  return keeps_values;
}

bool FileSearch::unreferenced_list_keeps_values(const std::string& location) const {
  bool keeps_values = false;
  for_each_manifest(
      table_.store->read(location, limits::file_bytes), Summaries::read, [&](const ManifestFile& manifest) {
        const PartitionSpec* spec = table_.metadata.find_spec(manifest.spec_id);
        keeps_values = keeps_values || spec == nullptr ||
                       (partitions_by_values(*spec) && might_match(selection_.filter(), *spec, manifest));
      });
  return keeps_values;
}

bool FileSearch::search_unreferenced_file(const io::SizedFile& file, const std::string& original) const {
  const auto input = table_.store->open_sized(file.location, file.size_bytes);
  std::string start = rows::read_range(*input, 0, std::min<std::int64_t>(input->size(), 4));
  // Deletion vectors and sketches hold positions and hashes.
  if (start.empty() || start == "PFA1") return false;
  if (start == "Obj\x01") {
    start = rows::read_range(*input, 0, std::min(input->size(), 4 * mib));
    if (start.contains("\"manifest_entry\"")) return unreferenced_manifest_keeps_values(file.location);
    if (start.contains("\"manifest_path\"")) return unreferenced_list_keeps_values(file.location);
  }
  const char* format = start == "PAR1"                ? "PARQUET"
                       : start.starts_with("ORC")     ? "ORC"
                       : start.starts_with("Obj\x01") ? "AVRO"
                                                      : nullptr;
  if (format == nullptr) throw Error(ErrorKind::unsupported, "it is not Parquet, ORC or Avro");
  const table::PlacedFile placed{
      {.path = file.location, .format = format, .record_count = -1, .size_bytes = input->size()},
      /*spec_id=*/-1};
  const auto stored = rows::open_stored_file(*table_.store, placed.file);
  if (std::ranges::contains(stored->fields(), delete_position_id, &rows::StoredField::id))
    return carries_rows(*table_.store, placed.file);
  const auto partitioned = in_spelled_partition(placed, original, table_.metadata);
  if (stores_rows(mapped_, placed) || (partitioned && stores_rows(mapped_, *partitioned))) return true;
  const std::vector<std::string> unmapped = rows::read_unmapped_columns(mapped_, placed.file);
  if (unmapped.empty()) return false;
  throw Error(ErrorKind::unsupported,
              fmt::format("its column '{}' is not one of the table's", unmapped.front()));
}

}  // namespace icekeel::verify
