#include <algorithm>
#include <array>
#include <ranges>

#include "base/cancellation.h"
#include "base/json/json.h"
#include "base/limits.h"
#include "base/text.h"
#include "edit/journal/journal.h"
#include "edit/journal/rollback_notes.h"
#include "format/history.h"
#include "format/table_properties.h"
#include "io/location.h"
#include "maintain/storage/reachability/metadata_files.h"
#include "maintain/storage/reachability/missing_files.h"
#include "maintain/storage/reachability/own_folders.h"
#include "maintain/storage/removal/refusal.h"
#include "maintain/storage/removal/removal.h"
#include "maintain/storage/requests.h"
#include "table/history/carry_marks.h"
#include "table/replica_mark.h"

namespace icekeel::maintain {
namespace {

bool is_from_table(std::string_view source) {
  return source == "default" || source.starts_with(table_property::expire_prefix) ||
         source.starts_with(table_property::vacuum_prefix);
}

/// If the plan's retention came from table properties that have since been lengthened, the longer retention
/// wins.
policy::Retention retention_now(policy::Retention planned, const TableMetadata& table) {
  std::vector<policy::BadProperty> bad;
  const policy::Retention now = policy::resolve_retention(table.properties, bad);
  if (is_from_table(planned.max_age_source))
    planned.max_age_ms = std::max(planned.max_age_ms, now.max_age_ms);
  if (is_from_table(planned.min_snapshots_source))
    planned.min_snapshots = std::max(planned.min_snapshots, now.min_snapshots);
  planned.max_ref_age_ms = now.max_ref_age_ms;
  return planned;
}

struct ExpirySelection {
  std::set<std::int64_t> snapshots;
  std::vector<std::string> refs;
  /// The writer marks that must be carried forward before all of `snapshots` may expire.
  std::vector<table::WriterMark> marks;
  /// What the remaining snapshots no longer reference.
  table::Unreferenced unreferenced;
};

/// Selects what both the plan and the retention rules, applied to the current table, allow to expire.
ExpirySelection select_expired(const plan::Step& step, const table::Table& current, std::int64_t now_ms,
                               bool carries_marks, Workers& workers) {
  const plan::Expiry& planned = step.expiry->expiry;
  const auto may_remove = [&](const std::string& ref) {
    return std::ranges::contains(planned.refs_removed, ref);
  };
  TableMetadata table = current.metadata;
  for (auto& [name, ref] : table.refs) {
    if (!may_remove(name)) ref.max_ref_age_ms = limits::magnitude;
  }
  const policy::Retention retention = retention_now(step.expiry->retention, table);
  const table::SnapshotAges ages = table::snapshot_ages(
      table, table::read_ref_history(current, now_ms - retention.max_age_ms, workers), now_ms);
  const plan::Retained kept = plan::find_retained({.table = table,
                                                   .ages = ages,
                                                   .retention = retention,
                                                   .thresholds = step.thresholds,
                                                   .now_ms = now_ms,
                                                   .carries_marks = carries_marks,
                                                   .writes_metadata = current.is_written_by_clients()});
  ExpirySelection selection{.refs = {std::from_range, kept.refs_removed | std::views::filter(may_remove)},
                            .marks = kept.carried,
                            .unreferenced = ages.unreferenced};
  for (const std::int64_t id : planned.removed_ids) {
    const Snapshot* snapshot = table.find_snapshot(id);
    if (snapshot != nullptr && !kept.snapshots[table.position_of(*snapshot)]) selection.snapshots.insert(id);
  }
  std::erase_if(selection.unreferenced,
                [&](const auto& noted) { return selection.snapshots.contains(noted.first); });
  return selection;
}

[[noreturn]] void refuse_for_missing(const std::string& location) {
  throw Error(
      ErrorKind::invalid,
      fmt::format(
          "nothing is expired: {} is missing, and the old snapshots may hold the only copy of its rows",
          location),
      "Run `icekeel check`, and then roll back or repair.");
}

class Expiration {
 public:
  Expiration(const plan::Step& step, const table::Table& table, const RepairContext& context)
      : step_(step),
        table_(table),
        context_(context),
        record_(new_record(table, policy::Action::expire, context.quarantine, context.resources.clock())) {}

