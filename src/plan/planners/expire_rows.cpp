#include "plan/planners/expire_rows.h"

#include "base/calendar.h"
#include "format/table_properties.h"

namespace icekeel::plan {

std::optional<std::string> share_refusal(std::int64_t rows, std::int64_t table_rows, double max_share) {
  const double share = std::min(ratio(rows, table_rows).value_or(0), 1.0);
  if (share <= max_share) return std::nullopt;
  return fmt::format("it would take {} of the table's rows, and the limit is {}", format_percent(share),
                     format_percent(max_share));
}

RowExpiry plan_row_expiry(const analysis::TableAnalysis& analysis) {
  const analysis::OldRows& old = *analysis.old_rows;
  const policy::RowRetention& keep = old.retention;
  const bool rewrites = keep.is_exact && !table_property::row_level("delete").mode.is(
                                             analysis.metadata().properties, "merge-on-read");
  RowExpiry expiry{.step = {old.field_id, old.cutoff_ms, keep.is_exact, keep.max_share},
                   .removed = std::vector<bool>(analysis.stats.data_files.size())};
  std::map<analysis::OldShare, table::Tally> found;
  for (const auto& [index, share, column_bytes] : old.files) {
    const analysis::DataFileStats& file = analysis.stats.data_files[index];
    found[share] += file.tally();
    const bool is_mixed = share == analysis::OldShare::some;
    if (is_mixed && !keep.is_exact) continue;
    expiry.step.files.push_back(file.path);
    expiry.removed[index] = share == analysis::OldShare::all || (is_mixed && rewrites);
    expiry.forecast.bytes_read += column_bytes + (is_mixed && rewrites ? file.bytes : 0);
  }
  const table::Tally whole = found[analysis::OldShare::all];
  const std::int64_t mixed = found[analysis::OldShare::some].files;
  const std::int64_t rewritten = rewrites ? mixed : 0;
  expiry.step.rows = whole.records;
  expiry.forecast.data_files = Change{analysis.stats.data.files, whole.files + rewritten, rewritten};
  expiry.summary = fmt::format(
      "Drop the rows whose {} is before {}: {} in {}{}.", keep.column, format_minute(old.cutoff_ms),
      counted(whole.records, "row"), counted(whole.files, "whole data file"),
      keep.is_exact && mixed > 0 ? fmt::format(", and those in {} more", format_count(mixed)) : "");

  std::vector<std::string>& notes = expiry.notes;
  if (mixed > 0 && !keep.is_exact) {
    notes.push_back(fmt::format(
        "Old rows stay in {} that also {} newer rows, or null times. An exact cut takes those too.",
        counted(mixed, "data file"), mixed == 1 ? "has" : "have"));
  }
  if (const std::int64_t unknown = found[analysis::OldShare::unknown].files; unknown > 0) {
    notes.push_back(
        fmt::format("The forecast leaves out {} without bounds on {}. Every run reads that column of them.",
                    counted(unknown, "data file"), keep.column));
  }
  if (expiry.step.files.empty()) return expiry;
  notes.emplace_back(
      rewritten > 0
          ? "The commit is an overwrite, so a Spark stream needs streaming-skip-overwrite-snapshots."
          : "The commit is a delete, which a Spark stream passes with streaming-skip-delete-snapshots.");
  if (const auto refusal = share_refusal(whole.records, analysis.stats.data.records, keep.max_share)) {
    notes.push_back(fmt::format("This is going to be refused: {}.", *refusal));
    expiry.removed.clear();
  }
  return expiry;
}

}  // namespace icekeel::plan
