#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "format/values/value.h"
#include "lab/seeded_rng.h"
#include "rows/batch.h"

namespace icekeel::lab {

/// The `kind` of a column's `gen` in a lab spec.
enum class GeneratorKind : std::uint8_t {
  null,
  inferred,
  sequence,
  int_mod,
  rand_int,
  rand_double,
  choice,
  skew_partition,
  text_template,
  uuid,
  now,
  ts_recent_days,
  date_sequence,
  date_random,
};

/// One piece of a `text_template`: literal text, perhaps followed by a number.
struct TemplatePart {
  std::string text;
  /// If present, the row's index follows the text, modulo this.
  std::optional<std::int64_t> modulus;
};

/// How the values of one column are made.
struct Generator {
  GeneratorKind kind = GeneratorKind::null;
  /// The size of the generator's range: in integers, hundredths for `rand_double`, or days.
  std::int64_t span = 1;
  /// The first day of a range of dates.
  std::int64_t first_day = 0;
  /// The values to choose from, in the column's type.
  std::vector<Value> values;
  std::vector<TemplatePart> parts;
  /// From this row of a commit on, the rows take each of `values` in turn.
  std::optional<std::int64_t> lists_values_from;
  /// For `inferred`: the fields that get only a few distinct values, because each would be a partition.
  std::vector<int> narrow_field_ids;
};

/// A range of the rows of one commit.
struct RowRange {
  std::int64_t first = 0;
  std::int64_t count = 0;
  /// The time that the `now` generator gives.
  std::int64_t now_ms = 0;
};

/// Throws a usage error unless all that `generator` can make in a commit of `rows` fits `field`.
void check_generator(const Generator& generator, const Field& field, std::int64_t rows);

rows::ArrayPtr generate(const Generator& generator, const Field& field, const RowRange& range, SeededRng rng);

}  // namespace icekeel::lab
