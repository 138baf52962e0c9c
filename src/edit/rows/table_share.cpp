#include "edit/rows/table_share.h"

#include <algorithm>

#include "base/units.h"
#include "table/manifests.h"

namespace icekeel::edit {

TableShare share_of_table(const Targets& targets) {
  TableShare share{.rows = targets.rows()};
  if (targets.snapshot() == nullptr) return share;
  const table::Table& table = targets.table();
  bool has_counts = true;
  for_each_manifest(table, *targets.snapshot(), Summaries::skip, [&](const ManifestFile& manifest) {
    if (manifest.content == ManifestContent::deletes) {
      share.is_exact = share.is_exact && manifest.live_files() == 0;
      return;
    }
    has_counts = has_counts && manifest.added_rows >= 0 && manifest.existing_rows >= 0 &&
                 !manifest.counts_disputed &&
                 !__builtin_add_overflow(share.table_rows, *manifest.added_rows, &share.table_rows) &&
                 !__builtin_add_overflow(share.table_rows, *manifest.existing_rows, &share.table_rows);
  });
  has_counts = has_counts && share.table_rows >= share.rows;
  const bool may_be_whole = share.rows > 0 && std::ranges::all_of(targets.files(), &FileTarget::is_whole);
  if (has_counts && (share.is_exact || !may_be_whole)) return share;
  // One row more than the change has is enough to show that it is not the whole.
  const std::int64_t live_rows =
      rows::scan_table(table, targets.snapshot(),
                       rows::Selection(table.metadata.current_schema(), std::vector<Field>()),
                       has_counts ? std::optional(share.rows + 1) : std::nullopt, targets.resources(),
                       {.consume = [](const rows::Batch&, const std::string&) {}})
          .rows;
  return !has_counts || live_rows == share.rows ? TableShare{share.rows, live_rows} : share;
}

std::string describe(const TableShare& share) {
  std::string rows = counted(share.rows, "row");
  if (share.rows == 0) return rows;
  if (share.is_whole()) return rows + ", which is all of the table";
  const double part = static_cast<double>(share.rows) / static_cast<double>(share.table_rows);
  if (part < 0.01)
    return rows + (share.is_exact ? ", under 1% of the table" : ", under 1% of the stored rows");
  // It is rounded down, so that only the whole is 100%.
  return fmt::format("{}, {}{}% of the table", rows, share.is_exact ? "" : "at least ",
                     std::min(static_cast<int>((part * 100) + 1e-9), 99));
}

}  // namespace icekeel::edit
