#pragma once

// What one input shows of itself before its rows are read.

#include "input/feeds/dms.h"
#include "input/input_rows.h"
#include "input/sources.h"
#include "input/text/text_file.h"
#include "input/values/type_inference.h"
#include "rows/scan.h"

namespace icekeel::input {

/// One input file, with its format and columns as detected before its rows are read.
struct ExaminedInput {
  InputSource source;
  /// The user's options, plus the defaults that follow from the file's name and from --feed.
  InputOptions options;
  bool is_parquet = false;
  /// The columns of a Parquet file.
  std::vector<Field> columns;
  /// The Parquet file to read, if the source is compressed or is Arrow.
  std::shared_ptr<const io::InputFile> inflated;
  /// For a text file, the inference over the whole file if `is_observed`, or else over its first chunk. Its
  /// `known` is the table's struct.
  TypeInference record;
  bool is_observed = false;
  bool is_json = false;
  bool expects_commas = false;
  DmsColumns dms;
  /// What a CSV file without a header holds, where that is not just the table's columns.
  std::optional<std::vector<Field>> unnamed_columns;

  const std::vector<Field>& known_columns() const { return record.known->fields; }
  std::shared_ptr<const io::InputFile> open() const { return inflated ? inflated : source.open(); }
  TextFile open_text(std::shared_ptr<const io::InputFile> file) const {
    return {std::move(file), options, unnamed_columns ? *unnamed_columns : known_columns()};
  }
  /// Whether the file has the column `fields[index]`.
  bool has_column(const std::vector<Field>& fields, std::size_t index) const;
};

/// Looks at the start of a file. `known` is a struct of the table's columns, and must outlive the result.
ExaminedInput examine_input(const InputSource& source, const InputOptions& options, const Type& known);

/// Adds the rest of a text file to its `record`.
void observe_whole(ExaminedInput& input, const Resources& resources);

/// Like `for_each_record`, but for Debezium events it visits the rows, and records each event's kind and
/// position in `noted`.
void for_each_row(const ExaminedInput& input, const TextChunk& chunk, const TextLayout& layout,
                  InputRows& noted, const RecordVisitor& visit);

Cell folder_cell(const FolderValue& value);

}  // namespace icekeel::input
