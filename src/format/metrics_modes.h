#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string_view>

#include "format/metadata.h"

namespace icekeel::inline format {

/// How much a manifest records about one column.
struct MetricsMode {
  bool has_counts = false;
  bool has_bounds = false;
  /// How many code points of a string, or bytes of a binary, a bound keeps. If unset, bounds are not
  /// truncated.
  std::optional<std::size_t> bound_length;
  bool operator==(const MetricsMode&) const = default;
};

constexpr MetricsMode full_metrics{.has_counts = true, .has_bounds = true};
constexpr MetricsMode usual_metrics{.has_counts = true, .has_bounds = true, .bound_length = 16};

/// "none", "counts", "truncate(16)" or "full".
std::optional<MetricsMode> parse_metrics_mode(std::string_view text);

/// The metrics mode of every column of a table.
struct MetricsModes {
  MetricsMode otherwise;
  std::map<int, MetricsMode> by_field_id;

  MetricsMode of(int field_id) const;
};

/// Derives the modes from the table's `write.metadata.metrics.*` properties and sort order. As in Java, an
/// invalid mode falls back to the default.
MetricsModes metrics_modes(const TableMetadata& metadata);

}  // namespace icekeel::inline format
