#include "analysis/old_rows.h"

#include <algorithm>
#include <limits>

#include "base/text.h"
#include "format/filter/pruning.h"
#include "table/manifests.h"

namespace icekeel::analysis {
namespace {

OldShare old_share_of(const Predicate& is_old, const PartitionSpec& spec, const ContentFile& file) {
  const auto may_have = [&](const Predicate& test) {
    return might_match(test, spec, file.partition) && might_match(test, file);
  };
  if (!may_have(is_old)) return OldShare::none;
  const std::int64_t* nulls = find_statistic(file.details.null_value_counts, is_old.field_id);
  if (nulls != nullptr && *nulls > 0) return OldShare::some;
  if (!may_have(column_test(Test::greater_equal, is_old.field_id, is_old.type, is_old.values)))
    return OldShare::all;
  return range_in_file(file, is_old.field_id, is_old.type).upper ? OldShare::some : OldShare::unknown;
}

}  // namespace

Predicate older_than(const Schema& schema, int field_id, std::int64_t cutoff_ms) {
  const auto column = find_column(schema, field_id);
  if (!column) throw Error(ErrorKind::not_found, "the time column has been dropped", "Make a new plan.");
  const Type& type = column->field->type;
  if (column->repeated || (type.kind != TypeKind::date && !type.is_timestamp())) {
    throw Error(ErrorKind::usage,
                fmt::format("'{}' is {}, and not a date or a timestamp", column->name(),
                            column->repeated ? "in a list or map" : "of type " + to_string(type)));
  }
  // A value without a zone may be local time, and the last zone is twelve hours behind UTC.
  if (!type.has_zone()) cutoff_ms -= 12 * hour_ms;
  const bool is_date = type.kind == TypeKind::date;
  const Int128 ticks =
      is_date ? divide_down(cutoff_ms, day_ms) : Int128{cutoff_ms} * (type.ticks_per_second() / second_ms);
  const std::int64_t limit =
      is_date ? std::numeric_limits<std::int32_t>::max() : std::numeric_limits<std::int64_t>::max();
  return column_test(Test::less, field_id, type,
                     {static_cast<std::int64_t>(std::clamp<Int128>(ticks, -limit - 1, limit))});
}

OldRows find_old_rows(const table::Table& table, const Snapshot* snapshot, const ManifestStats& stats,
                      const policy::RowRetention& retention, std::int64_t now_ms, Workers& workers) {
  OldRows old{.retention = retention, .cutoff_ms = now_ms - retention.for_ms};
  const Schema& schema = table.metadata.current_schema();
  Predicate is_old;
  try {
    old.field_id = resolve_dotted_column(schema, retention.column).field->id;
    is_old = older_than(schema, old.field_id, old.cutoff_ms);
  } catch (const Error& error) {
    old.problem = error.what();
    return old;
  }
  if (snapshot == nullptr) return old;

  const std::vector<ManifestFile> manifests = table::read_manifests(table, *snapshot, Summaries::read);
  const auto read = [&](std::size_t i) {
    std::vector<OldRows::File> found;
    const PartitionSpec spec = table::spec_of(table, manifests[i]);
    if (manifests[i].content != ManifestContent::data || !might_match(is_old, spec, manifests[i]))
      return found;
    // `ManifestStats` lists the same files in the same order.
    std::size_t next = stats.manifests.at(i).first_data_file;
    table::for_each_entry(table, manifests[i], spec, Details::read, [&](const ManifestEntry& entry) {
      if (!entry.origin.is_live() || entry.file.content != FileContent::data) return;
      const std::size_t index = next++;
      const OldShare share = old_share_of(is_old, spec, entry.file);
      if (share == OldShare::none || index >= stats.data_files.size()) return;
      const std::int64_t* bytes = find_statistic(entry.file.details.column_sizes, old.field_id);
      const std::int64_t whole = stats.data_files[index].bytes;
      found.push_back({index, share, bytes != nullptr && *bytes >= 0 ? std::min(*bytes, whole) : whole});
    });
    return found;
  };
  workers.map_in_order(manifests.size(), read, [&](std::size_t, const std::vector<OldRows::File>& found) {
    old.files.append_range(found);
  });
  return old;
}

}  // namespace icekeel::analysis
