#include "verify/erase/residual_copies.h"

#include <algorithm>
#include <expected>
#include <map>
#include <set>
#include <unordered_set>

#include "base/cancellation.h"
#include "base/text.h"
#include "catalog/table_folder.h"
#include "format/history.h"
#include "io/location.h"
#include "maintain/storage/reachability/listing.h"
#include "maintain/storage/reachability/own_folders.h"
#include "table/folders.h"
#include "table/manifests.h"
#include "table/quarantine/records.h"
#include "verify/erase/file_search.h"

namespace icekeel::verify {
namespace {

bool is_name_reused(const TableMetadata& table, const Field& column) {
  const auto is_dropped_namesake = [&](const Field& old) {
    return lowercase(old.name) == lowercase(column.name) && !find_column(table.current_schema(), old.id);
  };
  return std::ranges::any_of(table.schemas, [&](const Schema& schema) {
    return std::ranges::any_of(schema.fields, is_dropped_namesake);
  });
}

/// Files whose formats have no place for a row or a bound.
bool is_bookkeeping(std::string_view location) {
  const std::string_view name = io::base_name(location);
  return catalog::is_metadata_name(name) || name == "version-hint.text" || name.ends_with(".crc") ||
         location.contains("/_icekeel/") ||
         (io::base_name(io::parent_of(location)) == "_quarantine" && !name.ends_with(".parquet"));
}

/// Every file below `folder`, hidden ones too, with its location as its name. Links are not followed.
void list_all(const io::Store& store, const std::string& folder,
              const std::function<void(io::ObjectInfo)>& visit) {
  check_cancelled();
  for (io::ObjectInfo object : in_file("folder", folder, [&] { return store.list_deep(folder); })) {
    if (object.name.empty() || object.is_link) continue;
    object.name = io::child_of(folder, object.name);
    object.is_folder ? list_all(store, object.name, visit) : visit(std::move(object));
  }
}

class ResidualSearch {
 public:
  ResidualSearch(const table::Table& table, const Predicate& filter, const rows::SqlEvaluator& evaluate_sql,
                 const Resources& resources)
      : table_(table),
        selection_(table.metadata.current_schema(), {}, filter, evaluate_sql),
        resources_(resources),
        files_(table, selection_, resources),
        names_(table.store),
        own_(table) {}

  ResidualCopies run() && {
    const TableMetadata& metadata = table_.metadata;
    for (const Snapshot* snapshot : snapshots_by_age(metadata)) search_snapshot(*snapshot);
    for (const auto& [name, ref] : metadata.refs) note_ref(name, ref.snapshot_id, ref.is_branch);
    for (const Field& column : selection_.tested()) {
      if (is_name_reused(metadata, column)) found_.reused_names.push_back(column.name);
    }
    found_.unreadable = files_.unreadable();
    search_quarantine();
    search_orphans();
    found_.keeps_versions = table_.store->keeps_versions(metadata.location);
    return std::move(found_);
  }

 private:
  /// Returns false if the file was already seen.
  bool see(std::string_view location) { return seen_.insert(names_.of(location)).second; }

  const ManifestFindings& findings_of(const ManifestFile& manifest) {
    if (const auto known = by_manifest_.find(manifest.path); known != by_manifest_.end())
      return known->second;
    see(manifest.path);
    ManifestFindings findings = files_.search_manifest(manifest, [&](const std::string& path) { see(path); });
    if (findings.keeps_values) found_.manifests.push_back(manifest.path);
    for (const std::string& path : findings.live_holders) {
      if (!own_.hold(path) && !std::ranges::contains(found_.outside, path)) found_.outside.push_back(path);
    }
    return by_manifest_[manifest.path] = std::move(findings);
  }

  void search_snapshot(const Snapshot& snapshot) {
    if (!snapshot.manifest_list.empty()) see(snapshot.manifest_list);
    bool keeps_values = false;
    for (const ManifestFile& manifest : table::read_manifests(table_, snapshot, Summaries::skip)) {
      const ManifestFindings& findings = findings_of(manifest);
      keeps_values = keeps_values || findings.keeps_values;
      if (findings.live_holders.empty()) continue;
      with_rows_.insert(snapshot.id);
      if (manifest.content != ManifestContent::deletes) continue;
      with_keys_.insert(snapshot.id);
      if (snapshot.id == table_.metadata.current_snapshot_id)
        found_.equality_deletes.append_range(findings.live_holders);
    }
    if (keeps_values || with_rows_.contains(snapshot.id)) found_.snapshots.push_back(&snapshot);
  }

