#pragma once

#include "format/filter/predicate.h"
#include "format/metadata.h"
#include "rows/batch.h"

namespace icekeel::edit {

/// A collector of row keys, which builds filters that match at least every row with one of those keys.
class KeyFilter {
 public:
  /// A column's values are listed only while there are at most `max_values` of them.
  KeyFilter(const Schema& schema, const std::vector<int>& key_ids, std::size_t max_values);

  /// The batch has the schema's fields.
  void add(const rows::Batch& rows);

  /// Returns a filter on each column's minimum and maximum.
  Predicate by_range() const;
  /// Returns a filter on the values themselves, where they are few enough for a table with this many files.
  Predicate by_values(const TableMetadata& table, std::int64_t files) const;

 private:
  /// The range and values seen so far in one key column.
  struct KeyColumn {
    const Field* field = nullptr;
    bool has_null = false;
    Value least;
    Value greatest;
    std::optional<std::vector<Value>> values;
  };

  static Predicate test_of(const KeyColumn& column, bool lists_values);

  const Schema& schema_;
  std::size_t max_values_;
  std::vector<KeyColumn> columns_;
};

}  // namespace icekeel::edit
