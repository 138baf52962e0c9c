#pragma once

// Infers column types and value formats from the observed values.

#include <map>

#include "input/values/type_inference.h"

namespace icekeel::input {

/// Returns one file's record with its decimal mark and date order resolved, so that it can be merged with
/// other files' records.
TypeInference with_value_format_settled(TypeInference record, bool expects_commas,
                                        const InputOptions& options);

/// The columns that hold a settled record's values exactly, and keep different values different. They have no
/// ids, and the type of one with only nulls is unknown.
std::vector<Field> infer_columns(const TypeInference& record, const InputOptions& options);

/// Throws if a Parquet file has made a new column a double, and that would round the record's numbers.
void check_digits_are_kept(const TypeInference& record, const std::vector<Field>& columns);

/// Throws if a new column of a CSV file would be text only because of its first or last row, which may hold
/// totals.
void check_has_no_totals(const TypeInference& record);

/// The inferred format of each column of one file.
struct ValueFormats {
  /// By field id.
  std::map<int, ValueFormat> columns;
  /// Some value could be read in two ways, and nothing seen so far decides which.
  bool is_ambiguous = false;
};

/// A column's own values decide its format. If they are ambiguous, the values of the other columns decide.
ValueFormats find_value_formats(const TypeInference& record, const std::vector<Field>& fields,
                                bool expects_commas);

}  // namespace icekeel::input