  StepResult run() && {
    if (!carry_needed_marks()) return std::move(result_);
    const table::CommitResult commit = commit_or_clean_up();
    const bool has_expired = record_commit(commit, result_) && commit.attempts > 0;
    if (commit.outcome == table::CommitOutcome::unknown) {
      result_.notes.emplace_back("No file was removed. If the commit was made, the next run removes them.");
      return std::move(result_);
    }
    if (!has_expired) {
      abandon_record();
      result_.details = Json::object();
      if (commit.outcome == table::CommitOutcome::rejected) return std::move(result_);
      result_.status = StepStatus::skipped;
      result_.reason = "the snapshots that were to expire are gone, or must now be kept";
    } else {
      report_commit(commit.table.metadata);
      Removal removal;
      remove_unused(commit.table, record_, *reachable_, context_, removal);
      describe_record(table_, record_, removal.quarantined, result_);
      add_removal(removal, result_);
      if (record_.snapshots.empty() && record_.files.empty()) abandon_record();
    }
    if (!result_.failure) add_removal(process_quarantine(commit.table, context_), result_);
    return std::move(result_);
  }

 private:
  /// Returns false if a commit did not succeed.
  bool carry_needed_marks() {
    const table::Table current = reload_same(table_);
    const ExpirySelection selection =
        select_expired(step_, current, commit_time(current.metadata, context_.resources.clock()),
                       /*carries_marks=*/true, context_.resources.workers);
    if (selection.snapshots.empty()) return true;
    for (const table::CommitResult& commit :
         table::carry_marks(current, selection.marks, context_.resources)) {
      if (!record_commit(commit, result_)) return false;
      result_.actual.snapshots = plan::Change{std::ssize(current.metadata.snapshots), 0, ++marks_carried_};
    }
    return true;
  }

  table::CommitResult commit_or_clean_up() {
    try {
      return table::commit_updates(table_, std::bind_front(&Expiration::propose, this), context_.resources);
    } catch (const std::exception&) {
      abandon_record();
      throw;
    }
  }

  void abandon_record() {
    try {
      if (reachable_) drop_record(table_, record_);
    } catch (const Error& error) {
      context_.resources.events.trace(error.what());  // The record holds no file, and is purged later.
    }
  }

  table::Proposal propose(const table::Table& current, std::int64_t now_ms) {
    if (std::string refusal = forbidden_by_properties(current.metadata); !refusal.empty())
      return {.conflict = std::move(refusal)};
    ExpirySelection selection =
        select_expired(step_, current, now_ms, /*carries_marks=*/false, context_.resources.workers);
    if (selection.snapshots.empty() && selection.refs.empty()) return {};
    const bool is_recorded =
        reachable_ && selection.snapshots == selection_.snapshots && selection.refs == selection_.refs;
    selection_ = std::move(selection);
    if (!is_recorded) {
      record_expired_files(current);
      refuse_if_head_lacks_objects(current);
    }
    refuse_if_head_is_damaged(current);

    table::Proposal proposal;
    for (const std::string& name : selection_.refs) proposal.updates.emplace_back(RemoveSnapshotRef{name});
    if (!selection_.snapshots.empty())
      proposal.updates.emplace_back(RemoveSnapshots{{std::from_range, selection_.snapshots}});
    // A change of its properties would end a replica's replication.
    if (!table::is_replica(current.metadata)) {
      if (auto update = table::record_unreferenced(current.metadata, selection_.unreferenced))
        proposal.updates.push_back(*std::move(update));
      proposal.updates.append_range(
          edit::property_updates(current.metadata.properties, edit::with_undone_noted(current)));
    }
    context_.lease->check_time();
    return proposal;
  }

