#include "repair/remnants.h"

#include <algorithm>
#include <expected>
#include <map>
#include <set>

#include "base/interrupt.h"
#include "base/text.h"
#include "format/filter/pruning.h"
#include "format/history.h"
#include "format/value_text.h"
#include "io/http/http.h"
#include "repair/storage/own_folders.h"
#include "table/manifests.h"
#include "table/quarantine/records.h"

namespace icekeel {
namespace {

/// `placed` in the partition that its old folders spell, by the newest spec that they fit. A file from Hive
/// has such values nowhere else.
std::optional<PlacedFile> in_spelled_partition(PlacedFile placed, const std::string& location,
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
        value =
            parse_value(field.type, url_unescape(location.substr(start, location.find('/', start) - start)));
      }
      is_spelled = is_spelled || value;
      append_to_key(placed.file.partition, value.value_or(Value()));
    }
    placed.spec_id = spec.id;
    if (is_spelled) return placed;
  }
  return std::nullopt;
}

bool is_name_reused(const TableMetadata& table, const Field& column) {
  const auto is_dropped_namesake = [&](const Field& old) {
    return lowercase(old.name) == lowercase(column.name) && !find_column(table.current_schema(), old.id);
  };
  return std::ranges::any_of(table.schemas, [&](const Schema& schema) {
    return std::ranges::any_of(schema.fields, is_dropped_namesake);
  });
}

class RemnantSearch {
 public:
  RemnantSearch(const Table& table, const Predicate& filter, const SqlEvaluator& evaluate_sql,
                const RowResources& resources)
      : table_(table),
        filter_(filter),
        selection_(table.metadata.current_schema(), {}, filter, evaluate_sql),
        resources_(resources) {}

  Remnants run() && {
    const TableMetadata& metadata = table_.metadata;
    for (const Snapshot* snapshot : snapshots_by_age(metadata)) {
      if (holds_rows(*snapshot)) found_.snapshots.push_back(snapshot);
    }
    for (const auto& [name, ref] : metadata.refs) {
      const auto holds = [&](const Snapshot* snapshot) {
        return std::ranges::contains(found_.snapshots, snapshot);
      };
      const Snapshot* head = metadata.find_snapshot(ref.snapshot_id);
      if (holds(head)) found_.refs_at.push_back(name);
      if (ref.is_branch && name != main_branch && with_keys_.contains(ref.snapshot_id))
        found_.branches_with_keys.push_back(name);
      if (!holds(head) && ref.is_branch && std::ranges::any_of(ancestors(metadata, head), holds))
        found_.branches_over.push_back(name);
    }
    OwnFolders own(table_);
    for (const auto& [path, holds] : by_file_) {
      if (holds && !own.hold(path)) found_.outside.push_back(path);
    }
    for (const Field& column : selection_.tested()) {
      if (is_name_reused(metadata, column)) found_.reused_names.push_back(column.name);
    }
    search_quarantine();
    found_.keeps_versions = table_.store->keeps_versions(metadata.location);
    return std::move(found_);
  }

 private:
  /// An equality delete file has only its keys. If the filter names other columns, nothing rules it out.
  bool stores_rows(const PlacedFile& placed) const {
    if (placed.file.content == FileContent::equality_deletes) {
      const std::vector<int> keys = placed.file.details.equality_ids.value_or(std::vector<int>());
      const auto is_key = [&](const Field& field) { return std::ranges::contains(keys, field.id); };
      if (!std::ranges::all_of(selection_.tested(), is_key)) return true;
    }
    const Positions none;
    return FileScan(table_, placed, selection_, none).next().has_value();
  }

  void search(const std::vector<PlacedFile>& files) {
    const auto attempt = [&](std::size_t i) -> std::expected<bool, Error> {
      try {
        return stores_rows(files[i]);
      } catch (const Error& error) {
        check_interrupt();
        return std::unexpected(error);
      }
    };
    resources_.workers.map_in_order(files.size(), attempt,
                                    [&](std::size_t i, const std::expected<bool, Error>& result) {
                                      if (!result) found_.unreadable.push_back(result.error());
                                      by_file_[files[i].file.path] |= result.value_or(true);
                                    });
  }

