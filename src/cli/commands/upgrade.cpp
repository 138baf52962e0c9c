#include "engine/upgrade.h"

#include "analysis/writers.h"
#include "base/cancellation.h"
#include "base/json/json.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/confirm.h"
#include "table/select.h"

namespace icekeel::cli {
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

Json readiness_json(const table::TableName& table, const maintain::Readiness& readiness) {
  Json engines = Json::array();
  for (const auto& [engine, commits] : readiness.engines)
    engines.push_back(
        {{"engine", engine}, {"name", describe(analysis::Writer{engine})}, {"commits", commits}});
  return {{"catalog", or_null(table.catalog)},
          {"table", table.text},
          {"action", "upgrade"},
          {"status", readiness.can_start() ? "planned" : "skipped"},
          {"format_version", readiness.format_version},
          {"engines", engines},
          {"risks", readiness.risks},
          {"gains", readiness.gains},
          {"position_delete_files", readiness.position_deletes.files},
          {"position_delete_bytes", readiness.position_deletes.bytes},
          {"refusal", readiness.refusal.empty() ? Json() : Json(readiness.refusal)}};
}

std::string readiness_text(const terminal::Screen& screen, const engine::UpgradeAssessment& assessment,
                           int version) {
  terminal::Page page(screen);
  for (const auto& [source, uuid, readiness] : assessment.tables) {
    const terminal::Span verdict =
        !readiness.refusal.empty() ? terminal::Span("cannot be upgraded", terminal::Tone::high)
        : !readiness.has_work      ? terminal::Span("nothing to change")
        : readiness.risks.empty()  ? terminal::Span("ready", terminal::Tone::good)
                                   : terminal::Span("check its engines first", terminal::Tone::medium);
    page.line({{source.name.text, terminal::Tone::strong},
               fmt::format(", version {}: ", readiness.format_version),
               verdict});
    if (!readiness.refusal.empty()) page.fact("Why", readiness.refusal);
    if (!readiness.can_start()) continue;
    std::vector<std::string> engines;
    for (const auto& [engine, commits] : readiness.engines)
      engines.push_back(
          fmt::format("{} ({})", describe(analysis::Writer{engine}), counted(commits, "commit")));
    page.fact("Written by", engines.empty() ? "nothing yet" : join(engines, ", "));
    for (const std::string& risk : readiness.risks) page.fact("Risk", {risk, terminal::Tone::medium});
    for (const std::string& gain : readiness.gains) page.fact("Gain", gain);
  }
  page.line();
  page.paragraph(version > 2 ? fmt::format("{} {}", one_way, known_readers) : std::string(one_way), 0);
  return page.take();
}

void upgrade_one(const engine::UpgradeCandidate& candidate, int version, Json& json, Session& session) {
  const table::TableSource& source = candidate.source;
  const engine::ChangeSummary change{.table = source.name,
                                     .action = "upgrade",
                                     .effects = {fmt::format("raise the format version to {}", version)}};
  session.change_receipt().start(change);
  const maintain::StepResult result = engine::upgrade_format(session.engine(), candidate, version);
  session.change_receipt().finish(
      {.summary = change,
       .status = result.status,
       .failures = result.failure ? std::vector{*result.failure} : std::vector<Error>()});
  const plan::Change deletes = result.actual.delete_files.value_or(plan::Change{});
  json.update(*result.details);
  json.update({{"status", to_string(result.status)},
               {"delete_files_removed", deletes.removed},
               {"delete_files_added", deletes.added}});
  if (result.status != maintain::StepStatus::done) {
    session.report({source.name, *result.failure}, exit_status(result.status));
  } else if (!session.wants_json()) {
    terminal::Page page(session.streams().screen());
    page.line({{source.name.text, terminal::Tone::strong},
               ": ",
               {fmt::format("now version {}", json["format_version"].get<int>()), terminal::Tone::good}});
    if (deletes.removed > 0)
      page.line({fmt::format("turned {} into {}", counted(deletes.removed, "delete file"),
                             counted(deletes.added, "vector"))},
                2);
    page.line(
        {fmt::format("read its {} again, and they are the same", counted(json["proof"]["rows"], "row"))}, 2);
    session.streams().print(page.take());
  }
}

void run_upgrade(const UpgradeFlags& flags, Session& session) {
  if (!flags.version || *flags.version > newest_format_version)
    throw Error(ErrorKind::usage, "--to must be 2 or 3", "For example: --to 3");
  if (flags.all && !flags.tables.empty())
    throw Error(ErrorKind::usage, "--all is given together with tables", "Name tables, or pass --all.");
  const int version = static_cast<int>(*flags.version);
  const bool names_tables = flags.all || !flags.tables.empty();
  const engine::UpgradeAssessment assessment = engine::assess_upgrades(
      session.engine(), table::select_tables(session.access(), flags.tables, flags.excluded), version);
  session.report_all(assessment.failures);
  Json tables = Json::array();
  bool has_work = false;
  for (const auto& [source, uuid, readiness] : assessment.tables) {
    has_work = has_work || readiness.can_start();
    tables.push_back(readiness_json(source.name, readiness));
    if (!readiness.refusal.empty() && names_tables && !session.is_dry_run())
      session.report({source.name, {ErrorKind::unsupported, readiness.refusal}});
  }

  const auto preview = [&](const terminal::Screen& screen) {
    return readiness_text(screen, assessment, version);
  };
  if (!has_work || !names_tables) {
    if (!session.wants_json()) session.streams().print(preview(session.streams().screen()));
    if (has_work && !session.is_dry_run() && !session.wants_json())
      session.streams().print("Nothing has changed. To upgrade, name tables or pass --all.\n");
  } else if (confirm(session, preview)) {
    for (std::size_t i = 0; i < tables.size() && !is_cancelled(); ++i) {
      if (assessment.tables[i].readiness.can_start())
        upgrade_one(assessment.tables[i], version, tables[i], session);
    }
  }
  if (session.wants_json()) session.finish_json({{"to", version}, {"is_one_way", true}, {"tables", tables}});
}

Runner declare_upgrade(Flags& flags) {
  auto upgrade = std::make_shared<UpgradeFlags>();
  flags.arguments(
      "TABLE", upgrade->tables,
      "db.table, a glob, or the path of a table's folder. With none, only report on the whole catalog");
  flags.count("--to", 2, upgrade->version, "The format version: 2 or 3");
  flags.toggle("--all", upgrade->all, "Every table of the catalog");
  flags.texts("--exclude", "GLOB", upgrade->excluded, "Leave these tables out; repeatable");
  return [upgrade](Session& session) { run_upgrade(*upgrade, session); };
}

}  // namespace

Command upgrade_command() {
  return {"upgrade", "Report which tables are ready for a later format version, and upgrade them",
          "  icekeel upgrade --to 3 -c prod\n"
          "  icekeel upgrade db.events --to 3",
          declare_upgrade};
}

}  // namespace icekeel::cli
