#include "engine/changes/quarantine.h"

#include "base/cancellation.h"
#include "base/text.h"
#include "edit/refs.h"
#include "maintain/storage/removal/refusal.h"
#include "maintain/storage/removal/removal.h"
#include "maintain/storage/removal/snapshot_restore.h"
#include "table/select.h"

namespace icekeel::engine {
namespace {

/// Runs `work` under the table's lease. Another run may have changed the table and its records before the
/// lease was acquired, so `work` gets a freshly loaded table.
ChangeResult under_lease(
    const Engine& engine, const table::Table& table, const ChangeSummary& summary,
    const std::function<ChangeResult(const table::Table&, const maintain::RepairContext&)>& work) {
  // Even a restore deletes: its lease, and the record or the quarantined copies.
  if (const std::string reason = table.store->restrictions(table.metadata.location).deleting;
      !reason.empty()) {
    throw Error(ErrorKind::unsupported, fmt::format("{} cannot remove files: {}", summary.action, reason),
                "Nothing changed. `icekeel doctor --access` says what the store allows.");
  }
  const auto lease = maintain::Lease::take(table, lease_length_ms(engine));
  if (!lease)
    return committed(engine, summary,
                     {table::CommitOutcome::rejected, std::string(maintain::lease_is_taken), table});
  return work(maintain::reload_same(table), {.resources = engine.resources(), .lease = lease.get()});
}

/// Reloads the records in `shown`, leaving out those that are gone.
std::vector<table::QuarantineRecord> read_again(const table::Table& table,
                                                std::span<const table::QuarantineRecord> shown) {
  std::vector<table::QuarantineRecord> records = table::read_records(table).records;
  std::erase_if(records, [&](const table::QuarantineRecord& record) {
    return !std::ranges::contains(shown, record.id, &table::QuarantineRecord::id);
  });
  return records;
}

void note_restored(const Engine& engine, const table::Tally& restored, ChangeSummary& summary) {
  summary.details["objects_restored"] = restored.files;
  if (const auto& receipt = engine.resources().receipt) receipt->bytes_left_quarantine += restored.bytes;
}

ChangeResult purged(const Engine& engine, ChangeSummary summary, const maintain::Removal& removal) {
  summary.details = {{"objects_deleted", removal.deleted.files},
                     {"bytes_freed", removal.deleted.bytes},
                     {"objects_restored", removal.restored.files}};
  if (!removal.notes.empty()) summary.effects = removal.notes;
  if (removal.failures.empty()) return finished(std::move(summary));
  for (const std::string& note : removal.notes) engine.events().warn(note);
  summary.effects = removal.notes;
  return {
      .summary = std::move(summary), .status = maintain::StepStatus::failed, .failures = removal.failures};
}

}  // namespace

std::vector<table::QuarantineRecord> find_quarantine_records(const Engine& engine, const table::Table& table,
                                                             const std::string& id) {
  table::Records found = table::read_records(table);
  for (const Error& error : found.unreadable) engine.events().warn(error.what());
  if (id.empty()) return std::move(found.records);
  const auto named = std::ranges::find(found.records, id, &table::QuarantineRecord::id);
  if (named != found.records.end()) return {std::move(*named)};
  throw Error(
      ErrorKind::not_found, fmt::format("the quarantine of {} has no '{}'", table.name.text, id),
      "To see what it has: " + command_line(engine.invocation(), {"quarantine", "list", table.name.text}));
}

ChangeResult restore_quarantined_files(const Engine& engine, const QuarantineRequest& request,
                                       const Approver& approve) {
  const StopScope stop(engine.stop_token());
  const table::Table table =
      table::load_table(table::select_named_table(engine.access(), request.table), engine.access());
  // Files may be restored to a table that another format owns, since that format may need them.
  table::check_committable(table);
  std::vector<table::QuarantineRecord> records = find_quarantine_records(engine, table, request.record_id);
  const auto is_empty = [&](const table::QuarantineRecord& record) {
    return table::held_files(table, record).empty();
  };
  // A restore that was stopped after its last move has still to sync the files, and to drop their record.
  const auto is_not_leftover = [](const table::QuarantineRecord& record) {
    return record.is_pending() || record.disposal == table::Disposal::remove || !record.snapshots.empty();
  };
  std::ranges::all_of(records, is_empty) ? std::erase_if(records, is_not_leftover)
                                         : std::erase_if(records, is_empty);
  ChangeSummary summary{
      .table = table.name, .action = "quarantine restore", .details = {{"objects_restored", 0}}};
  if (records.empty()) return finished(summary);
  const table::QuarantineRecord& record = records.back();
  const table::Tally held = table::tally_of(table::held_files(table, record));
  summary.effects = {fmt::format("{} {} ({}) of {}",
                                 record.disposal == table::Disposal::wait ? "release" : "move back",
                                 counted(held.files, "file"), format_bytes(held.bytes), record.id)};
  if (held.files == 0) summary.effects = {fmt::format("drop the record {}, which holds no file", record.id)};
  summary.details["id"] = record.id;
  if (!record.snapshots.empty()) {
    engine.events().warn(
        "the snapshots stay expired, so these files will be orphans; --snapshot brings one back as a tag");
  }
  summary.is_destructive = true;
  if (!may_proceed(engine, summary, approve)) return {summary};
  return under_lease(
      engine, table, summary, [&](const table::Table& current, const maintain::RepairContext& context) {
        const std::vector<table::QuarantineRecord> now = read_again(current, {&record, 1});
        if (now.empty() || now.front().state == table::RecordState::purging)
          throw Error(ErrorKind::not_found, fmt::format("another run has purged {}", record.id));
        note_restored(engine, maintain::restore_record(current, now.front(), *context.lease), summary);
        return finished(summary);
      });
}

ChangeResult restore_expired_snapshot(const Engine& engine, const QuarantineRequest& request,
                                      const std::string& snapshot_id, std::string tag,
                                      const Approver& approve) {
  const StopScope stop(engine.stop_token());
  const table::Table table = load_table_to_change(engine, request.table);
  const auto id = parse_integer(snapshot_id);
  std::optional<Snapshot> expired;
  for (const table::QuarantineRecord& record : find_quarantine_records(engine, table, request.record_id)) {
    const auto found = std::ranges::find(record.snapshots, id, &Snapshot::id);
    if (found != record.snapshots.end()) expired = *found;
  }
  if (!expired) {
    throw Error(ErrorKind::not_found,
                fmt::format("--snapshot: the quarantine has no snapshot '{}'", snapshot_id),
                "`icekeel quarantine list TABLE ID` shows the snapshots of a record.");
  }
  if (tag.empty()) tag = "restored-" + snapshot_id;
  edit::plan_ref_change(table.metadata,
                        {.name = tag, .is_branch = false});  // Throws if it cannot be a new tag.
  ChangeSummary summary{.table = table.name,
                        .action = "quarantine restore",
                        .effects = {fmt::format("bring back snapshot {}, of {}, and its files, as the tag {}",
                                                expired->id, format_minute(expired->timestamp_ms), tag)},
                        .details = {{"tag", tag}, {"restored_snapshot_id", std::to_string(expired->id)}},
                        .undo = command_line(engine.invocation(), {"ref", "drop", table.name.text, tag})};
  summary.is_destructive = true;
  if (!may_proceed(engine, summary, approve)) return {summary};
  return under_lease(engine, table, summary,
                     [&](const table::Table& current, const maintain::RepairContext& context) {
                       const maintain::SnapshotRestore restore =
                           maintain::restore_snapshot(current, *expired, tag, {.is_branch = false}, context);
                       note_restored(engine, restore.restored, summary);
                       return committed(engine, summary, restore.commit);
                     });
}

ChangeResult purge_quarantine(const Engine& engine, const QuarantineRequest& request,
                              const Approver& approve) {
  const StopScope stop(engine.stop_token());
  const table::Table table = load_table_to_change(engine, request.table);
  maintain::check_may_remove(table, /*has_neighbour=*/true);
  const std::vector<table::QuarantineRecord> records =
      find_quarantine_records(engine, table, request.record_id);
  ChangeSummary summary{.table = table.name, .action = "quarantine purge"};
  for (const table::QuarantineRecord& record : records) {
    const table::Tally held = table::tally_of(table::held_files(table, record));
    summary.effects.push_back(
        fmt::format("permanently delete {} ({}) of {}{}, except any that the table uses",
                    counted(held.files, "file"), format_bytes(held.bytes), record.id,
                    record.is_pending() ? " and those that it has yet to quarantine" : ""));
  }
  if (records.empty()) return purged(engine, std::move(summary), {});
  summary.is_destructive = true;
  if (!may_proceed(engine, summary, approve)) return {summary};
  return under_lease(
      engine, table, summary, [&](const table::Table& current, const maintain::RepairContext& context) {
        return purged(engine, summary, maintain::purge(current, read_again(current, records), context));
      });
}

}  // namespace icekeel::engine