  void note_ref(const std::string& name, std::int64_t head_id, bool is_branch) {
    const auto holds = [&](const Snapshot* snapshot) {
      return std::ranges::contains(found_.snapshots, snapshot);
    };
    const Snapshot* head = table_.metadata.find_snapshot(head_id);
    const bool has_only_bounds = is_branch && holds(head) && !with_rows_.contains(head_id);
    if (holds(head)) (has_only_bounds ? found_.branches_with_bounds : found_.refs_at).push_back(name);
    if (is_branch && name != main_branch && with_keys_.contains(head_id))
      found_.branches_with_keys.push_back(name);
    if (is_branch && !with_rows_.contains(head_id) &&
        std::ranges::any_of(ancestors(table_.metadata, head), holds))
      found_.branches_over.push_back(name);
  }

  /// Calls `on_holder` for each file that holds the rows or cannot be searched.
  void search_unreferenced(const std::vector<table::HeldFile>& files,
                           const std::function<void(std::size_t)>& on_holder) {
    const auto attempt = [&](std::size_t i) -> std::expected<bool, Error> {
      const auto& [original, location] = files[i];
      try {
        // Another cleaner may have deleted it since it was listed or recorded.
        return in_file("file", location, [&] {
          return table_.store->stat(location) &&
                 files_.search_unreferenced_file({location, original.size_bytes}, original.location);
        });
      } catch (const Error& error) {
        check_cancelled();
        return std::unexpected(error);
      }
    };
    resources_.workers.map_in_order(files.size(), attempt,
                                    [&](std::size_t i, const std::expected<bool, Error>& holds) {
                                      if (!holds) found_.unreadable.push_back(holds.error());
                                      if (holds.value_or(true)) on_holder(i);
                                    });
  }

  void search_quarantine() {
    const table::Records records = table::read_records(table_);
    found_.unreadable.append_range(records.unreadable);
    for (const table::QuarantineRecord& record : records.records) {
      std::vector<table::HeldFile> files = table::held_files(table_, record);
      std::erase_if(files, [&](const table::HeldFile& held) {
        return !see(held.held_at) || is_bookkeeping(held.original.location);
      });
      search_unreferenced(
          files, [&](std::size_t i) { found_.quarantined.push_back({record.id, files[i].held_at}); });
    }
  }

  void search_orphans() {
    const TableMetadata& metadata = table_.metadata;
    for (const auto* statistics : {&metadata.statistics, &metadata.partition_statistics}) {
      for (const StatisticsFile& file : *statistics) see(file.path);
    }
    std::vector<std::string> folders = catalog::configured_folders(metadata);
    std::erase_if(folders, [&](const std::string& folder) {
      return io::strip_folder(folder, metadata.location).has_value();
    });
    folders.push_back(metadata.location);
    std::vector<table::HeldFile> files;
    std::vector<std::int64_t> modified_ms;
    for (const std::string& folder : folders) {
      list_all(*table_.store, folder, [&](const io::ObjectInfo& file) {
        if (is_bookkeeping(file.name) || !see(file.name) || !own_.hold(file.name)) return;
        files.push_back({{file.name, file.size_bytes}, file.name});
        modified_ms.push_back(file.modified_ms);
      });
    }
    search_unreferenced(files,
                        [&](std::size_t i) { found_.orphans.push_back({files[i].held_at, modified_ms[i]}); });
    if (found_.orphans.empty()) return;
    std::ranges::sort(found_.orphans, {}, &ResidualCopies::Orphan::location);
    const maintain::TableListing listing(table_, /*listed=*/nullptr, resources_);
    listing.files().for_each([&](const rows::Spool::Record& file) {
      const auto orphan = std::ranges::lower_bound(found_.orphans, std::string(file.bytes), {},
                                                   &ResidualCopies::Orphan::location);
      if (orphan != found_.orphans.end() && orphan->location == file.bytes)
        orphan->is_removable = listing.is_icebergs(file.bytes) && !listing.is_in_other_format(file.bytes);
    });
  }

  const table::Table& table_;
  rows::Selection selection_;
  const Resources& resources_;
  FileSearch files_;
  maintain::RealNames names_;
  maintain::OwnFolders own_;
  /// The real names of the files that are accounted for.
  std::unordered_set<std::string> seen_;
  std::map<std::string, ManifestFindings> by_manifest_;
  /// The snapshots with a live file that holds the rows; and those where that is a delete file.
  std::set<std::int64_t> with_rows_;
  std::set<std::int64_t> with_keys_;
  ResidualCopies found_;
};

}  // namespace

ResidualCopies find_residual_copies(const table::Table& table, const Predicate& filter,
                                    const rows::SqlEvaluator& evaluate_sql, const Resources& resources) {
  return ResidualSearch(table, filter, evaluate_sql, resources).run();
}

}  // namespace icekeel::verify
