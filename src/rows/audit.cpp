#include "rows/audit.h"

#include <arrow/array/array_binary.h>
#include <arrow/array/util.h>

#include <algorithm>
#include <limits>
#include <ranges>

#include "base/vectorised.h"
#include "format/filter/predicate.h"
#include "format/unknown_partition.h"
#include "rows/matching.h"
#include "rows/values.h"
#include "rows/visit_values.h"

namespace icekeel::rows {
namespace {

std::optional<Value> bound(const std::optional<ByColumn<std::string>>& bounds, const Field& field) {
  const std::string* bytes = find_statistic(bounds, field.id);
  // Spatial bounds are points, and Java has ordered UUIDs in two ways.
  if (bytes == nullptr || field.type.kind > TypeKind::binary || field.type.kind == TypeKind::uuid)
    return std::nullopt;
  const auto value = decode_value(field.type, *bytes);
  return value && is_nan(*value) ? std::nullopt : value;
}

Extent extent_of_used_entries(const arrow::Array& array) {
  const auto entries =
      std::static_pointer_cast<arrow::BinaryArray>(arrow::MakeArray(array.data()->dictionary));
  RowMask is_used(entries->length());
  visit_valid_rows(array, [used = is_used.data(), indices = array.data()->GetValues<std::int32_t>(1)](
                              std::int64_t row) { used[indices[row]] = 1; });
  const auto [least, greatest] = std::ranges::minmax(
      kept_rows(is_used) | std::views::transform([&](std::int32_t i) { return entries->GetView(i); }),
      is_less<std::string_view>);
  return {std::string(least), std::string(greatest)};
}

bool can_partition(const PartitionSpec& spec, const Schema& schema) {
  return !spec.has_unknown_transform() && std::ranges::all_of(spec.fields, [&](const PartitionField& field) {
    return field.transform.kind == TransformKind::always_null || find_column(schema, field.source_ids.at(0));
  });
}

}  // namespace

Extent extent_of(const arrow::Array& array) {
  if (array.null_count() == array.length()) return {};
  if (array.type_id() == arrow::Type::DICTIONARY) return extent_of_used_entries(array);
  return visit_values(array, [&](auto get) {
    using Plain = decltype(get(0));
    std::int64_t first = 0;
    while (array.IsNull(first)) ++first;
    const auto [least, greatest, nans] = vectorised([&] {
      Plain low = get(first);
      Plain high = low;
      std::int64_t count = 0;
      // No comparison with a NaN is true, so NaNs are passed over.
      if constexpr (std::is_same_v<Plain, double>) high = -(low = std::numeric_limits<double>::infinity());
      visit_valid_rows(array, [&](std::int64_t row) {
        const Plain value = get(row);
        if constexpr (std::is_same_v<Plain, double>) count += std::isnan(value) ? 1 : 0;
        low = is_less(value, low) ? value : low;
        high = is_less(high, value) ? value : high;
      });
      return std::tuple(low, high, count);
    });
    return is_less(greatest, least) ? Extent{.nans = nans}
                                    : Extent{to_value(least), to_value(greatest), nans};
  });
}

EntryAudit::EntryAudit(const Schema& schema, const PartitionSpec& spec, const ContentFile& file)
    : schema_(schema), file_(file) {
  if (!spec.is_unpartitioned() && can_partition(spec, schema) && !has_unknown_value(file.partition))
    partitioner_.emplace(spec, schema);
  for (const Column& column : all_columns(schema)) {
    const Field& field = *column.field;
    if (column.repeated || field.type.kind >= TypeKind::variant || field.type.kind == TypeKind::unknown)
      continue;
    tallies_.push_back(
        {column, bound(file.details.lower_bounds, field), bound(file.details.upper_bounds, field)});
  }
}

std::optional<std::string> EntryAudit::add(const Batch& batch) {
  rows_ += batch.rows;
  for (const PartitionRows& group :
       partitioner_ ? partitioner_->split(batch) : std::vector<PartitionRows>()) {
    if (group.partition != file_.partition) return "the file has a row that belongs in another partition";
  }
  for (Tally& tally : tallies_) {
    const Field& field = *tally.column.field;
    const ArrayPtr values = field_values(schema_.fields, batch, field.id);
    const Extent extent = extent_of(*values);
    tally.nulls += values->null_count();
    tally.nans += extent.nans;
    if (is_null(extent.least)) continue;
    const bool is_below = tally.lower && sql_order(extent.least, *tally.lower) < 0;
    if (is_below || (tally.upper && sql_order(extent.greatest, *tally.upper) > 0)) {
      return fmt::format("column {} has a value {} bound", tally.column.name(),
                         is_below ? "below its lower" : "above its upper");
    }
  }
  return std::nullopt;
}

void EntryAudit::merge(const EntryAudit& other) {
  rows_ += other.rows_;
  for (std::size_t i = 0; i < tallies_.size(); ++i) {
    tallies_[i].nulls += other.tallies_[i].nulls;
    tallies_[i].nans += other.tallies_[i].nans;
  }
}

std::optional<std::string> EntryAudit::finish() const {
  if (file_.record_count >= 0 && rows_ != file_.record_count) {
    return fmt::format("the file holds {} rows, and its entry says {}", rows_, file_.record_count);
  }
  for (const Tally& tally : tallies_) {
    const int id = tally.column.field->id;
    const std::int64_t* nulls = find_statistic(file_.details.null_value_counts, id);
    const std::int64_t* nans = find_statistic(file_.details.nan_value_counts, id);
    // Writers differ on whether a null struct counts as a null of its fields.
    if (nulls != nullptr && tally.column.path.size() == 1 && *nulls != tally.nulls) {
      return fmt::format("column {} has {} nulls, and its entry says {}", tally.column.name(), tally.nulls,
                         *nulls);
    }
    if (nans != nullptr && *nans != tally.nans) {
      return fmt::format("column {} has {} NaNs, and its entry says {}", tally.column.name(), tally.nans,
                         *nans);
    }
  }
  return std::nullopt;
}

}  // namespace icekeel::rows
