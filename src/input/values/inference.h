#pragma once

// What follows from observed values: the types of their columns, and how a file spells them.

#include <map>

#include "input/values/type_inference.h"

namespace icekeel::input {

/// One file's record with its own decimal mark and order of dates taken, so that it can be added to others'.
TypeInference with_value_format_settled(TypeInference record, bool expects_commas,
                                        const InputOptions& options);

/// The columns that hold a settled record's values exactly, and keep different values different. They have no
/// ids, and the type of one with only nulls is unknown.
std::vector<Field> infer_columns(const TypeInference& record, const InputOptions& options);

/// Throws if a new column is a double, for the sake of a Parquet file, and would round the record's numbers.
void check_digits_are_kept(const TypeInference& record, const std::vector<Field>& columns);

/// Throws if a new column of a CSV file would be text for the sake of its first or last row alone.
void check_has_no_totals(const TypeInference& record);

struct ValueFormats {
  /// By field id.
  std::map<int, ValueFormat> columns;
  /// Some value could be read in two ways, and nothing seen says which.
  bool has_doubts = false;
};

/// A column's own values decide; failing that, those of the other columns.
ValueFormats find_value_formats(const TypeInference& record, const std::vector<Field>& fields,
                                bool expects_commas);

}  // namespace icekeel::input
