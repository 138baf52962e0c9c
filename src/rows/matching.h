#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "format/filter/predicate.h"
#include "rows/batch.h"

namespace icekeel::rows {

/// A byte for each row of a batch: 1 to keep it, 0 to leave it out.
using RowMask = std::vector<std::uint8_t>;

/// Evaluates an opaque term on a batch of its `sql_columns`, and returns booleans. Called from many threads.
using SqlEvaluator = std::function<ArrayPtr(const Predicate& term, const Batch& columns)>;

/// What a batch must hold for `keep_matching`: whole columns for opaque terms, else just the tested fields.
std::vector<Field> fields_to_test(const Predicate& predicate, const std::vector<Field>& all);

/// Clears the mask of each row for which `predicate` is not true. SQL is never evaluated on a row that is
/// already cleared, so a deleted row cannot make the evaluation fail.
void keep_matching(const Predicate& predicate, const std::vector<Field>& fields, const Batch& batch,
                   const SqlEvaluator& evaluate_sql, RowMask& mask);

std::vector<std::int32_t> kept_rows(const RowMask& mask);

}  // namespace icekeel::rows
