#pragma once

#include "format/filter/predicate.h"
#include "format/metadata.h"
#include "rows/batch.h"

namespace icekeel::edit {

/// Gathers the keys of some rows, as filters that are true for at least every row with one of them.
class KeyFilter {
 public:
  /// It lists the values of a column while they are no more than `max_values`.
  KeyFilter(const Schema& schema, const std::vector<int>& key_ids, std::size_t max_values);

  /// The batch has the schema's fields.
  void add(const rows::Batch& rows);

  /// By each column's least and greatest value.
  Predicate by_range() const;
  /// By the values themselves, where they are few enough for a table of this many files.
  Predicate by_values(const TableMetadata& table, std::int64_t files) const;

 private:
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
