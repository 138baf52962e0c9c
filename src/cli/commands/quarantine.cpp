#include <algorithm>

#include "base/interrupt.h"
#include "base/text.h"
#include "cli/changing.h"
#include "cli/repairing.h"
#include "cli/row_output.h"
#include "edit/refs.h"
#include "repair/storage/refusal.h"
#include "repair/storage/removal.h"
#include "repair/storage/revival.h"
#include "table/select.h"

namespace icekeel {
namespace {

struct QuarantineFlags {
  std::string action;
  std::string table;
  std::string id;
  std::string snapshot;
  std::string tag;
};

/// All of the table's, or the one that was named.
std::vector<QuarantineRecord> chosen_records(const QuarantineFlags& options, const Table& table,
                                             Session& session) {
  Records found = read_records(table);
  for (const Error& error : found.unreadable) session.access().events.warn(error.what());
  if (options.id.empty()) return std::move(found.records);
  const auto named = std::ranges::find(found.records, options.id, &QuarantineRecord::id);
  if (named != found.records.end()) return {std::move(*named)};
  throw Error(ErrorKind::not_found,
              fmt::format("the quarantine of {} has no '{}'", table.name.text, options.id),
              "To see what it has: " + command_line(session, {"quarantine", "list", table.name.text}));
}

/// Runs `work` under the table's lease. Another run may have changed the table and its records until then, so
/// `work` gets the table afresh.
ExitStatus under_lease(Session& session, const Table& table, const Intent& intent,
                       const std::function<ExitStatus(const Table&, const RepairContext&)>& work) {
  const InterruptGuard guard;
  const auto lease = Lease::take(table, lease_length_ms(session));
  if (!lease)
    return report_commit(session, intent, {CommitOutcome::rejected, std::string(lease_is_taken), table});
  return work(reload_same(table),
              {.resources = row_resources(session), .commit = commit_context(session), .lease = lease.get()});
}

/// Those of `shown` that are still there, as they are now.
std::vector<QuarantineRecord> read_again(const Table& table, std::span<const QuarantineRecord> shown) {
  std::vector<QuarantineRecord> records = read_records(table).records;
  std::erase_if(records, [&](const QuarantineRecord& record) {
    return !std::ranges::contains(shown, record.id, &QuarantineRecord::id);
  });
  return records;
}

Json record_json(const Table& table, const QuarantineRecord& record, const std::vector<HeldFile>& held,
                 bool names_files) {
  Json snapshots = Json::array();
  for (const Snapshot& snapshot : record.snapshots) {
    snapshots.push_back({{"snapshot_id", std::to_string(snapshot.id)},
                         {"committed_at", instant_json(snapshot.timestamp_ms)}});
  }
  const bool waits = record.disposal == Disposal::wait;
  Json json = {{"id", record.id},
               {"action", record.action},
               {"state", to_string(record.state)},
               {"location", waits ? table.metadata.location : files_folder(table.metadata, record)},
               {"in_place", waits},
               {"created_at", instant_json(record.created_ms)},
               {"purge_after", instant_json(record.purge_after_ms)},
               {"objects", held.size()},
               {"bytes", tally_of(held).bytes},
               {"snapshots", std::move(snapshots)}};
  if (!names_files) return json;
  json["files"] = Json::array();
  for (const HeldFile& file : held)
    json["files"].push_back({{"location", file.original.location}, {"size_bytes", file.original.size_bytes}});
  return json;
}

void render_contents(Page& page, const QuarantineRecord& record, const std::vector<HeldFile>& held) {
  if (!record.snapshots.empty()) page.heading("Expired snapshots");
  for (const Snapshot& snapshot : record.snapshots)
    page.line({std::to_string(snapshot.id), "  ", {format_minute(snapshot.timestamp_ms), Tone::faint}}, 2);
  if (!held.empty()) page.heading("Files");
  for (const HeldFile& file : held) page.line({file.original.location}, 2);
}

ExitStatus list(const QuarantineFlags& options, Session& session) {
  const Table table = load_table(select_table(session.access(), options.table), session.access());
  const std::vector<QuarantineRecord> records = chosen_records(options, table, session);
  Json listed = Json::array();
  std::vector<GridRow> rows;
  std::vector<HeldFile> held;
  for (const QuarantineRecord& record : records) {
    held = held_files(table, record);
    listed.push_back(record_json(table, record, held, !options.id.empty()));
    rows.push_back({record.id, record.action, std::string(to_string(record.state)),
                    format_count(std::ssize(record.snapshots)), format_count(std::ssize(held)),
                    format_bytes(tally_of(held).bytes), format_minute(record.purge_after_ms)});
  }
  if (session.wants_json()) {
    session.finish_json(
        {{"catalog", or_null(table.name.catalog)}, {"table", table.name.text}, {"records", listed}});
    return ExitStatus::done;
  }
  Page page(session.streams().screen());
  page.line({{table.name.text, Tone::strong}, rows.empty() ? ": nothing is in quarantine" : ""});
  if (!rows.empty()) {
    page.grid({left("id"), left("action"), left("state"), right("snapshots"), right("files"), right("size"),
               left("purged after")},
              rows);
  }
  if (!options.id.empty()) render_contents(page, records.front(), held);
  session.streams().print(page.take());
  return ExitStatus::done;
}

ExitStatus restore_snapshot(const QuarantineFlags& options, const Table& table, Session& session) {
  const auto id = parse_integer(options.snapshot);
  std::optional<Snapshot> expired;
  for (const QuarantineRecord& record : chosen_records(options, table, session)) {
    const auto found = std::ranges::find(record.snapshots, id, &Snapshot::id);
    if (found != record.snapshots.end()) expired = *found;
  }
  if (!expired) {
    throw Error(ErrorKind::not_found,
                fmt::format("--snapshot: the quarantine has no snapshot '{}'", options.snapshot),
                "`icekeel quarantine list TABLE ID` shows the snapshots of a record.");
  }
  const std::string tag = options.tag.empty() ? "restored-" + options.snapshot : options.tag;
  plan_ref_change(table.metadata, {.name = tag, .is_branch = false});  // Throws if it cannot be a new tag.
  Intent intent{.table = table.name,
                .action = "quarantine restore",
                .effects = {fmt::format("bring back snapshot {}, of {}, and its files, as the tag {}",
                                        expired->id, format_minute(expired->timestamp_ms), tag)},
                .details = {{"tag", tag}, {"restored_snapshot_id", std::to_string(expired->id)}},
                .undo = command_line(session, {"ref", "drop", table.name.text, tag})};
  if (const auto status = stop_unless_confirmed(session, intent)) return *status;
  return under_lease(session, table, intent, [&](const Table& current, const RepairContext& context) {
    const Revival revival = revive_snapshot(current, *expired, tag, {.is_branch = false}, context);
    intent.details["objects_restored"] = revival.restored.files;
    return report_commit(session, intent, revival.commit);
  });
}

ExitStatus restore(const QuarantineFlags& options, const Table& table, Session& session) {
  std::vector<QuarantineRecord> records = chosen_records(options, table, session);
  const auto is_empty = [&](const QuarantineRecord& record) { return held_files(table, record).empty(); };
  // A restore that was stopped after its last move has still to sync the files, and to drop their record.
  const auto is_no_remnant = [](const QuarantineRecord& record) {
    return record.is_pending() || record.disposal == Disposal::remove || !record.snapshots.empty();
  };
  std::ranges::all_of(records, is_empty) ? std::erase_if(records, is_no_remnant)
                                         : std::erase_if(records, is_empty);
  Intent intent{.table = table.name, .action = "quarantine restore", .details = {{"objects_restored", 0}}};
  if (records.empty()) return report_done(session, intent);
  const QuarantineRecord& record = records.back();
  const Tally held = tally_of(held_files(table, record));
  intent.effects = {fmt::format("{} {} ({}) of {}",
                                record.disposal == Disposal::wait ? "release" : "move back",
                                counted(held.files, "file"), format_bytes(held.bytes), record.id)};
  if (held.files == 0) intent.effects = {fmt::format("drop the record {}, which holds no file", record.id)};
  intent.details["id"] = record.id;
  if (!record.snapshots.empty()) {
    session.access().events.warn(
        "the snapshots stay expired, so these files will be orphans; --snapshot brings one back as a tag");
  }
  if (const auto status = stop_unless_confirmed(session, intent)) return *status;
  return under_lease(session, table, intent, [&](const Table& current, const RepairContext& context) {
    const std::vector<QuarantineRecord> now = read_again(current, {&record, 1});
    if (now.empty() || now.front().state == RecordState::purging)
      throw Error(ErrorKind::not_found, fmt::format("another run has purged {}", record.id));
    intent.details["objects_restored"] = restore_record(current, now.front(), *context.lease).files;
    return report_done(session, intent);
  });
}

ExitStatus report_purge(Session& session, const Table& table, Intent intent, const Removal& removal) {
  intent.details = {{"objects_deleted", removal.deleted.files},
                    {"bytes_freed", removal.deleted.bytes},
                    {"objects_restored", removal.restored.files}};
  if (!removal.notes.empty()) intent.effects = removal.notes;
  if (removal.failures.empty()) return report_done(session, intent);
  for (const std::string& note : removal.notes) session.access().events.warn(note);
  for (const Error& error : removal.failures) session.report({table.name, error});
  intent.details.update({{"catalog", or_null(table.name.catalog)},
                         {"table", table.name.text},
                         {"action", intent.action},
                         {"status", "failed"}});
  if (session.wants_json()) session.finish_json(intent.details);
  return ExitStatus::failed;
}

ExitStatus purge_records(const QuarantineFlags& options, const Table& table, Session& session) {
  check_may_remove(table, /*has_neighbour=*/true);
  const std::vector<QuarantineRecord> records = chosen_records(options, table, session);
  Intent intent{.table = table.name, .action = "quarantine purge"};
  for (const QuarantineRecord& record : records) {
    const Tally held = tally_of(held_files(table, record));
    intent.effects.push_back(fmt::format("delete for good {} ({}) of {}{}, but for any that the table uses",
                                         counted(held.files, "file"), format_bytes(held.bytes), record.id,
                                         record.is_pending() ? " and those it has yet to take" : ""));
  }
  if (records.empty()) return report_purge(session, table, std::move(intent), {});
  if (const auto status = stop_unless_confirmed(session, intent)) return *status;
  return under_lease(session, table, intent, [&](const Table& current, const RepairContext& context) {
    return report_purge(session, table, intent, purge(current, read_again(current, records), context));
  });
}

ExitStatus run_quarantine(const QuarantineFlags& options, Session& session) {
  static const std::vector<std::string> actions = {"list", "restore", "purge"};
  if (!std::ranges::contains(actions, options.action)) {
    throw Error(ErrorKind::usage, fmt::format("'{}' is not something that `quarantine` does", options.action),
                suggest_one_of(options.action, actions));
  }
  if (!options.snapshot.empty() && options.action != "restore")
    throw Error(ErrorKind::usage, "--snapshot is for `quarantine restore`");
  if (!options.tag.empty() && options.snapshot.empty())
    throw Error(ErrorKind::usage, "--tag needs --snapshot",
                "`icekeel quarantine list TABLE ID` shows the choices.");
  if (options.action == "list") return list(options, session);
  const Table table = load_table(select_named_table(session.access(), options.table), session.access());
  // Files may go back to a table that another format owns: that one may be missing them.
  options.action == "restore" && options.snapshot.empty() ? check_committable(table) : check_writable(table);
  if (options.action == "purge") return purge_records(options, table, session);
  return options.snapshot.empty() ? restore(options, table, session)
                                  : restore_snapshot(options, table, session);
}

Runner declare_quarantine(Flags& flags) {
  auto options = std::make_shared<QuarantineFlags>();
  flags.argument("ACTION", options->action, /*required=*/true, "list, restore or purge");
  flags.argument("TABLE", options->table, /*required=*/true, "db.table, or the path of a table's folder");
  flags.argument("ID", options->id, /*required=*/false, "One record. Default: all; for restore, the newest");
  flags.text("--snapshot", "ID", options->snapshot,
             "With restore: bring this expired snapshot back as a tag");
  flags.text("--tag", "NAME", options->tag, "That tag's name. Default: restored-ID");
  return [options](Session& session) { return run_quarantine(*options, session); };
}

}  // namespace

Command quarantine_command() {
  return {"quarantine", "List, restore or purge the files that expire and orphans took out",
          "  icekeel quarantine list db.events\n"
          "  icekeel quarantine restore db.events\n"
          "  icekeel quarantine restore db.events --snapshot 3055729675574597004 --tag recovered\n"
          "  icekeel quarantine purge db.events --yes",
          declare_quarantine};
}

}  // namespace icekeel
