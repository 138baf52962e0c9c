#include "repair/upgrade.h"

#include "base/interrupt.h"
#include "base/text.h"
#include "cli/changing.h"
#include "cli/row_output.h"
#include "health/writers.h"
#include "repair/executor.h"
#include "table/select.h"

namespace icekeel {
namespace {

struct UpgradeFlags {
  std::vector<std::string> tables;
  std::vector<std::string> excluded;
  bool all = false;
  std::optional<std::int64_t> version;
};

constexpr std::string_view one_way =
    "An upgrade is one-way. Engines that only read leave no trace in a table, so ask its readers too.";
constexpr std::string_view known_readers =
    "Athena engine 3 cannot read version 3, and PyIceberg cannot write it.";

Json readiness_json(const Table& table, const Readiness& readiness) {
  Json engines = Json::array();
  for (const auto& [engine, commits] : readiness.engines)
    engines.push_back({{"engine", engine}, {"name", describe(Writer{engine})}, {"commits", commits}});
  return {{"catalog", or_null(table.name.catalog)},
          {"table", table.name.text},
          {"action", "upgrade"},
          {"status", readiness.has_work && readiness.refusal.empty() ? "planned" : "skipped"},
          {"format_version", readiness.format_version},
          {"engines", engines},
          {"risks", readiness.risks},
          {"gains", readiness.gains},
          {"position_delete_files", readiness.position_deletes.files},
          {"position_delete_bytes", readiness.position_deletes.bytes},
          {"refusal", readiness.refusal.empty() ? Json() : Json(readiness.refusal)}};
}

std::string readiness_text(const Screen& screen, const Json& tables, int version) {
  Page page(screen);
  for (const Json& table : tables) {
    const Span verdict = !table["refusal"].is_null()    ? Span("cannot be upgraded", Tone::high)
                         : table["status"] == "skipped" ? Span("nothing to change")
                         : table["risks"].empty()       ? Span("ready", Tone::good)
                                                        : Span("check its engines first", Tone::medium);
    page.line({{table["table"].get<std::string>(), Tone::strong},
               fmt::format(", version {}: ", table["format_version"].get<int>()),
               verdict});
    if (!table["refusal"].is_null()) page.fact("Why", table["refusal"].get<std::string>());
    if (table["status"] == "skipped") continue;
    std::vector<std::string> engines;
    for (const Json& engine : table["engines"])
      engines.push_back(
          fmt::format("{} ({})", engine["name"].get<std::string>(), counted(engine["commits"], "commit")));
    page.fact("Written by", engines.empty() ? "nothing yet" : join(engines, ", "));
    for (const Json& risk : table["risks"]) page.fact("Risk", {risk.get<std::string>(), Tone::medium});
    for (const Json& gain : table["gains"]) page.fact("Gain", gain.get<std::string>());
  }
  page.line();
  page.paragraph(version > 2 ? fmt::format("{} {}", one_way, known_readers) : std::string(one_way), 0);
  return page.take();
}

StepStatus upgrade_one(const TableSource& source, int version, Json& json, Session& session) {
  StepResult result;
  try {
    result = upgrade_table(load_table(source, session.access()), version,
                           {row_resources(session), commit_context(session)});
  } catch (const std::exception&) {
    result = {.status = StepStatus::failed, .failure = current_error()};
  }
  const Change deletes = result.actual.delete_files.value_or(Change{});
  json.update(result.details);
  json.update({{"status", to_string(result.status)},
               {"delete_files_removed", deletes.removed},
               {"delete_files_added", deletes.added}});
  if (result.status != StepStatus::done) {
    session.report(
        {source.name, result.failure.value_or(Error(ErrorKind::io, "not finished: " + result.reason,
                                                    "It is safe to run this again."))});
  } else if (!session.wants_json()) {
    Page page(session.streams().screen());
    page.line({{source.name.text, Tone::strong},
               ": ",
               {fmt::format("now version {}", json["format_version"].get<int>()), Tone::good}});
    if (deletes.removed > 0)
      page.line({fmt::format("turned {} into {}", counted(deletes.removed, "delete file"),
                             counted(deletes.added, "vector"))},
                2);
    page.line(
        {fmt::format("read its {} again, and they are the same", counted(json["proof"]["rows"], "row"))}, 2);
    session.streams().print(page.take());
  }
  return result.status;
}

/// Shows the report. Nothing means go ahead.
std::optional<ExitStatus> stop_after_report(const UpgradeFlags& flags, const Json& tables, bool has_work,
                                            Session& session) {
  const int version = static_cast<int>(*flags.version);
  const bool only_looks = session.is_dry_run() || (flags.tables.empty() && !flags.all);
  const bool asks = has_work && !only_looks && !session.is_confirmed() && can_ask();
  if (!asks && !session.wants_json())
    session.streams().print(readiness_text(session.streams().screen(), tables, version));
  if (has_work && only_looks && !session.is_dry_run() && !session.wants_json())
    session.streams().print("Nothing has changed. To upgrade, name tables or pass --all.\n");
  if (!has_work || only_looks) return session.has_failures() ? ExitStatus::failed : ExitStatus::done;
  if (session.is_confirmed() || (asks && ask_to_go_ahead(session, readiness_text({}, tables, version))))
    return std::nullopt;
  session.report({.error = unconfirmed_error()});
  return asks ? ExitStatus::failed : ExitStatus::wrong_usage;
}

ExitStatus run_upgrade(const UpgradeFlags& flags, Session& session) {
  if (!flags.version || *flags.version > newest_format_version)
    throw Error(ErrorKind::usage, "--to must be 2 or 3", "For example: --to 3");
  if (flags.all && !flags.tables.empty())
    throw Error(ErrorKind::usage, "--all is given together with tables", "Name tables, or pass --all.");
  const int version = static_cast<int>(*flags.version);
  const std::vector<TableSource> sources = select_tables(session.access(), flags.tables, flags.excluded);
  Json tables = Json::array();
  std::vector<std::pair<const TableSource*, std::size_t>> ready;
  for (const TableSource& source : sources) {
    try {
      const Table table = load_table(source, session.access());
      const Readiness readiness = assess_upgrade(table, version, session.resources().workers);
      if (readiness.has_work && readiness.refusal.empty()) ready.emplace_back(&source, tables.size());
      tables.push_back(readiness_json(table, readiness));
      if (!readiness.refusal.empty() && !session.is_dry_run() && (flags.all || !flags.tables.empty()))
        throw Error(ErrorKind::unsupported, readiness.refusal);
    } catch (const Error& error) {
      session.report({source.name, error});
    }
  }

  auto status = stop_after_report(flags, tables, !ready.empty(), session);
  const InterruptGuard guard;
  if (!status) {
    bool has_failed = session.has_failures();
    StepStatus worst = StepStatus::done;
    for (const auto& [source, index] : ready) {
      if (!is_interrupted()) worst = std::max(worst, upgrade_one(*source, version, tables[index], session));
    }
    has_failed = has_failed || worst == StepStatus::failed;
    status = worst == StepStatus::unknown    ? ExitStatus::outcome_unknown
             : has_failed                    ? ExitStatus::failed
             : worst == StepStatus::conflict ? ExitStatus::lost_to_another_writer
                                             : ExitStatus::done;
  }
  if (session.wants_json()) session.finish_json({{"to", version}, {"is_one_way", true}, {"tables", tables}});
  return *status;
}

Runner declare_upgrade(Flags& flags) {
  auto upgrade = std::make_shared<UpgradeFlags>();
  flags.arguments(
      "TABLE", upgrade->tables,
      "db.table, a glob, or the path of a table's folder. With none, only the report on the whole catalog");
  flags.count("--to", 2, upgrade->version, "The format version: 2 or 3");
  flags.toggle("--all", upgrade->all, "Every table of the catalog");
  flags.texts("--exclude", "GLOB", upgrade->excluded, "Leave these tables out; repeatable");
  return [upgrade](Session& session) { return run_upgrade(*upgrade, session); };
}

}  // namespace

Command upgrade_command() {
  return {"upgrade", "Report which tables are ready for a later format version, and move them to it",
          "  icekeel upgrade --to 3 -c prod\n"
          "  icekeel upgrade db.events --to 3",
          declare_upgrade};
}

}  // namespace icekeel
