#include "cli/run_lab.h"

#include "base/text.h"

namespace icekeel::cli {
namespace {

constexpr double max_scale = 1000;

Json step_json(const lab::LabStep& step, std::string_view status, const lab::LabResult* result) {
  Json json = {{"op", step.op}, {"table", to_string(step.table)}, {"status", status}};
  if (result == nullptr) return json;
  json.update({{"commits", result->commits},
               {"rows", result->rows},
               {"data_files_added", result->data_files_added},
               {"delete_files_added", result->delete_files_added},
               {"damaged_files", result->damaged_files}});
  return json;
}

std::string describe(const lab::LabResult& result) {
  std::vector<std::string> parts;
  const auto mention = [&](std::int64_t count, std::string_view noun) {
    if (count > 0) parts.push_back(counted(count, noun));
  };
  mention(result.rows, "row");
  mention(result.data_files_added, "data file");
  mention(result.delete_files_added, "delete file");
  mention(result.commits, "commit");
  mention(std::ssize(result.damaged_files), "damaged file");
  return parts.empty() ? "no rows" : join(parts, ", ");
}

/// Says what became of each step, as it ends.
class StepPrinter {
 public:
  StepPrinter(Session& session, const lab::LabSpec& spec, Json& steps) : session_(session), steps_(steps) {
    columns_[0].width = std::string_view("create_table").size();
    for (const lab::LabStep& step : spec.steps)
      columns_[1].width = std::max(columns_[1].width, terminal::Span(to_string(step.table)).width());
  }

  /// Without a result, the step is only planned.
  void print(const lab::LabStep& step, const lab::LabResult* result) {
    steps_.push_back(step_json(
        step, result != nullptr ? to_string(maintain::status_of(result->outcome)) : "planned", result));
    if (session_.wants_json()) return;
    terminal::Page page(session_.streams().screen());
    page.grid_row(columns_,
                  {{step.op, terminal::Tone::faint},
                   {to_string(step.table), terminal::Tone::strong},
                   result != nullptr ? describe(*result) : "planned"},
                  0);
    if (result != nullptr) {
      for (const std::string& path : result->damaged_files) page.line({{path, terminal::Tone::faint}}, 2);
    }
    session_.streams().print(page.take());
    session_.streams().flush();
  }

 private:
  Session& session_;
  Json& steps_;
  std::vector<terminal::GridColumn> columns_{3};
};

Error failure_of(const lab::LabStep& step, const lab::LabResult& result) {
  if (result.outcome == table::CommitOutcome::rejected) {
    return {ErrorKind::io, fmt::format("{}: not committed: {}", step.label, result.reason),
            "The commits before this one stay, and the rest of the spec was not run."};
  }
  return {ErrorKind::io,
          fmt::format("{}: a commit may or may not have been made: {}", step.label, result.reason),
          fmt::format("No file was deleted. Look for it with: icekeel inspect {} snapshots",
                      shell_quote(to_string(step.table)))};
}

}  // namespace

void run_spec(Session& session, const lab::LabSpec& spec, const catalog::Access& access, bool replaces,
              Json& steps) {
  lab::Lab lab{.catalog = catalog::missing_catalog_database(access) ? nullptr
                                                                    : catalog::open_or_create_catalog(access),
               .access = access,
               .resources = session.engine().resources(),

               .replaces = replaces};
  lab::check_lab(spec, lab);
  StepPrinter printer(session, spec, steps);
  if (session.is_dry_run()) {
    for (const lab::LabStep& step : spec.steps) printer.print(step, nullptr);
    if (!session.wants_json()) session.streams().print("This was a dry run: nothing was changed.\n");
    return;
  }
  session.defer_interrupts();
  if (!lab.catalog) lab.catalog = catalog::open_or_create_catalog(access);
  try {
    lab::run_lab(spec, lab, [&](const lab::LabStep& step, const lab::LabResult& result) {
      printer.print(step, &result);
      if (result.outcome != table::CommitOutcome::committed)
        session.report({.error = failure_of(step, result)}, exit_status(maintain::status_of(result.outcome)));
    });
  } catch (const Error& error) {
    // Caught here, so that the JSON still lists the steps that were done.
    session.report({.error = error});
  }
}

double parse_scale(const std::string& text) {
  const double scale = text.empty() ? 1 : parse_number(text).value_or(0);
  if (scale > 0 && scale <= max_scale) return scale;
  throw Error(ErrorKind::usage,
              fmt::format("--scale: '{}' is not a number above 0 and up to {}", text, max_scale),
              "For a tenth of the rows: --scale 0.1");
}

}  // namespace icekeel::cli
