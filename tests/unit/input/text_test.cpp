#include "base/text.h"

#include <gtest/gtest.h>

#include <random>
#include <set>

#include "base/json/json.h"
#include "input/text/csv.h"
#include "rows/values.h"
#include "support/text_feed.h"

namespace icekeel::input {
namespace {

using Records = std::vector<std::vector<std::string>>;

Records awkward_records(std::mt19937& random, std::size_t count, std::size_t max_pieces) {
  constexpr std::array pieces = {"\"", ",", "\n", "\r\n", "\\", "é", "😀", "{", "]", "some plain text"};
  Records records(count, {"x", "y"});
  for (auto& record : records) {
    for (std::string& cell : record) {
      for (std::size_t left = random() % max_pieces; left > 0; --left)
        cell += pieces.at(random() % pieces.size());
    }
  }
  return records;
}

std::string as_csv(const Records& records, std::string_view line_end) {
  const auto field_text = [](const std::string& cell) {
    return cell.find_first_of(",\n") == std::string::npos ? cell
                                                          : '"' + replace_all(cell, "\"", "\"\"") + '"';
  };
  std::string text;
  for (const auto& record : records)
    text += fmt::format("{},{}{}", field_text(record[0]), field_text(record[1]), line_end);
  return text;
}

Records parse_records(std::string_view text) {
  Records records;
  CsvCursor cursor(text, {}, 1);
  for (std::vector<Cell> cells; cursor.next(cells); cells.clear()) {
    records.emplace_back();
    for (const Cell& cell : cells) records.back().emplace_back(cell.text);
  }
  return records;
}

TEST(Csv, ReadsTheSameRecordsWhereverTheTextIsCut) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a test repeats.
  for (int round = 0; round < 30; ++round) {
    const Records records = awkward_records(random, 4, 5);
    const std::string text = as_csv(records, std::array{"\n", "\r\n", "\r"}.at(round % 3));
    for (std::size_t cut = 0; cut < text.size(); ++cut) {
      const std::size_t whole = whole_records_length(std::string_view(text).substr(0, cut), {});
      Records read = parse_records(std::string_view(text).substr(0, whole));
      read.append_range(parse_records(std::string_view(text).substr(whole)));
      ASSERT_EQ(read, records) << "cut at " << cut << " of " << text;
    }
  }
}

std::set<std::size_t> record_ends(std::string_view text, const CsvDialect& dialect) {
  std::set<std::size_t> ends = {0};
  CsvCursor cursor(text, dialect, 1);
  for (std::vector<Cell> cells; cursor.next(cells);) ends.insert(cursor.offset());
  return ends;
}

TEST(Csv, IsCutOnlyBetweenRecordsWhateverQuotesLieBeforeTheCut) {
  std::mt19937 random(3);  // NOLINT(bugprone-random-generator-seed): a test repeats.
  for (const CsvDialect dialect : {CsvDialect{}, {.escape = '\\'}, {.skips_spaces = true}}) {
    std::vector<std::string> fields = {"5\" pipe",     "a\"",        "\"\"",   "\"x\n\"", "\"a,\"",
                                       "\"a\"\"\nb\"", "\"\n\"\"\"", "\"a \"", "\"\nb\"", "b"};
    if (dialect.escape != 0) fields.append_range(std::array{"\"a\\\"\nb\"", R"("a\\")"});
    if (dialect.skips_spaces) fields.emplace_back(" \"a\nb\"");
    std::string text;
    while (text.size() < 3000) text += fields[random() % fields.size()] + (random() % 3 == 0 ? "\n" : ",");
    const std::set<std::size_t> ends = record_ends(text, dialect);
    for (std::size_t cut = 200; cut < text.size(); ++cut) {
      const std::size_t whole = whole_records_length(std::string_view(text).substr(0, cut), dialect);
      ASSERT_TRUE(whole > 0 && ends.contains(whole)) << "cut at " << cut << " of " << text;
    }
  }
}

TEST(Csv, ADumpIsNotCutAtAnEscapedLineEnd) {
  std::mt19937 random(4);  // NOLINT(bugprone-random-generator-seed): a test repeats.
  const CsvDialect dialect{.delimiter = '\t', .quote = 0, .escape = '\\', .has_backslash_escapes = true};
  constexpr std::array pieces = {"a", "\\\\", "\\\n", "\\\t", "\t", "\n"};
  std::string text;
  while (text.size() < 1000) text += pieces.at(random() % pieces.size());
  const std::set<std::size_t> ends = record_ends(text, dialect);
  for (std::size_t cut = 0; cut < text.size(); ++cut)
    ASSERT_TRUE(ends.contains(whole_records_length(std::string_view(text).substr(0, cut), dialect))) << cut;
}

TEST(Feed, KeepsTheRowsOfManyChunksInOrder) {
  std::mt19937 random(2);  // NOLINT(bugprone-random-generator-seed): a test repeats.
  const Records records = awkward_records(random, 3000, 600);
  Json objects = Json::array();
  for (const auto& record : records) objects.push_back({{"a", record[0]}, {"b", record[1]}});
  Workers workers(3);
  const Resources resources{.workers = workers, .memory_bytes = 32 * mib};
  const std::vector<Field> fields = numbered(edit::parse_columns("a string, b string"));
  for (const std::string& text : {"a,b\r\n" + as_csv(records, "\r\n"), objects.dump(1)}) {
    Records read;
    int batches = 0;
    Feed({source_of(text)}, {}, fields, resources).read(fields, [&](const InputRows& rows) {
      ++batches;
      for (std::int64_t row = 0; row < rows.batch.rows; ++row) {
        read.emplace_back();
        for (const rows::ArrayPtr& column : rows.batch.columns)
          read.back().push_back(std::get<std::string>(rows::value_at(*column, row)));
      }
    });
    EXPECT_GT(batches, 2);
    EXPECT_TRUE(read == records);
  }
}

}  // namespace
}  // namespace icekeel::input
