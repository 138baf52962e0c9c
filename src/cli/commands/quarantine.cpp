#include "engine/changes/quarantine.h"

#include <algorithm>

#include "base/text.h"
#include "cli/run_change.h"
#include "table/quarantine/records.h"
#include "table/select.h"

namespace icekeel::cli {
namespace {

struct QuarantineFlags {
  std::string action;
  std::string table;
  std::string id;
  std::string snapshot;
  std::string tag;
};

Json record_json(const table::Table& table, const table::QuarantineRecord& record,
                 const std::vector<table::HeldFile>& held, bool names_files) {
  Json snapshots = Json::array();
  for (const Snapshot& snapshot : record.snapshots) {
    snapshots.push_back({{"snapshot_id", std::to_string(snapshot.id)},
                         {"committed_at", instant_json(snapshot.timestamp_ms)}});
  }
  const bool waits = record.disposal == table::Disposal::wait;
  Json json = {{"id", record.id},
               {"action", record.action},
               {"state", to_string(record.state)},
               {"location", waits ? table.metadata.location : table::files_folder(table.metadata, record)},
               {"in_place", waits},
               {"created_at", instant_json(record.created_ms)},
               {"purge_after", instant_json(record.purge_after_ms)},
               {"objects", held.size()},
               {"bytes", table::tally_of(held).bytes},
               {"snapshots", std::move(snapshots)}};
  if (!names_files) return json;
  json["files"] = Json::array();
  for (const table::HeldFile& file : held)
    json["files"].push_back({{"location", file.original.location}, {"size_bytes", file.original.size_bytes}});
  return json;
}

void render_contents(terminal::Page& page, const table::QuarantineRecord& record,
                     const std::vector<table::HeldFile>& held) {
  if (!record.snapshots.empty()) page.heading("Expired snapshots");
  for (const Snapshot& snapshot : record.snapshots)
    page.line(
        {std::to_string(snapshot.id), "  ", {format_minute(snapshot.timestamp_ms), terminal::Tone::faint}},
        2);
  if (!held.empty()) page.heading("Files");
  for (const table::HeldFile& file : held) page.line({file.original.location}, 2);
}

void list(const QuarantineFlags& options, Session& session) {
  const table::Table table =
      table::load_table(table::select_table(session.access(), options.table), session.access());
  const std::vector<table::QuarantineRecord> records =
      engine::find_quarantine_records(session.engine(), table, options.id);
  Json listed = Json::array();
  std::vector<terminal::GridRow> rows;
  std::vector<table::HeldFile> held;
  for (const table::QuarantineRecord& record : records) {
    held = table::held_files(table, record);
    listed.push_back(record_json(table, record, held, !options.id.empty()));
    rows.push_back({record.id, record.action, std::string(to_string(record.state)),
                    format_count(std::ssize(record.snapshots)), format_count(std::ssize(held)),
                    format_bytes(table::tally_of(held).bytes), format_minute(record.purge_after_ms)});
  }
  if (session.wants_json()) {
    session.finish_json(
        {{"catalog", or_null(table.name.catalog)}, {"table", table.name.text}, {"records", listed}});
    return;
  }
  terminal::Page page(session.streams().screen());
  page.line({{table.name.text, terminal::Tone::strong}, rows.empty() ? ": nothing is in quarantine" : ""});
  if (!rows.empty()) {
    page.grid({terminal::left("id"), terminal::left("action"), terminal::left("state"),
               terminal::right("snapshots"), terminal::right("files"), terminal::right("size"),
               terminal::left("purged after")},
              rows);
  }
  if (!options.id.empty()) render_contents(page, records.front(), held);
  session.streams().print(page.take());
}

void run_quarantine(const QuarantineFlags& options, Session& session) {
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
  const engine::Engine& engine = session.engine();
  const engine::QuarantineRequest request{options.table, options.id};
  const engine::Approver approve = approver_of(session);
  report_change(session, options.action == "purge" ? engine::purge_quarantine(engine, request, approve)
                         : options.snapshot.empty()
                             ? engine::restore_quarantined_files(engine, request, approve)
                             : engine::restore_expired_snapshot(engine, request, options.snapshot,
                                                                options.tag, approve));
}

Runner declare_quarantine(Flags& flags) {
  auto options = std::make_shared<QuarantineFlags>();
  flags.argument("ACTION", options->action, /*required=*/true, "list, restore or purge");
  flags.argument("TABLE", options->table, /*required=*/true, "db.table, or the path of a table's folder");
  flags.argument("ID", options->id, /*required=*/false, "One record. Default: all; for restore, the newest");
  flags.text("--snapshot", "ID", options->snapshot,
             "With restore: bring this expired snapshot back as a tag");
  flags.text("--tag", "NAME", options->tag, "The name of the restored snapshot's tag. Default: restored-ID");
  return [options](Session& session) { run_quarantine(*options, session); };
}

}  // namespace

Command quarantine_command() {
  return {"quarantine", "List, restore or purge the files that expire and orphans removed",
          "  icekeel quarantine list db.events\n"
          "  icekeel quarantine restore db.events\n"
          "  icekeel quarantine restore db.events --snapshot 3055729675574597004 --tag recovered\n"
          "  icekeel quarantine purge db.events --yes",
          declare_quarantine};
}

}  // namespace icekeel::cli
