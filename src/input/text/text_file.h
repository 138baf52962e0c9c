#pragma once

#include <variant>

#include "input/text/csv_layout.h"
#include "input/text/json_records.h"
#include "input/text/text_stream.h"

namespace icekeel::input {

/// How the rows of a JSON file are laid out.
struct JsonLayout {
  std::optional<JsonWrapper> wrapper;
};

using TextLayout = std::variant<CsvLayout, JsonLayout>;

/// Whole records, which any thread may parse.
struct TextChunk {
  std::string text;
  std::int64_t first_line = 1;
  /// The record boundaries, for JSON only.
  std::vector<RecordSpan> records;
};

/// A CSV or JSON file, cut into chunks.
class TextFile {
 public:
  /// `known` are the table's columns, if there is a table.
  TextFile(std::shared_ptr<const io::InputFile> file, const InputOptions& options,
           const std::vector<Field>& known);

  const std::shared_ptr<const TextLayout>& layout() const { return layout_; }
  bool is_at_end() const { return has_ended_; }
  std::optional<TextChunk> next();

 private:
  void fill(std::size_t bytes);

  TextStream stream_;
  std::string text_;
  std::int64_t line_ = 1;
  bool is_drained_ = false;
  bool has_ended_ = false;
  std::shared_ptr<const TextLayout> layout_;
  JsonSplitter splitter_{std::nullopt};
};

/// An error that `visit` throws gets the record's line.
void for_each_record(const TextChunk& chunk, const TextLayout& layout, const InputOptions& options,
                     const RecordVisitor& visit);

}  // namespace icekeel::input
