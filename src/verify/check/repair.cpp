#include "verify/check/repair.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/limits.h"
#include "table/manifests.h"
#include "table/write/listed_snapshot.h"
#include "table/write/manifest_series.h"
#include "table/write/summary.h"
#include "verify/check/file_check.h"

namespace icekeel::verify {
namespace {

/// A complete file with a wrong entry may still hold the only copy of its rows, so its entry stays.
bool is_removable(ProblemKind kind) {
  return kind == ProblemKind::missing_file || kind == ProblemKind::truncated_file ||
         kind == ProblemKind::broken_manifest || kind == ProblemKind::duplicate_file;
}

/// Builds the head's manifests again, without what is broken.
class EntryRemover {
 public:
  EntryRemover(const table::Table& table, const EntryRepair& repair, table::NewFiles& files)
      : table_(table),
        head_(*table.metadata.current_snapshot()),
        files_(files),
        id_(table::unused_snapshot_id(table.metadata)) {
    for (const Problem& problem : repair.removals) {
      if (problem.kind == ProblemKind::duplicate_file) {
        repeated_.try_emplace(problem.file);
      } else {
        broken_.emplace(problem.file, problem.offset);
      }
      brings_rows_back_ |= problem.is_deletes;
    }
  }

  /// Returns the reason if the manifests cannot be rebuilt.
  std::optional<std::string> build() {
    std::vector<ManifestFile> readable;
    for (ManifestFile& manifest : table::read_manifests(table_, head_, Summaries::read)) {
      if (!broken_.contains({manifest.path, std::nullopt})) {
        readable.push_back(std::move(manifest));
      } else if (can_read(manifest)) {
        return fmt::format("{} can be read again", manifest.path);
      }
    }
    for (const ManifestFile& manifest : readable) note_sequences(manifest);
    for (ManifestFile& manifest : readable) carry_over(std::move(manifest));
    return returned_.transform([](const std::string& path) { return path + " is no longer damaged"; });
  }

  Snapshot write(const TableMetadata& table, std::int64_t now_ms) {
    Snapshot snapshot{.id = id_,
                      .parent_id = head_.id,
                      .timestamp_ms = now_ms,
                      .operation = brings_rows_back_ ? Operation::overwrite : Operation::remove,
                      .summary = removed_.summary(nullptr),
                      .schema_id = table.current_schema_id};
    const auto is_total = [](const auto& entry) { return entry.first.starts_with("total-"); };
    std::erase_if(snapshot.summary, is_total);
    for (const auto& entry : kept_.summary(nullptr)) {
      if (is_total(entry)) snapshot.summary.insert(entry);
    }
    snapshot.summary.emplace(repair_summary_key, std::to_string(head_.id));
    table::write_list(table, snapshot, manifests_, files_);
    return snapshot;
  }

 private:
  bool can_read(const ManifestFile& manifest) const {
    try {
      table::for_each_entry(table_, manifest, table::spec_of(table_, manifest), Details::read,
                            [](const ManifestEntry&) {});
      return true;
    } catch (const Error& error) {
      if (!shows_damage(error)) throw;
      return false;
    }
  }

  void note_sequences(const ManifestFile& manifest) {
    if (repeated_.empty()) return;
    const auto note = [&](const ManifestEntry& entry) {
      if (!entry.origin.is_live()) return;
      const std::int64_t sequence = entry.origin.sequence_number.value_or(0);
      if (entry.file.content == FileContent::equality_deletes) equality_sequences_.insert(sequence);
      if (const auto found = repeated_.find(entry.file.path); found != repeated_.end())
        found->second.insert(sequence);
    };
    table::for_each_entry(table_, manifest, table::spec_of(table_, manifest), Details::skip, note);
  }

  /// If a file is live twice, the older entry stays, since the position deletes made since then apply to it.
  /// The exception is when an equality delete applies only to the older entry: an upsert that is committed
  /// twice deletes its own first copy, and the rows are live only in the second.
  std::int64_t sequence_to_keep(const std::set<std::int64_t>& sequences) const {
    const auto later = equality_sequences_.upper_bound(*sequences.rbegin());
    return later == equality_sequences_.begin() ? *sequences.begin()
                                                : *sequences.lower_bound(*std::prev(later));
  }

