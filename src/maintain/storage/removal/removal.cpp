#include "maintain/storage/removal/removal.h"

#include <algorithm>
#include <ranges>

#include "base/cancellation.h"
#include "base/json/json.h"
#include "base/text.h"
#include "io/location.h"
#include "maintain/storage/reachability/missing_files.h"
#include "maintain/storage/reachability/own_folders.h"
#include "maintain/storage/removal/refusal.h"
#include "maintain/storage/removal/snapshot_restore.h"

namespace icekeel::maintain {
namespace {

/// Updates `reachable`, and returns the table as last loaded. The walk is slow, so commits made during it are
/// added too.
table::Table catch_up(const table::Table& table, ReachableFiles& reachable) {
  const table::Table walked = reload_same(table);
  reachable.follow(walked);
  check_may_remove(walked);
  table::Table current = reload_same(table);
  if (const std::string reason = forbidden_by_properties(current.metadata); !reason.empty())
    throw Error(ErrorKind::unsupported, "nothing is deleted: " + reason);
  reachable.follow(current);
  return current;
}

void note_restored(const table::Tally& restored, Removal& removal) {
  if (restored.files == 0) return;
  removal.restored += restored;
  removal.notes.push_back(fmt::format("Restored {} from quarantine, because the table uses {}.",
                                      counted(restored.files, "file"), restored.files == 1 ? "it" : "them"));
}

void restore_referenced(const table::Table& table, const table::QuarantineRecord& record,
                        const RepairContext& context, Removal& removal) {
  QuarantineRestorer restorer(table, {&record, 1});
  ReachableFiles reachable(table, context.resources, restorer.before_reading());
  reachable.follow(reload_same(table));
  restorer.restore_used(reachable);
  note_restored(restorer.restored(), removal);
}

/// Whether a commit that was made while files were moving may name one of them.
bool has_come_into_use(const table::Table& table, std::span<const table::HeldFile> moved,
                       ReachableFiles& reachable) {
  try {
    reachable.follow(reload_same(table));
  } catch (const Error&) {
    return true;
  }
  return std::ranges::any_of(
      moved, [&](const table::HeldFile& file) { return reachable.may_use(file.original.location); });
}

/// The record's files that are in the table's own folders and unreferenced, each with its quarantine
/// location.
std::vector<table::HeldFile> unused_files(const table::Table& table, const table::QuarantineRecord& record,
                                          ReachableFiles& reachable) {
  OwnFolders own(catch_up(table, reachable));
  const std::string folder = table::files_folder(table.metadata, record);
  std::vector<table::HeldFile> unused;
  for (std::size_t i = 0; i < record.files.size(); ++i) {
    const table::RecordedFile& file = record.files[i];
    if (reachable.may_use(file.location) || !own.hold(file.location)) continue;
    unused.push_back({file, record.disposal == table::Disposal::move
                                ? io::child_of(folder, table::held_name(record, i))
                                : file.location});
  }
  return unused;
}

/// A paused run may wake after its lease has lapsed, and delete one more batch. So a purge first marks the
/// record as being deleted, and only then checks the table for the last time. A restore does these in the
/// reverse order.
void announce_purge(const table::Table& table, std::span<table::QuarantineRecord> chosen,
                    const Lease& lease) {
  if (!lease.can_lapse()) return;
  for (table::QuarantineRecord& record : chosen) {
    lease.confirm();
    record.state = table::RecordState::purging;
    save_record(table, record);
  }
}

/// What a record's files weigh, if they wait in place. They all stop waiting with the record, even those that
/// are gone or in use again.
std::int64_t waiting_bytes(const table::QuarantineRecord& record) {
  if (record.disposal != table::Disposal::wait) return 0;
  return std::ranges::fold_left(record.files | std::views::transform(&table::RecordedFile::size_bytes),
                                std::int64_t{0}, std::plus());
}

void count_left_quarantine(std::int64_t bytes, const RepairContext& context) {
  if (context.resources.receipt) context.resources.receipt->bytes_left_quarantine += bytes;
}

void delete_at_once(const table::Table& table, table::QuarantineRecord& record, ReachableFiles& reachable,
                    const RepairContext& context, Removal& removal) {
  announce_purge(table, {&record, 1}, *context.lease);
  std::vector<table::HeldFile> files = unused_files(table, record, reachable);
  // Files that a killed run has deleted are not counted again. On an object store, checking that would cost
  // requests.
  if (!table.store->is_remote(table.metadata.location))
    std::erase_if(files, [&](const table::HeldFile& file) { return !table.store->stat(file.held_at); });
  const std::size_t failures = removal.failures.size();
  delete_files(table, std::move(files), context, removal);
  if (removal.failures.size() > failures) return;
  record.state = table::RecordState::held;
  drop_record(table, record);
}

void move_to_quarantine(const table::Table& table, table::QuarantineRecord& record, ReachableFiles& reachable,
                        const RepairContext& context, Removal& removal) {
  const std::vector<table::HeldFile> files = unused_files(table, record, reachable);
  const std::size_t failures = removal.failures.size();
  if (!files.empty()) make_files_folder(table, record);
  move_files(table, files, context, removal);
  if (removal.failures.size() == failures) record.state = table::RecordState::held;
  // A file that a writer has just come to use must not be left in quarantine.
  const Uncancellable until_the_table_is_whole;
  table.store->sync(table::files_folder(table.metadata, record));
  save_record(table, record);
  if (has_come_into_use(table, files, reachable)) restore_referenced(table, record, context, removal);
}

void carry_out(const table::Table& table, table::QuarantineRecord& record, ReachableFiles& reachable,
               const RepairContext& context, Removal& removal) {
  removal.notes.append_range(put_back_conflicted_refs(table, record, context));
  if (record.disposal == table::Disposal::remove)
    return delete_at_once(table, record, reachable, context, removal);
  if (record.disposal == table::Disposal::move)
    return move_to_quarantine(table, record, reachable, context, removal);
  context.lease->check_time();
  record.state = table::RecordState::held;
  save_record(table, record);
  removal.quarantined += table::tally_of(table::held_files(table, record));
}

bool has_expired_all(const TableMetadata& table, const table::QuarantineRecord& record) {
  return std::ranges::none_of(record.snapshots,
                              [&](const Snapshot& gone) { return table.find_snapshot(gone.id) != nullptr; });
}

void finish(const table::Table& table, table::QuarantineRecord& record, const RepairContext& context,
            Removal& removal) {
  const std::int64_t before = removal.quarantined.files + removal.deleted.files;
  const bool keeps_files = record.disposal != table::Disposal::remove;
  if (record.action == to_string(policy::Action::expire)) {
    // The expiry's commit was never made, or is still in flight.
    if (!has_expired_all(table.metadata, record)) return;
    const std::int64_t now_ms = context.resources.clock();
    record.purge_after_ms = std::max(record.purge_after_ms, now_ms + context.quarantine.keep_ms);
    ReachableFiles reachable(table, context.resources);
    remove_unused(table, record, reachable, context, removal);
  } else {
    // Orphans are identified by their age and by a listing, so the remaining ones are left for a new scan.
    record.state = table::RecordState::held;
    save_record(table, record);
    // The record's run may be only paused. If that run were then killed, only this record would lead to the
    // files that it had moved.
    if (keeps_files) return;
  }
  if (const std::int64_t files = removal.quarantined.files + removal.deleted.files - before; files > 0) {
    removal.notes.push_back(
        fmt::format("Finished an interrupted expiry, {}: {} {}.", record.id, counted(files, "file"),
                    keeps_files ? "in quarantine until " + format_minute(record.purge_after_ms) : "deleted"));
  }
  if (record.state == table::RecordState::held && table::held_files(table, record).empty())
    drop_record(table, record);
}

/// Removes from a record the files that are gone, or were modified after it was written: those now belong to
/// someone else.
void keep_unchanged(const table::Table& table, table::QuarantineRecord& record, const RepairContext& context,
                    Removal& removal) {
  std::vector<std::string> locations;
  for (const table::HeldFile& file : table::held_files(table, record)) locations.push_back(file.held_at);
  const auto objects = look_up(table, locations);
  std::vector<table::RecordedFile> unchanged;
  std::int64_t changed = 0;
  for (auto&& [file, object] : std::views::zip(record.files, objects)) {
    if (!object) continue;
    const bool is_same = !object->is_folder && !object->is_link && object->size_bytes == file.size_bytes &&
                         object->modified_ms <= record.stored_ms;
    is_same ? unchanged.push_back(std::move(file)) : void(++changed);
  }
  const std::int64_t bytes_before = waiting_bytes(record);
  record.files = std::move(unchanged);
  count_left_quarantine(bytes_before - waiting_bytes(record), context);
  if (changed > 0) {
    removal.notes.push_back(fmt::format("Left in place: {} of {} that changed after the expiry.",
                                        counted(changed, "file"), record.id));
  }
}

void purge_into(const table::Table& table, std::vector<table::QuarantineRecord> chosen,
                const RepairContext& context, Removal& removal) {
  std::vector<table::QuarantineRecord> others = table::read_records(table).records;
  QuarantineRestorer restorer(table, others);
  ReachableFiles reachable(table, context.resources, restorer.before_reading());
  reachable.follow(reload_same(table));
  for (table::QuarantineRecord& record : chosen) {
    if (record.disposal == table::Disposal::wait) keep_unchanged(table, record, context, removal);
  }
  announce_purge(table, chosen, *context.lease);
  OwnFolders own(catch_up(table, reachable));
  restorer.restore_used(reachable);
  note_restored(restorer.restored(), removal);

  // A file that was referenced again, and expired again, starts a new quarantine period.
  std::erase_if(others, [&](const table::QuarantineRecord& record) {
    return std::ranges::contains(chosen, record.id, &table::QuarantineRecord::id);
  });
  const NameSet waiting_longer = waiting_names(table, others, context.resources.memory_bytes / 16);
  RealNames names(table.store);
  NameSet seen(context.resources.memory_bytes / 16);
  for (const table::QuarantineRecord& record : chosen) {
    std::vector<table::HeldFile> files = table::held_files(table, record);
    std::erase_if(files, [&](const table::HeldFile& file) {
      if (record.disposal != table::Disposal::wait) return false;
      const std::string name = names.of(file.held_at);
      return reachable.may_use(file.held_at) || !own.hold(file.held_at) || waiting_longer.contains(name) ||
             !seen.insert(name);
    });
    const table::Tally before = removal.deleted;
    const std::size_t failures = removal.failures.size();
    delete_files(table, std::move(files), context, removal);
    if (record.disposal == table::Disposal::move)
      count_left_quarantine(removal.deleted.bytes - before.bytes, context);
    if (removal.failures.size() == failures) count_left_quarantine(waiting_bytes(record), context);
    if (removal.deleted.files > before.files) {
      removal.notes.push_back(fmt::format("Purged {} from quarantine: {}, which frees {}.", record.id,
                                          counted(removal.deleted.files - before.files, "file"),
                                          format_bytes(removal.deleted.bytes - before.bytes)));
    }
    if (removal.failures.size() == failures) drop_record(table, record);
    if (removal.failures.size() > failures && is_cancelled()) return;
  }
}

/// Finishes those of `records` that are pending, and purges those for which `is_due` holds.
void finish_and_purge(const table::Table& table, std::span<const table::QuarantineRecord> records,
                      const std::function<bool(const table::QuarantineRecord&)>& is_due,
                      const RepairContext& context, Removal& removal) {
  std::vector<table::QuarantineRecord> due;
  for (table::QuarantineRecord record : records) {
    if (record.is_pending() || record.disposal == table::Disposal::remove)
      finish(table, record, context, removal);
    if (is_due(record)) due.push_back(std::move(record));
  }
  if (removal.failures.empty() && !due.empty()) purge_into(table, std::move(due), context, removal);
}

}  // namespace

void remove_unused(const table::Table& table, table::QuarantineRecord& record, ReachableFiles& reachable,
                   const RepairContext& context, Removal& removal) {
  try {
    carry_out(table, record, reachable, context, removal);
  } catch (const std::exception&) {
    removal.failures.push_back(current_error());
  }
}

Removal purge(const table::Table& table, std::span<const table::QuarantineRecord> chosen,
              const RepairContext& context) {
  Removal removal;
  finish_and_purge(table, chosen, [](const table::QuarantineRecord&) { return true; }, context, removal);
  return removal;
}

Removal process_quarantine(const table::Table& table, const RepairContext& context) {
  Removal removal;
  try {
    const table::Records found = table::read_records(table);
    for (const Error& error : found.unreadable)
      removal.notes.push_back(fmt::format("Left alone: {}.", error.what()));
    const auto is_due = [&](const table::QuarantineRecord& record) {
      return record.state == table::RecordState::purging ||
             record.purge_after_ms <= context.resources.clock();
    };
    finish_and_purge(table, found.records, is_due, context, removal);
  } catch (const std::exception&) {
    removal.failures.push_back(current_error());
  }
  return removal;
}

void add_removal(const Removal& removal, StepResult& result) {
  result.objects_quarantined += removal.quarantined.files;
  result.actual.objects_deleted = result.actual.objects_deleted.value_or(0) + removal.deleted.files;
  result.actual.bytes_freed = result.actual.bytes_freed.value_or(0) + removal.deleted.bytes;
  for (const std::string& note : removal.notes) {
    if (!std::ranges::contains(result.notes, note)) result.notes.push_back(note);
  }
  if (removal.failures.empty()) return;
  for (const Error& error : removal.failures) result.details["failures"].push_back(error.what());
  if (result.status != StepStatus::done && result.status != StepStatus::skipped) return;
  Error failure = removal.failures.front();
  if (removal.failures.size() > 1)
    failure.add_context(fmt::format("the first of {}", counted(std::ssize(removal.failures), "failure")));
  if (failure.next_step().empty()) failure.set_next_step("Fix that, and run the command again.");
  result.status = StepStatus::failed;
  result.reason = failure.what();
  result.failure = std::move(failure);
}

void describe_record(const table::Table& table, const table::QuarantineRecord& record,
                     const table::Tally& held, StepResult& result) {
  if (record.disposal == table::Disposal::remove) return;
  const bool waits = record.disposal == table::Disposal::wait;
  result.details["quarantine"] = {
      {"id", record.id},
      {"location", waits ? table.metadata.location : table::files_folder(table.metadata, record)},
      {"in_place", waits},
      {"bytes", held.bytes},
      {"purge_after", instant_json(record.purge_after_ms)}};
  if (held.files == 0) return;
  result.notes.push_back(
      fmt::format("{}, as {}. The {} will be freed by the first expire, orphans or fix after {}, or at once "
                  "by `icekeel quarantine purge`.",
                  waits ? fmt::format("Put {} in quarantine, without moving any", counted(held.files, "file"))
                        : fmt::format("Moved {} to quarantine", counted(held.files, "file")),
                  record.id, format_bytes(held.bytes), format_minute(record.purge_after_ms)));
}

}  // namespace icekeel::maintain
