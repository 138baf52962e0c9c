#pragma once

// Deciding from statistics that no row can match. Whatever is missing or suspect counts as unknown.

#include <functional>
#include <optional>

#include "format/filter/predicate.h"
#include "format/manifest/manifest_entry.h"

namespace icekeel::inline format {

/// What is known of a column in some rows. The default is that nothing is.
struct ValueRange {
  bool may_have_null = true;
  bool may_have_nan = true;
  /// Anything other than null and NaN.
  bool may_have_values = true;
  std::optional<Value> lower;
  std::optional<Value> upper;
};

/// `range_of` gives what is known of the column that a test is on.
bool might_match(const Predicate& predicate,
                 const std::function<ValueRange(const Predicate& test)>& range_of);

/// By the summaries of its partitions.
bool might_match(const Predicate& predicate, const PartitionSpec& spec, const ManifestFile& manifest);
bool might_match(const Predicate& predicate, const PartitionSpec& spec, std::string_view partition);
/// By the statistics of its columns.
bool might_match(const Predicate& predicate, const ContentFile& file);

/// Whether every row of a partition matches. Column statistics are never taken as proof of that: rows would
/// be deleted on their word.
bool must_match(const Predicate& predicate, const PartitionSpec& spec, std::string_view partition);

}  // namespace icekeel::inline format
