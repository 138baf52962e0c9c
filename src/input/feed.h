#pragma once

// The rows of a user's files, as a table's columns.

#include <set>

#include "input/feeds/change.h"
#include "input/options.h"
#include "input/sources.h"
#include "input/values/observed.h"
#include "rows/scan.h"

namespace icekeel {

constexpr std::int64_t no_field = std::numeric_limits<int>::max();

struct InputRows {
  Batch batch;
  std::size_t input = 0;
  /// Each row's line; or, in Parquet, its number.
  std::vector<std::int64_t> places;
  /// For each row, the id of a field that it does not give, not even as null; or `no_field`.
  std::vector<std::int64_t> lacking;
  /// With --feed: what each row does, and its position in the feed.
  std::vector<ChangeKind> changes;
  std::vector<std::string> positions;
  /// The source's table, if the rows name it.
  std::string source_table;
};

/// Some inputs of any formats. Every error names the file and, where it can, the line and the column.
class Feed {
 public:
  /// Looks at the start of each. `known` are the table's columns, or empty if there is no table yet.
  Feed(std::vector<InputSource> sources, InputOptions options, std::vector<Field> known,
       const RowResources& resources);
  ~Feed();

  /// Every column of the inputs, in a type that holds all its values. They have no ids. This may read all of
  /// every text file.
  std::vector<Field> columns();
  /// The same before `settle_types`, and with any that are the feed's own.
  std::vector<Field> columns_as_found();
  std::optional<FeedTool> tool() const { return options_.feed; }
  const InputSource& source(std::size_t input) const;
  /// Whether any input is CSV, whose values have no types.
  bool has_delimited_text() const;
  /// Whether the inputs are known to have no rows.
  bool is_empty() const;
  /// False if it is certain, without reading on, that the inputs have no column beyond the known ones.
  bool may_have_new_columns() const;
  /// "'b' is not in a.csv", for each of `fields` that would be null in all the rows of an input.
  std::vector<std::string> absences(const std::vector<Field>& fields) const;

  /// In order, one batch at a time. The fields must have distinct ids. Of the fields that a row of text
  /// lacks, one of `vital` is told before any other.
  void read(const std::vector<Field>& fields, const std::function<void(InputRows)>& consume,
            const std::set<int>& vital = {});
  /// "a.csv, line 12".
  std::string describe(std::size_t input, std::int64_t place) const;
  /// Throws if a file has changed since it was found.
  void check_unchanged() const;

 private:
  struct Input;
  class Reader;

  Input examine(InputSource source) const;
  void observe_whole(Input& input) const;
  void warn_once(const std::string& warning);

  InputOptions options_;
  /// A struct of the known columns.
  Type known_;
  RowResources resources_;
  std::vector<Input> inputs_;
  std::set<std::string> warned_;
};

}  // namespace icekeel
