#pragma once

// Pruning: deciding from statistics that no row can match. Missing or suspect statistics count as unknown.

#include <functional>
#include <optional>

#include "format/filter/predicate.h"
#include "format/manifest/manifest_entry.h"

namespace icekeel::inline format {

/// What statistics show about a column in some rows. By default, nothing is known.
struct ValueRange {
  bool may_have_null = true;
  bool may_have_nan = true;
  /// Whether there may be values other than null and NaN.
  bool may_have_values = true;
  std::optional<Value> lower;
  std::optional<Value> upper;
};

/// What a file's manifest entry shows of a column.
ValueRange range_in_file(const ContentFile& file, int field_id, const Type& type);

/// `range_of` gives what is known of the column that a test is on.
bool might_match(const Predicate& predicate,
                 const std::function<ValueRange(const Predicate& test)>& range_of);

/// Evaluates the predicate on the manifest's partition summaries.
bool might_match(const Predicate& predicate, const PartitionSpec& spec, const ManifestFile& manifest);
bool might_match(const Predicate& predicate, const PartitionSpec& spec, std::string_view partition);
/// Evaluates the predicate on the file's column statistics.
bool might_match(const Predicate& predicate, const ContentFile& file);

/// Whether every row of a partition matches. Column statistics are never accepted as proof of that, because
/// wrong statistics would then delete rows.
bool must_match(const Predicate& predicate, const PartitionSpec& spec, std::string_view partition);

}  // namespace icekeel::inline format