  /// Records the expired snapshots' files first, since nothing else lists them after the commit.
  void record_expired_files(const table::Table& current) {
    reachable_.emplace(current, context_.resources);
    reachable_->follow(current, selection_.snapshots);
    std::vector<const Snapshot*> leaving;
    record_.snapshots.clear();
    for (const Snapshot& snapshot : current.metadata.snapshots) {
      if (!selection_.snapshots.contains(snapshot.id)) continue;
      leaving.push_back(&snapshot);
      record_.snapshots.push_back(snapshot);
    }
    record_.refs_removed = selection_.refs;
    record_.files.clear();
    frees_rows_ = false;
    outside_.clear();
    OwnFolders own(current);
    std::vector<io::SizedFile> freed;
    for (io::SizedFile& file : find_freed(current, leaving))
      own.hold(file.location) ? freed.push_back(std::move(file))
                              : outside_.push_back(std::move(file.location));
    const io::Store& store = *current.store;
    // A stat is cheap on local disk. On an object store, the size in the metadata is used instead.
    const auto look = [&](std::size_t i) -> std::optional<io::ObjectInfo> {
      check_cancelled();
      const auto& [location, size_bytes] = freed[i];
      if (size_bytes >= 0 && store.is_remote(location)) return io::ObjectInfo{.size_bytes = size_bytes};
      return in_file("file", location, [&] { return store.stat(freed[i].location); });
    };
    map_requests(store, current.metadata.location, freed.size(), look,
                 [&](std::size_t i, const std::optional<io::ObjectInfo>& object) {
                   if (!object || object->is_folder || object->is_link) return;
                   frees_rows_ = frees_rows_ || !io::strip_folder(freed[i].location,
                                                                  catalog::metadata_folder(current.metadata));
                   record_.files.push_back({freed[i].location, object->size_bytes});
                 });
    open_record(current, record_);
    drop_superseded_records(current);
  }

  /// A run that was killed before its commit has left a record of the same snapshots.
  void drop_superseded_records(const table::Table& current) const {
    const auto expires = [&](const Snapshot& snapshot) { return selection_.snapshots.contains(snapshot.id); };
    for (const table::QuarantineRecord& other : table::read_records(current).records) {
      if (other.id != record_.id && other.is_pending() && other.disposal == table::Disposal::wait &&
          std::ranges::all_of(other.snapshots, expires))
        drop_record(current, other);
    }
  }

  /// If a compaction's output is lost, the files that it replaced hold the only copy of its rows.
  void refuse_if_head_is_damaged(const table::Table& current) const {
    const Snapshot* head = current.metadata.current_snapshot();
    if (head == nullptr || reachable_->lost().empty() || !frees_rows_) return;
    ReachableFiles of_head(current, context_.resources);
    of_head.include(current, std::array{head});
    OwnFolders own(current);
    of_head.lost().for_each([&](const rows::Spool::Record& file) {
      const std::string location(file.bytes);
      if (own.hold(location) && !in_file("file", location, [&] { return current.store->stat(location); }))
        refuse_for_missing(location);
    });
  }

  /// The same check for an object store, where it costs requests.
  void refuse_if_head_lacks_objects(const table::Table& current) const {
    const Snapshot* head = current.metadata.current_snapshot();
    if (head == nullptr || !frees_rows_ || !current.store->is_remote(current.metadata.location)) return;
    auto leaving = ancestors(current.metadata, head);
    std::erase_if(leaving,
                  [&](const Snapshot* snapshot) { return !selection_.snapshots.contains(snapshot->id); });
    // In a linear history, a file that the oldest expiring snapshot already had cannot have replaced any of
    // their files.
    ReachableFiles before(current, context_.resources);
    if (!leaving.empty() && leaving.size() == selection_.snapshots.size())
      before.include(current, std::array{leaving.back()});
    std::vector<io::SizedFile> added = before.unused_of(current, std::array{head});
    OwnFolders own(current);
    std::erase_if(added, [&](const io::SizedFile& file) { return !own.hold(file.location); });
    if (const auto missing = missing_objects(current, added); !missing.empty())
      refuse_for_missing(missing.front());
  }