  /// The paths of its files that store the rows.
  std::vector<std::string> search(const ManifestFile& manifest) {
    const PartitionSpec spec = spec_of(table_, manifest);
    if (!might_match(filter_, spec, manifest)) return {};
    std::vector<std::string> paths;
    std::vector<PlacedFile> unread;
    for_each_entry(table_, manifest, spec, Details::read, [&](const ManifestEntry& entry) {
      const ContentFile& file = entry.file;
      if (!entry.origin.is_live() || file.content == FileContent::position_deletes ||
          !might_match(filter_, spec, file.partition) || !might_match(filter_, file))
        return;
      paths.push_back(file.path);
      if (!by_file_.contains(file.path))
        unread.push_back({file, manifest.spec_id, entry.origin.sequence_number});
    });
    search(unread);
    std::erase_if(paths, [&](const std::string& path) { return !by_file_.at(path); });
    return paths;
  }

  bool holds_rows(const Snapshot& snapshot) {
    bool holds = false;
    for (const ManifestFile& manifest : read_manifests(table_, snapshot, Summaries::read)) {
      auto known = by_manifest_.find(manifest.path);
      if (known == by_manifest_.end()) known = by_manifest_.emplace(manifest.path, search(manifest)).first;
      holds = holds || !known->second.empty();
      if (manifest.content != ManifestContent::deletes || known->second.empty()) continue;
      with_keys_.insert(snapshot.id);
      if (snapshot.id == table_.metadata.current_snapshot_id)
        found_.equality_deletes.append_range(known->second);
    }
    return holds;
  }

  void search_quarantine() {
    const Records records = read_records(table_);
    found_.unreadable.append_range(records.unreadable);
    for (const QuarantineRecord& record : records.records) {
      std::vector<PlacedFile> files;
      std::vector<PlacedFile> partitioned;
      for (const HeldFile& held : held_files(table_, record)) {
        const std::string& location = held.original.location;
        const std::string format = uppercase(location.substr(location.rfind('.') + 1));
        const bool is_metadata = format == "JSON" || format == "GZ" || format == "PUFFIN" ||
                                 format == "STATS" || format == "CRC" ||
                                 (format == "AVRO" && location.contains("/metadata/"));
        if (is_metadata) continue;
        // One that waits in place may have been deleted by another engine's cleaner.
        if (record.disposal == Disposal::wait && !table_.store->stat(location)) continue;
        files.push_back({{.path = held.held_at,
                          .format = format == "ORC" || format == "AVRO" ? format : "PARQUET",
                          .record_count = -1,
                          .size_bytes = held.original.size_bytes},
                         /*spec_id=*/-1});
        if (auto placed = in_spelled_partition(files.back(), location, table_.metadata))
          partitioned.push_back(*std::move(placed));
      }
      search(files);
      std::erase_if(partitioned, [&](const PlacedFile& placed) { return by_file_.at(placed.file.path); });
      search(partitioned);
      for (const PlacedFile& placed : files) {
        if (by_file_.at(placed.file.path)) found_.quarantined.push_back({record.id, placed.file.path});
      }
    }
  }

  const Table& table_;
  const Predicate& filter_;
  Selection selection_;
  const RowResources& resources_;
  std::map<std::string, bool> by_file_;
  std::map<std::string, std::vector<std::string>> by_manifest_;
  /// The snapshots that have equality deletes of the rows.
  std::set<std::int64_t> with_keys_;
  Remnants found_;
};

}  // namespace

Remnants find_remnants(const Table& table, const Predicate& filter, const SqlEvaluator& evaluate_sql,
                       const RowResources& resources) {
  return RemnantSearch(table, filter, evaluate_sql, resources).run();
}

}  // namespace icekeel
