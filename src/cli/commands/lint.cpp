#include "edit/lint.h"

#include <algorithm>

#include "base/json/json.h"
#include "base/limits.h"
#include "cli/command.h"
#include "table/select.h"

namespace icekeel::cli {
namespace {

struct LintFlags {
  std::string table;
  std::string schema;
  std::string schema_file;
  std::string partition_by;
  bool is_unpartitioned = false;
  std::vector<std::string> renames;
  std::string fail_on{to_string(edit::Verdict::breaks_readers)};
};

edit::ProposedDefinition read_proposal(const LintFlags& flags, const Session& session) {
  if ((!flags.schema.empty() && !flags.schema_file.empty()) ||
      (!flags.partition_by.empty() && flags.is_unpartitioned))
    throw Error(ErrorKind::usage, "the schema or the partitioning is given twice", "Give each once.");
  edit::ProposedDefinition proposed;
  if (!flags.schema.empty())
    proposed.columns = with_context("--schema", [&] { return edit::parse_columns(flags.schema); });
  if (!flags.schema_file.empty()) {
    proposed.columns = in_file("--schema-file", flags.schema_file, [&] {
      const std::string text = catalog::typed_location_store(session.access(), flags.schema_file)
                                   ->read(flags.schema_file, 16 * mib);
      return edit::parse_columns(std::string_view(text).substr(text.starts_with("\xef\xbb\xbf") ? 3 : 0));
    });
  }
  if (flags.is_unpartitioned) proposed.partitioning.emplace();
  if (!flags.partition_by.empty())
    proposed.partitioning =
        with_context("--partition-by", [&] { return edit::parse_partition_terms(flags.partition_by); });
  const auto rename =
      std::ranges::find(edit::alteration_syntaxes(), "rename-column", &edit::AlterationSyntax::name);
  for (const std::string& text : flags.renames)
    proposed.renames.append_range(with_context("--rename-column", [&] { return rename->parse(text); }));
  if (!proposed.columns && !proposed.partitioning && proposed.renames.empty())
    throw Error(ErrorKind::usage, "nothing is proposed", "Pass --schema, --schema-file or --partition-by.");
  return proposed;
}

void run_lint(const LintFlags& flags, Session& session) {
  const bool fails_on_breaks = flags.fail_on == to_string(edit::Verdict::breaks_readers);
  if (!fails_on_breaks && flags.fail_on != to_string(edit::Verdict::impossible))
    throw Error(ErrorKind::usage, fmt::format("--fail-on: '{}' is not valid", flags.fail_on),
                "It takes breaks-readers or impossible.");
  const edit::ProposedDefinition proposed = read_proposal(flags, session);
  const table::Table table =
      table::load_table(table::select_table(session.access(), flags.table), session.access());
  const std::vector<edit::LintedChange> judged = edit::lint_definition(table.metadata, proposed);

  edit::Verdict worst = edit::Verdict::safe;
  Json changes = Json::array();
  for (const edit::LintedChange& change : judged) {
    worst = std::max(worst, change.verdict);
    changes.push_back(
        {{"change", change.change}, {"verdict", to_string(change.verdict)}, {"reason", change.reason}});
  }
  if (session.wants_json()) {
    session.finish_json({{"catalog", or_null(table.name.catalog)},
                         {"table", table.name.text},
                         {"verdict", to_string(worst)},
                         {"changes", changes}});
  } else {
    const auto shown = [](edit::Verdict verdict) {
      return terminal::Span(to_string(verdict),
                            std::array{terminal::Tone::good, terminal::Tone::medium, terminal::Tone::high}.at(
                                std::to_underlying(verdict)));
    };
    terminal::Page page(session.streams().screen());
    page.line({{table.name.text, terminal::Tone::strong},
               ": ",
               judged.empty() ? terminal::Span("it is already so") : shown(worst)});
    for (const edit::LintedChange& change : judged) {
      page.line({shown(change.verdict), ": ", change.change}, 2);
      page.paragraph({change.reason, terminal::Tone::faint}, 4);
    }
    session.streams().print(page.take());
  }
  if (worst >= (fails_on_breaks ? edit::Verdict::breaks_readers : edit::Verdict::impossible))
    session.raise_status(ExitStatus::problem_found);
}

Runner declare_lint(Flags& flags) {
  auto lint = std::make_shared<LintFlags>();
  flags.argument("TABLE", lint->table, /*required=*/true,
                 "db.table, or the path of a table's folder or metadata file");
  flags.text("--schema", "COLUMNS", lint->schema, "All the proposed columns, as in Spark's CREATE TABLE");
  flags.text("--schema-file", "FILE", lint->schema_file, "Read the proposed columns from a file");
  flags.text("--partition-by", "TERMS", lint->partition_by, "All the proposed partition fields");
  flags.toggle("--unpartitioned", lint->is_unpartitioned, "Propose no partitioning");
  flags.texts("--rename-column", "'OLD to NEW'", lint->renames,
              "A column that the proposal has under another name; repeatable");
  flags.text("--fail-on", "VERDICT", lint->fail_on,
             "Exit with 3 on breaks-readers or worse (the default), or only on impossible");
  return [lint](Session& session) { run_lint(*lint, session); };
}

}  // namespace

Command lint_command() {
  return {
      "lint", "Judge a proposed schema and partitioning: safe, breaks readers, or impossible",
      "  icekeel lint db.events --schema \"id bigint not null, ts timestamp, plan string\"\n"
      "  icekeel lint db.events --schema-file events.ddl --partition-by \"days(ts)\" --fail-on impossible",
      declare_lint};
}

}  // namespace icekeel::cli
