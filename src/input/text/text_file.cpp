#include "input/text/text_file.h"

#include <algorithm>

#include "base/text.h"
#include "input/text/csv_records.h"
#include "input/text/json_cells.h"

namespace icekeel::input {
namespace {

constexpr std::size_t chunk_bytes = (2 * mib) - kib;

/// In blocks of a fixed size, which the compiler turns into vector instructions.
std::int64_t count_byte(std::string_view text, char wanted) {
  constexpr std::size_t block = 128;
  std::int64_t count = 0;
  for (; text.size() >= block; text.remove_prefix(block)) {
    std::uint8_t found = 0;
    for (std::size_t i = 0; i < block; ++i) found += static_cast<std::uint8_t>(text[i] == wanted);
    count += found;
  }
  return count + std::ranges::count(text, wanted);
}

bool starts_as_json(std::string_view text) {
  text = trim(text);
  if (text.starts_with('[')) text = trim(text.substr(1));
  if (text.starts_with(']')) return true;
  return text.starts_with('{') &&
         (trim(text.substr(1)).starts_with('"') || trim(text.substr(1)).starts_with('}'));
}

}  // namespace

TextFile::TextFile(std::shared_ptr<const io::InputFile> file, const InputOptions& options,
                   const std::vector<Field>& known)
    : stream_(std::move(file), options.encoding) {
  fill(chunk_bytes);
  if (text_.find('\0') < text_.find_first_of("\r\n")) {
    throw Error(ErrorKind::invalid, "line 1: it has zero bytes, so it is not text in this encoding",
                "If it is UTF-16, pass --encoding utf-16le or --encoding utf-16be. icekeel loads CSV, TSV, "
                "JSON, JSON Lines and Parquet.");
  }
  std::size_t skipped = 0;
  if (options.format ? *options.format >= InputFormat::json : starts_as_json(text_)) {
    const JsonLayout json{find_json_wrapper(text_, options, known)};
    skipped = json.wrapper ? json.wrapper->offset : 0;
    line_ += std::ranges::count(text_.substr(0, skipped), '\n');
    splitter_ = JsonSplitter(json.wrapper, options.feed == FeedTool::debezium);
    layout_ = std::make_shared<TextLayout>(json);
  } else {
    CsvLayout csv = find_csv_layout(text_, is_drained_, options, known);
    std::tie(skipped, line_) = std::pair(csv.rows_offset, csv.rows_line);
    layout_ = std::make_shared<TextLayout>(std::move(csv));
  }
  text_.erase(0, skipped);
}

void TextFile::fill(std::size_t bytes) {
  while (!is_drained_ && text_.size() < bytes) is_drained_ = !stream_.append_to(text_, line_);
  // DOS's mark for the end of a file.
  if (is_drained_ && text_.ends_with('\x1a')) text_.pop_back();
}

std::optional<TextChunk> TextFile::next() {
  if (has_ended_) return std::nullopt;
  const auto* csv = std::get_if<CsvLayout>(layout_.get());
  TextChunk chunk{.first_line = line_};
  std::size_t length = 0;
  for (std::size_t wanted = chunk_bytes; length == 0 && !has_ended_; wanted = 2 * text_.size()) {
    if (text_.size() > max_record_bytes) {
      throw Error(ErrorKind::invalid,
                  fmt::format("line {}: a record is longer than {}", line_, format_bytes(max_record_bytes)),
                  "Look for a quote or a bracket that is never closed.");
    }
    fill(wanted);
    has_ended_ = is_drained_;
    length = csv == nullptr ? splitter_.split(text_, line_, has_ended_, chunk.records)
             : has_ended_   ? text_.size()
                            : whole_records_length(text_, csv->dialect);
    // Lines of bare separators are held back, since they count as rows only if a later row follows.
    if (csv != nullptr)
      length = length_before_padding(std::string_view(text_).substr(0, length), csv->dialect);
  }
  chunk.text = std::exchange(text_, text_.substr(length));
  chunk.text.resize(length);
  line_ += count_byte(chunk.text, csv != nullptr ? csv->dialect.newline : '\n');
  return chunk;
}

void for_each_record(const TextChunk& chunk, const TextLayout& layout, const InputOptions& options,
                     const RecordVisitor& visit) {
  if (const auto* csv = std::get_if<CsvLayout>(&layout))
    return for_each_csv_record(chunk.text, chunk.first_line, *csv, options, visit);
  JsonCells parser;
  for (const RecordSpan& record : chunk.records) {
    try {
      const std::string_view text = std::string_view(chunk.text).substr(record.offset, record.length);
      const Cell null;
      visit(text == "null" ? null : parser.parse(text), record.line);
    } catch (Error& error) {
      error.add_context(fmt::format("line {}", record.line));
      throw;
    }
  }
}

}  // namespace icekeel::input
