#pragma once

// Reading one delete file. Every error names it.

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "format/deletes/positions.h"
#include "format/manifest/manifest_entry.h"
#include "rows/keys.h"
#include "table/table.h"

namespace icekeel::rows {

/// By the exact path of the data file.
using PositionsByFile = std::map<std::string, Positions, std::less<>>;

/// Reads a position delete file or a deletion vector.
PositionsByFile read_position_deletes(const table::Table& table, const ContentFile& file);

std::size_t memory_bytes(const PositionsByFile& by_file);

/// The columns that an equality delete matches on, in order of id.
struct EqualityColumns {
  std::vector<int> ids;
  /// The top-level column that leads to each, even if it has been dropped.
  std::vector<Field> fields;

  /// `batch` holds `fields`.
  RowKeys keys_of(const Batch& batch) const;
};

EqualityColumns equality_columns(const TableMetadata& metadata, std::vector<int> ids);

EqualityColumns equality_columns(const TableMetadata& metadata, const ContentFile& deletes);

/// Reads the keys a batch at a time, for as long as `visit` returns true. Returns false if `visit` stopped
/// the read.
bool for_each_deleted_keys(const table::Table& table, const ContentFile& file, const EqualityColumns& columns,
                           const std::function<bool(const RowKeys& keys, std::int64_t count)>& visit);

}  // namespace icekeel::rows
