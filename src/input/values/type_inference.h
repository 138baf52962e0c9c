#pragma once

// Collects evidence of types and formats from the values of a text file.

#include <array>
#include <bitset>
#include <set>

#include "input/names.h"
#include "input/values/value_format.h"

namespace icekeel::input {

/// Counts of the evidence for two ways to read values: with a decimal point or a comma, or with the day or
/// the month first.
struct ReadingVotes {
  /// How many can be read only in each way.
  std::array<std::int64_t, 2> only{};
  /// How many can be read in both, with different results.
  std::int64_t ambiguous = 0;

  void add(const ReadingVotes& other);
  /// The way that more values need, if any does.
  std::optional<std::size_t> verdict() const;
};

/// The precision and scale that a column's numbers need, under one decimal mark.
struct NumberShape {
  int whole_digits = 0;
  int scale = 0;
  bool has_fractions = false;
  bool has_exponents = false;
  bool passes_64_bits = false;
  /// A double would round one of the numbers.
  bool passes_double = false;

  /// The remaining members are only for CSV, where 3.10 may be a version. This holds the fraction lengths
  /// that have been seen.
  std::bitset<64> scales;
  /// A fraction of several digits ends with a zero.
  bool has_padding = false;
  /// The whole numbers that have been seen without a fraction and with one, such as 3 and 3.0, by remainder.
  std::array<std::bitset<256>, 2> wholes;

  void add(const NumberShape& other);
  /// Whether trailing zeros may distinguish two values. They cannot if the writer pads all values or none.
  bool has_significant_zeros() const {
    return (has_padding && scales.count() > 1) || (wholes[0] & wholes[1]).any();
  }
};

/// The evidence collected so far about the type of a column, or of a whole record.
struct TypeInference {
  std::string name;
  /// The column's type, if the table has the column.
  const Type* known = nullptr;
  /// The keys are data and may be unbounded in number, so all the values are observed as one member. This is
  /// set if the column is known not to be a struct, or has more keys than a struct may have.
  bool is_map = false;
  std::int64_t texts = 0;
  std::int64_t booleans = 0;
  std::int64_t numbers = 0;
  std::int64_t dates = 0;
  std::int64_t objects = 0;
  std::int64_t arrays = 0;
  /// Values that would change if stored as numbers, such as 007 or a JSON string.
  std::int64_t codes = 0;
  std::int64_t grouped_by_spaces = 0;
  /// The null markers that have been seen, as `null_word_bit`s.
  std::uint32_t null_words = 0;
  /// Whether the first value, and the last value, are text.
  bool starts_with_text = false;
  bool ends_with_text = false;
  bool has_times = false;
  bool has_zones = false;
  ReadingVotes marks;
  ReadingVotes orders;
  std::array<NumberShape, 2> shapes;
  std::set<std::string> currencies;
  std::vector<TypeInference> members;
  /// One, once an array has been seen.
  std::vector<TypeInference> elements;
  KeyIndexCache places;

  std::int64_t scalars() const { return texts + booleans + numbers + dates; }
  void add(const Cell& cell);
  void add(const TypeInference& other);
};

}  // namespace icekeel::input
