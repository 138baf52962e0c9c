#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "format/manifest/manifest_entry.h"
#include "format/metrics_modes.h"
#include "format/values/value.h"

namespace icekeel::rows {

/// The metrics of one column of a file, computed from every value that was written. Parquet footers are not
/// used, because they do not count NaNs or distinguish -0.0 from 0.0.
struct ColumnMetrics {
  std::int64_t size_bytes = 0;
  /// Nulls and NaNs included.
  std::int64_t values = 0;
  std::int64_t nulls = 0;
  std::int64_t nans = 0;
  /// Null until there is a value that is not NaN.
  Value least;
  Value greatest;

  void widen(Value low, Value high);
};

template <typename Statistic>
void record_statistic(std::optional<ByColumn<Statistic>>& statistics, int field_id, Statistic statistic) {
  if (!statistics) statistics.emplace();
  statistics->emplace_back(field_id, std::move(statistic));
}

/// Adds as much as `mode` allows to a manifest entry. A column inside a list or map has only a size.
void record_metrics(const Column& column, const ColumnMetrics& metrics, const MetricsMode& mode,
                    ContentFile& file);

/// A string of at most `length` code points that is not above `text`. Nothing if that would be invalid UTF-8.
std::optional<std::string> lower_text_bound(std::string_view text, std::size_t length);
/// Returns a string of at most `length` code points that is not below `text`. Also returns nothing if no such
/// string exists.
std::optional<std::string> upper_text_bound(std::string_view text, std::size_t length);
std::optional<std::string> upper_bytes_bound(std::string_view bytes, std::size_t length);

}  // namespace icekeel::rows