  bool is_repeat(const ManifestEntry& entry) {
    const auto found = repeated_.find(entry.file.path);
    return found != repeated_.end() &&
           (entry.origin.sequence_number.value_or(0) != sequence_to_keep(found->second) ||
            !repeats_kept_.insert(entry.file.path).second);
  }

  bool is_broken(const ContentFile& file) {
    const bool is_vector = file.is_deletion_vector();
    if (is_vector && broken_.contains({file.referenced_data_file.value_or(""), std::nullopt})) return true;
    if (!broken_.contains({file.path, is_vector ? file.content_offset : std::nullopt})) return false;
    const auto problem = check_presence(table_, file);
    if (!problem || !is_removable(problem->kind)) returned_ = file.path;
    return true;
  }

  void carry_over(ManifestFile manifest) {
    const PartitionSpec spec = table::spec_of(table_, manifest);
    std::vector<ManifestEntry> kept;
    std::vector<ManifestEntry> deleted;
    bool is_changed = false;
    table::for_each_entry(table_, manifest, spec, Details::read, [&](const ManifestEntry& entry) {
      if (!entry.origin.is_live()) return;
      // A duplicate gets no DELETED entry, since that would make another engine's expiry delete the live
      // file.
      const bool is_dropped = is_repeat(entry);
      const bool is_deleted = !is_dropped && is_broken(entry.file);
      is_changed |= is_dropped || is_deleted;
      is_dropped || is_deleted ? removed_.remove(spec.id, entry.file) : kept_.add(spec.id, entry.file);
      if (!is_dropped) (is_deleted ? deleted : kept).push_back(entry);
    });
    if (!is_changed) {
      table::complete_row(table_, head_, manifest);
      return manifests_.push_back(std::move(manifest));
    }
    table::ManifestSeries series(table_.metadata, spec, manifest.content, files_);
    for (ManifestEntry& entry : kept) {
      entry.origin.status = EntryStatus::existing;
      series.add(entry.origin, entry.file);
    }
    for (ManifestEntry& entry : deleted) {
      entry.origin.status = EntryStatus::deleted;
      entry.origin.snapshot_id = id_;
      series.add(entry.origin, entry.file);
    }
    manifests_.append_range(series.finish());
  }

  const table::Table& table_;
  const Snapshot& head_;
  table::NewFiles& files_;
  std::int64_t id_;
  std::set<std::pair<std::string, std::optional<std::int64_t>>> broken_;
  /// The data sequence numbers of each data file that is live more than once.
  std::map<std::string, std::set<std::int64_t>> repeated_;
  std::set<std::int64_t> equality_sequences_;
  bool brings_rows_back_ = false;

