#include "plan/planners/expiry_notes.h"

#include <algorithm>
#include <ranges>

#include "base/calendar.h"
#include "base/text.h"
#include "format/table_properties.h"

namespace icekeel::plan {
namespace {

void mention(std::string_view text, std::vector<std::string> names, std::vector<std::string>& notes) {
  constexpr std::size_t most = 10;
  if (names.size() > most) {
    names[most] = fmt::format("and {} more", names.size() - most);
    names.resize(most + 1);
  }
  if (!names.empty()) notes.push_back(fmt::format("{}: {}.", text, join(names, ", ")));
}

}  // namespace

std::vector<std::string> explain_expiry(const analysis::TableAnalysis& analysis, const Expiry& expiry) {
  const TableMetadata& metadata = analysis.metadata();
  std::vector<std::string> notes;
  if (expiry.time_travel_from_ms && expiry.time_travel_from_ms != expiry.time_travel_after_ms) {
    notes.push_back(
        fmt::format("Time travel now reaches back to {}, and afterwards {}: {} of history is lost.",
                    format_minute(*expiry.time_travel_from_ms),
                    expiry.time_travel_after_ms ? "to " + format_minute(*expiry.time_travel_after_ms)
                                                : "only to this repair",
                    format_duration(expiry.time_travel_lost_ms)));
  }
  if (expiry.last_append) {
    notes.push_back(
        fmt::format("This expires the last append, snapshot {}. A streaming reader whose checkpoint is at "
                    "that snapshot cannot resume. To keep the snapshot, tag it or lengthen the retention.",
                    *metadata.id_text(expiry.last_append)));
  }
  std::vector<std::string> kept;
  std::vector<std::string> self_governed;
  for (const auto& [name, ref] : metadata.refs) {
    if (std::ranges::contains(expiry.refs_removed, name)) continue;
    if (name != main_branch) kept.push_back(name);
    if (ref.max_snapshot_age_ms || ref.min_snapshots_to_keep) self_governed.push_back(name);
  }
  mention("These tags and branches are past their max-ref-age, and are removed", expiry.refs_removed, notes);
  mention("These tags and branches keep their snapshots, and the files in them", kept, notes);
  mention("These branches have their own retention, which overrides the table's", self_governed, notes);
  std::vector<std::string> writers;
  for (const table::WriterMark& mark : expiry.carried) writers.push_back(describe(mark));
  mention(
      "The last commits of these idle writers expire, so an empty snapshot first carries each writer's "
      "checkpoint forward",
      writers, notes);
  if (expiry.marks_dropped > 0) {
    notes.push_back(fmt::format(
        "The checkpoints of {} that finished or were replaced expire, since {} newer ones are kept.",
        counted(expiry.marks_dropped, "Flink job"), max_carried_marks));
  }
  if (!expiry.freed)
    notes.emplace_back("Part of the history cannot be read, so the bytes freed are unknown.");
  return notes;
}

std::vector<std::string> explain_held(const analysis::TableAnalysis& analysis, const Expiry& expiry) {
  std::vector<std::string> notes;
  if (!expiry.holding.empty() && expiry.holding.back().needs_all_history) {
    notes.push_back(fmt::format("The whole history of {} is kept. {} The flag is --release {}.",
                                expiry.holding.back().branch, why_flink_needs_all_history,
                                release_ids(expiry.holding)));
  } else if (!expiry.holding.empty()) {
    const auto& [mark, branch, needs_all_history] = expiry.holding.back();
    notes.push_back(fmt::format(
        "Snapshot {} and those after it on {} are kept past their age, because {} would resume from that "
        "snapshot{}. If {} permanently stopped, run `icekeel expire` with --release {}.",
        *analysis.metadata().id_text(mark.snapshot_id), branch, describe(mark),
        expiry.holding.size() > 1
            ? fmt::format(", as would {} from others", counted(std::ssize(expiry.holding) - 1, "more writer"))
            : "",
        expiry.holding.size() > 1 ? "those writers have" : "that writer has", release_ids(expiry.holding)));
  }
  mention("These cursors keep snapshots past the retention, until they move on or are dropped",
          expiry.cursors, notes);
  if (!expiry.staged.empty()) {
    notes.push_back(
        fmt::format("Kept past the retention, as not yet published: {}. To discard one, run `icekeel expire` "
                    "with --release {}.",
                    counted(std::ssize(expiry.staged), "staged write"), expiry.staged.front()));
  }
  return notes;
}

std::string explain_no_expiry(const analysis::TableAnalysis& analysis) {
  const policy::Retention& retention = analysis.retention;
  if (analysis.metadata().snapshots.size() <= 1) return "Nothing expires: the table has no earlier snapshot.";
  policy::Retention shortest = retention;
  shortest.max_age_ms = 0;
  if (plan_expiry(analysis, shortest).snapshots_removed > 0) {
    return fmt::format(
        "Nothing expires: no eligible snapshot was replaced more than {} ago ({}). --older-than sets a "
        "shorter age.",
        format_duration(retention.max_age_ms), retention.max_age_source);
  }
  shortest.min_snapshots = 1;
  if (plan_expiry(analysis, shortest).snapshots_removed > 0) {
    return fmt::format("Nothing expires: each branch keeps at least {} ({}). --retain-last sets fewer.",
                       counted(retention.min_snapshots, "snapshot"), retention.min_snapshots_source);
  }
  return "Nothing expires: every snapshot is kept by a ref, a writer, a cursor or a staged write. `icekeel "
         "ref list` "
         "shows the refs.";
}

std::string release_ids(const std::vector<HoldingMark>& marks) {
  return release_ids(std::vector<std::int64_t>(
      std::from_range,
      marks | std::views::transform([](const HoldingMark& held) { return held.mark.snapshot_id; })));
}

std::string release_ids(const std::vector<std::int64_t>& snapshots) {
  std::vector<std::string> ids;
  for (const std::int64_t id : std::set(std::from_range, snapshots)) ids.push_back(std::to_string(id));
  return join(ids, ",");
}

std::string at_risk_from_engines(const analysis::TableAnalysis& analysis) {
  const TableMetadata& table = analysis.metadata();
  if (!analysis.ownership.foreign_name.empty())
    return fmt::format("{}, which is not Iceberg's", analysis.ownership.foreign_name);
  if (analysis.quarantine && analysis.quarantine->held.files > 0)
    return "the files in the table's quarantine";
  for (const table::WriterMark& mark : table::latest_marks(table, table.current_snapshot())) {
    if (mark.engine != table::StreamEngine::spark)
      return fmt::format("any files that {} has yet to commit", describe(mark));
  }
  // A bookmark in stored format version 1 refers to a file in the table's folder.
  const auto is_in_file = [](const auto& property) {
    return property.first.starts_with(table_property::bookmark_prefix) &&
           property.second.contains("\"file\"");
  };
  return std::ranges::any_of(table.properties, is_in_file) ? "the table's bookmarks" : "";
}

}  // namespace icekeel::plan
