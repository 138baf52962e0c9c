#pragma once

// What the values of a text file show of their types and their spelling.

#include <array>
#include <bitset>
#include <set>

#include "input/names.h"
#include "input/values/value_format.h"

namespace icekeel::input {

/// Of values that can be read in two ways: with a decimal point or a comma, or with the day or the month
/// first.
struct ReadingVotes {
  /// How many can be read only in each way.
  std::array<std::int64_t, 2> only{};
  /// How many can be read in both, with different results.
  std::int64_t doubtful = 0;

  void add(const ReadingVotes& other);
  /// The way that more values need, if any does.
  std::optional<std::size_t> verdict() const;
};

/// Of the numbers of a column, under one decimal mark.
struct NumberShape {
  int whole_digits = 0;
  int scale = 0;
  bool has_fractions = false;
  bool has_exponents = false;
  bool passes_64_bits = false;
  /// A double would not keep one of them.
  bool passes_double = false;

  /// The rest is of CSV alone, where 3.10 may be a version. Fractions of these lengths have been seen.
  std::bitset<64> scales;
  /// A fraction of several digits ends with a zero.
  bool has_padding = false;
  /// The whole numbers that have been seen without a fraction and with one, such as 3 and 3.0, by remainder.
  std::array<std::bitset<256>, 2> wholes;

  void add(const NumberShape& other);
  /// Whether its last zeros may tell two values apart. They cannot where a writer pads all or none.
  bool has_telling_zeros() const {
    return (has_padding && scales.count() > 1) || (wholes[0] & wholes[1]).any();
  }
};

/// A column, or a whole record.
struct TypeInference {
  std::string name;
  /// Its type, if the table has it.
  const Type* known = nullptr;
  /// Its keys are data, and may be countless, so the values of all are observed as one member. That is so if
  /// it is known to be no struct, or has more keys than one may.
  bool is_map = false;
  std::int64_t texts = 0;
  std::int64_t booleans = 0;
  std::int64_t numbers = 0;
  std::int64_t dates = 0;
  std::int64_t objects = 0;
  std::int64_t arrays = 0;
  /// Numbers that would not be what they were as numbers, such as 007 or a JSON string.
  std::int64_t codes = 0;
  std::int64_t grouped_by_spaces = 0;
  /// As `null_word_bit`s.
  std::uint32_t null_words = 0;
  /// Of its first and its last value.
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
  KeyPlaces places;

  std::int64_t scalars() const { return texts + booleans + numbers + dates; }
  void add(const Cell& cell);
  void add(const TypeInference& other);
};

}  // namespace icekeel::input