  std::set<std::string> repeats_kept_;
  std::optional<std::string> returned_;
  std::vector<ManifestFile> manifests_;
  table::SummaryCounts kept_;
  table::SummaryCounts removed_;
};

void refuse_wrong_fix(const CheckReport& report) {
  const auto refuse = [](std::string cause, std::string next_step) {
    throw Error(ErrorKind::invalid, "not repaired: " + std::move(cause), std::move(next_step));
  };
  const auto count = [&](ProblemKind kind) {
    return std::ranges::count_if(report.problems, [&](const Problem& problem) {
      return problem.kind == kind && problem.scope == ProblemScope::current && !problem.is_deletes;
    });
  };
  if (!report.loads) refuse("the table does not load", "Go back to its newest intact metadata file first.");
  if (report.files_in_quarantine > 0) {
    refuse(fmt::format("the quarantine holds {} that the table needs",
                       counted(report.files_in_quarantine, "file")),
           "Use `icekeel quarantine restore`, which loses nothing.");
  }
  if (count(ProblemKind::broken_manifest_list) > 0)
    refuse("the current manifest list cannot be read", "Use `icekeel rollback` to go to an intact snapshot.");
  if (const auto missing = count(ProblemKind::missing_file); missing > 1 && missing == report.data_files) {
    refuse("every data file is missing, as if the table had been moved or its storage were not mounted",
           "Check the storage, or pass --remap OLD=NEW.");
  }
  if (count(ProblemKind::broken_manifest) > 1 && report.data_files == 0) {
    refuse("no data manifest can be read, as if the table had been copied in part",
           "Check the storage, or pass --remap OLD=NEW.");
  }
}

}  // namespace

EntryRepair plan_entry_repair(const CheckReport& report, bool may_drop_deletes) {
  refuse_wrong_fix(report);
  EntryRepair repair;
  bool leaves_a_manifest = false;
  for (const Problem& problem : report.problems) {
    if (problem.scope != ProblemScope::current || !is_removable(problem.kind)) continue;
    if (problem.is_deletes && !may_drop_deletes) {
      ++repair.deletes_left;
      leaves_a_manifest |= problem.kind == ProblemKind::broken_manifest;
    } else {
      repair.removals.push_back(problem);
    }
  }
  // No snapshot can be built on a manifest that cannot be read.
  if (leaves_a_manifest) repair.removals.clear();
  return repair;
}

std::vector<std::string> describe(const EntryRepair& repair) {
  std::map<std::pair<bool, ProblemKind>, std::pair<std::int64_t, std::optional<std::int64_t>>> groups;
  for (const Problem& problem : repair.removals) {
    auto& [files, rows] = groups.try_emplace({problem.is_deletes, problem.kind}, 0, 0).first->second;
    ++files;
    rows = rows && problem.rows ? std::optional(std::min(*rows + *problem.rows, limits::magnitude))
                                : std::nullopt;
  }
  std::vector<std::string> effects;
  for (const auto& [group, sums] : groups) {
    const auto [is_deletes, kind] = group;
    const auto [files, rows] = sums;
    if (kind == ProblemKind::duplicate_file) {
      effects.push_back(fmt::format("keep only one entry of {}", counted(files, "repeated data file")));
      continue;
    }
    const std::string noun = fmt::format("{} {} {}",
                                         kind == ProblemKind::missing_file     ? "missing"
                                         : kind == ProblemKind::truncated_file ? "truncated"
                                                                               : "broken",
                                         is_deletes ? "delete" : "data",
                                         kind == ProblemKind::broken_manifest ? "manifest" : "file");
    const char* unit = is_deletes ? "delete" : "row";
    const std::string amount = rows ? counted(*rows, unit) : fmt::format("an unknown number of {}s", unit);
    effects.push_back(
        is_deletes ? fmt::format("remove {}, which BRINGS BACK the rows of {}", counted(files, noun), amount)
                   : fmt::format("remove {}, and lose {}", counted(files, noun), amount));
  }
  return effects;
}

table::CommitResult commit_entry_repair(const table::Table& table, const EntryRepair& repair,
                                        const Resources& resources) {
  table::check_writable(table);
  table::NewFiles files(table);
  EntryRemover remover(table, repair, files);
  const std::optional<std::string> obstacle = remover.build();
  std::string list;
  const auto propose = [&](const table::Table& current, std::int64_t now_ms) -> table::Proposal {
    files.discard(list);
    if (obstacle) return {.conflict = obstacle};
    if (current.metadata.current_snapshot_id != table.metadata.current_snapshot_id)
      return {.conflict = "another writer changed 'main' after the check"};
    Snapshot snapshot = remover.write(current.metadata, now_ms);
    if (resources.receipt) snapshot.summary[table::receipt_summary_key] = resources.receipt->receipt_id;
    list = snapshot.manifest_list;
    SnapshotRef main = current.metadata.refs.find(main_branch)->second;
    main.snapshot_id = snapshot.id;
    return {.updates = {AddSnapshot{std::move(snapshot)}, SetSnapshotRef{std::string(main_branch), main}}};
  };
  table::CommitResult result = table::commit_updates(table, propose, resources);
  if (result.outcome != table::CommitOutcome::rejected) files.keep_all();
  return result;
}

}  // namespace icekeel::verify