  std::vector<io::SizedFile> find_freed(const table::Table& current,
                                        std::span<const Snapshot* const> leaving) {
    std::vector<io::SizedFile> freed;
    unreadable_.clear();
    unrecorded_ = 0;
    try {
      reachable_->for_each_unused(current, leaving, [&](const io::SizedFile& file) {
        freed.size() < max_recorded_files(context_.resources) ? freed.push_back(file) : void(++unrecorded_);
      });
    } catch (const Error& error) {
      // Expiry is the only way to remove a damaged snapshot, so it goes ahead, but deletes no file.
      if (error.kind() != ErrorKind::not_found && error.kind() != ErrorKind::invalid) throw;
      unreadable_ = error.what();
      return {};
    }
    std::set<std::string> statistics;
    for (const auto* files : {&current.metadata.statistics, &current.metadata.partition_statistics}) {
      for (const StatisticsFile& file : *files) {
        if (!reachable_->uses(file.path)) statistics.insert(file.path);
      }
    }
    for (const std::string& path : statistics) freed.push_back({path, -1});
    freed.append_range(outdated_metadata_files(current));
    return freed;
  }

  void report_commit(const TableMetadata& table) {
    const std::int64_t removed = std::ssize(selection_.snapshots);
    result_.actual.snapshots =
        plan::Change{std::ssize(table.snapshots) + removed - marks_carried_, removed, marks_carried_};
    result_.details["refs_removed"] = selection_.refs;
    const auto& planned = step_.expiry->expiry.removed_ids;
    const auto is_kept = [&](std::int64_t id) { return table.find_snapshot(id) != nullptr; };
    if (const auto kept = std::ranges::count_if(planned, is_kept); kept > 0) {
      result_.notes.push_back(
          fmt::format("Kept {} that the plan would expire: the table's retention needs {}.",
                      counted(kept, "snapshot"), kept == 1 ? "it" : "them"));
    }
    if (!unreadable_.empty()) {
      result_.notes.push_back(fmt::format(
          "No file was removed, because an expired snapshot cannot be read: {}. `icekeel orphans` "
          "finds their files.",
          unreadable_));
    }
    if (unrecorded_ > 0 && unreadable_.empty()) {
      result_.notes.push_back(fmt::format(
          "Left in place, since --memory has no room for a record of them: {}. `icekeel orphans` finds them.",
          counted(unrecorded_, "unused file")));
    }
    if (outside_.empty()) return;
    result_.details["files_left_outside"] = outside_;
    result_.notes.push_back(
        fmt::format("Left in place, though no snapshot uses them now: {} outside the table's folders, such "
                    "as {}. They may belong to another table. --json lists them.",
                    counted(std::ssize(outside_), "file"), outside_.front()));
  }

  const plan::Step& step_;
  const table::Table& table_;
  const RepairContext& context_;
  table::QuarantineRecord record_;
  StepResult result_;
  std::int64_t marks_carried_ = 0;

  // The selection of the last commit attempt.
  ExpirySelection selection_;
  std::optional<ReachableFiles> reachable_;
  std::vector<std::string> outside_;
  std::string unreadable_;
  std::int64_t unrecorded_ = 0;
  /// Some file of the record is outside the metadata folder.
  bool frees_rows_ = false;
};

}  // namespace

StepResult run_expire(const plan::Step& step, const table::Table& table, const RepairContext& context) {
  if (!step.expiry) fail_invalid("the step does not say what to expire");
  return Expiration(step, table, context).run();
}

}  // namespace icekeel::maintain
