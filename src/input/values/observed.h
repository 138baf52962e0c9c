#pragma once

// What the values of a text file show of their types and their spelling.

#include <array>
#include <map>
#include <set>

#include "input/names.h"
#include "input/values/spelling.h"

namespace icekeel {

/// Of values that can be read in two ways: with a decimal point or a comma, or with the day or the month
/// first.
struct Evidence {
  /// How many can be read only in each way.
  std::array<std::int64_t, 2> only{};
  /// How many can be read in both, with different results.
  std::int64_t doubtful = 0;

  void add(const Evidence& other);
  /// The way that more values need, if any does.
  std::optional<std::size_t> verdict() const;
};

/// Of the numbers of a column, under one decimal mark.
struct NumberShape {
  int whole_digits = 0;
  int scale = 0;
  int significant_digits = 0;
  bool has_fractions = false;
  bool has_exponents = false;
  bool passes_64_bits = false;
};

/// A column, or a whole record.
struct Observed {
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
  /// NULL or \N.
  std::int64_t null_words = 0;
  bool has_times = false;
  bool has_zones = false;
  Evidence marks;
  Evidence orders;
  std::array<NumberShape, 2> shapes;
  std::set<std::string> currencies;
  std::vector<Observed> members;
  /// One, once an array has been seen.
  std::vector<Observed> elements;
  KeyPlaces places;

  void add(const Cell& cell);
  void add(const Observed& other);
};

/// The columns that hold a record's values. They have no ids, and the type of one with only nulls is unknown.
std::vector<Field> infer_columns(const Observed& record, bool expects_commas, const InputOptions& options);

/// Of columns that were inferred file by file: makes a decimal of each whose numbers, taken together, have
/// more digits than a double keeps.
void keep_all_digits(std::vector<Field>& columns, const Observed& all_records);

struct Spellings {
  /// By field id.
  std::map<int, Spelling> columns;
  /// Some value could be read in two ways, and nothing seen says which.
  bool has_doubts = false;
};

/// A column's own values decide; failing that, those of the other columns.
Spellings find_spellings(const Observed& record, const std::vector<Field>& fields, bool expects_commas);

}  // namespace icekeel
