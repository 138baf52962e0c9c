#include <ranges>

#include "cli/run_change.h"
#include "engine/changes/entry_repair.h"
#include "table/select.h"

namespace icekeel::cli {
namespace {

struct CheckFlags {
  std::vector<std::string> tables;
  std::vector<std::string> excluded;
  bool is_deep = false;
  bool repairs = false;
  bool drops_deletes = false;
  std::optional<std::int64_t> top;
};

void render_problems(terminal::Page& page, const verify::CheckReport& report, std::size_t top) {
  for (const verify::Problem& problem : report.problems | std::views::take(top)) {
    const terminal::Tone tone = problem.scope == verify::ProblemScope::past ? terminal::Tone::faint
                                : verify::harms_reads(problem.kind)         ? terminal::Tone::high
                                                                            : terminal::Tone::medium;
    const bool names_file = problem.message.contains(problem.file);
    page.line({{to_string(problem.kind), tone},
               {fmt::format(" ({}) ", to_string(problem.scope)), terminal::Tone::faint},
               names_file ? problem.message : problem.file + ": " + problem.message},
              2);
  }
  page.more(report.problems.size(), std::min(top, report.problems.size()));
}

void render_ways_out(terminal::Page& page, const verify::CheckReport& report, const Session& session) {
  const std::string& name = report.name.text;
  const auto suggest = [&](std::string_view label, std::vector<std::string> words) {
    page.line({{label, terminal::Tone::faint}, command_line(session.engine().invocation(), std::move(words))},
              2);
  };
  const auto amount = [](std::optional<std::int64_t> count) {
    return count ? format_count(*count) : "unknown";
  };
  if (!report.table) return page.paragraph("No earlier metadata file can be read either.");
  const TableMetadata& metadata = report.table->metadata;
  const auto intact = metadata.id_text(report.last_intact_snapshot_id);
  const bool is_head_harmed = report.last_intact_snapshot_id != metadata.current_snapshot_id;
  if (!report.loads) page.line({"Newest intact metadata file: ", report.table->metadata_location}, 2);
  page.line({"Last intact snapshot: ", intact.value_or("none")}, 2);
  page.line({"Rows at stake: ", amount(report.rows_at_stake)}, 2);
  if (report.deletes_at_stake != 0) page.line({"Deletes at stake: ", amount(report.deletes_at_stake)}, 2);
  for (const std::string& note : report.notes) page.paragraph(note);

  if (report.files_in_quarantine > 0) {
    suggest(fmt::format("The quarantine holds {} of these: ", report.files_in_quarantine),
            {"quarantine", "list", name});
  } else if (!report.loads && report.name.catalog) {
    suggest("To go back to it: ", {"register", name, report.table->metadata_location, "--replace"});
  } else if (!report.loads) {
    page.paragraph("To go back to it, register it in a catalog, or move the later metadata files away.");
  } else if (is_head_harmed) {
    if (intact) suggest("To go back to it: ", {"rollback", name, "--to", *intact});
    suggest("To see what removing the broken entries would cost: ", {"check", name, "--repair", "--dry-run"});
  }
}

std::string render(const verify::CheckReport& report, const CheckFlags& options, Session& session) {
  constexpr std::int64_t default_top = 20;
  terminal::Page page(session.streams().screen());
  const std::string checked =
      report.table
          ? fmt::format("  {}, {}, {}{}", counted(std::ssize(report.table->metadata.snapshots), "snapshot"),
                        counted(report.manifests, "manifest"),
                        counted(report.data_files, "current data file"),
                        report.is_deep ? ", every row read" : "")
          : "";
  page.line({{report.name.text, terminal::Tone::strong},
             ": ",
             report.passes()
                 ? terminal::Span("intact", terminal::Tone::good)
                 : terminal::Span(report.loads ? "damaged" : "does not load", terminal::Tone::high),
             {checked, terminal::Tone::faint}});
  render_problems(page, report, options.top.value_or(default_top));
  if (!report.passes()) render_ways_out(page, report, session);
  return page.take();
}

void run_repair(const CheckFlags& options, Session& session) {
  if (options.tables.size() != 1)
    throw Error(ErrorKind::usage, "--repair takes exactly one table",
                "Check first, then repair each by name.");
  const Resources& resources = session.engine().resources();
  const verify::CheckReport report =
      verify::check_source(table::select_named_table(session.access(), options.tables.front()),
                           session.access(), options.is_deep, resources);
  if (!session.wants_json()) session.streams().print(render(report, options, session));
  const engine::EntryRepairResult result =
      engine::remove_broken_entries(session.engine(), report, options.drops_deletes, approver_of(session));
  report_change(session, result.change);
  if (result.has_problems_left) session.raise_status(ExitStatus::problem_found);
}

void run_check(const CheckFlags& options, Session& session) {
  if (options.repairs) return run_repair(options, session);
  if (options.drops_deletes) throw Error(ErrorKind::usage, "--allow-undelete needs --repair");
  Json reports = Json::array();

  for (const table::TableSource& source :
       table::select_tables(session.access(), options.tables, options.excluded)) {
    try {
      const verify::CheckReport report =
          verify::check_source(source, session.access(), options.is_deep, session.engine().resources());
      if (!report.passes()) session.raise_status(ExitStatus::problem_found);
      session.wants_json() ? reports.push_back(to_json(report))
                           : session.streams().print(render(report, options, session));
    } catch (const std::exception&) {
      session.report({source.name, current_error()});
    }
  }
  if (session.wants_json()) session.finish_json({{"tables", std::move(reports)}});
}

Runner declare_check(Flags& flags) {
  auto options = std::make_shared<CheckFlags>();
  flags.arguments("TABLE", options->tables,
                  "db.table, a glob, or a table's path. Default: the whole catalog");
  flags.texts("--exclude", "GLOB", options->excluded, "Leave out these tables");
  flags.toggle("--deep", options->is_deep, "Read every row, and compare it with the manifests' statistics");
  flags.toggle("--repair", options->repairs,
               "Remove broken entries from one table's main branch, after asking");
  flags.toggle("--allow-undelete", options->drops_deletes,
               "With --repair: remove damaged delete files too, which brings deleted rows back");
  flags.count("--top", 0, options->top, "Problems to show for each table. Default: 20");
  return [options](Session& session) { run_check(*options, session); };
}

}  // namespace

Command check_command() {
  return {"check", "Check that a table's files exist and match its metadata",
          "  icekeel check -c prod\n"
          "  icekeel check db.events --deep\n"
          "  icekeel check db.events --repair",
          declare_check};
}

}  // namespace icekeel::cli
