#include <algorithm>
#include <array>
#include <cctype>

#include "base/text.h"
#include "layout/logs/query_log.h"

namespace icekeel::layout {
namespace {

bool is_name_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
}

/// The word that `text` starts with, in lower case.
std::string first_word(std::string_view text) {
  return lowercase({text.begin(), std::ranges::find_if_not(text, is_name_character)});
}

bool starts_query(std::string_view line) {
  // Tools such as dbt put a comment before each query.
  if (const std::size_t end = line.find("*/"); line.starts_with("/*") && end != std::string_view::npos)
    line = trim(line.substr(end + 2));
  const std::string word = first_word(line);
  const std::string next = first_word(trim(line.substr(word.size())));
  return word == "select" ||
         (word == "with" &&
          !std::ranges::contains(std::array{"rollup", "cube", "ordinality", "data", "no", "time", "ties"},
                                 next));
}

/// Splits SQL into statements, a line at a time. Comments are left out, so they may be in any encoding.
class StatementSplitter {
 public:
  explicit StatementSplitter(const LogSink& sink) : sink_(sink) {}

  void add_line(std::string_view line) {
    if (starts_query(line) && has_ended()) end_statement();
    for (std::size_t at = 0; at < line.size();) at += take(line.substr(at));
    append("\n");
    last_line_has_semicolon_ = trim(line).ends_with(';');
  }

  void end_statement() {
    if (is_too_long_) {
      sink_.skip("a statement is over 1 MiB");
    } else if (const std::string_view text = trim(text_); first_word(text) == "use") {
      namespace_ = replace_all(replace_all(text.substr(text.find_last_of(" .\t\n") + 1), "\"", ""), "`", "");
    } else if (!text.empty()) {
      sink_.query({.sql = std::string(text), .default_namespace = namespace_});
    }
    text_.clear();
    closer_ = {};
    depth_ = 0;
    has_select_ = is_too_long_ = false;
  }

  void drop_statement() { is_too_long_ = true; }

 private:
  /// A stray quote would otherwise swallow the rest of the log.
  bool has_ended() const {
    if (!closer_.empty()) return closer_ != "*/" && last_line_has_semicolon_;
    return depth_ <= 0 && has_select_ &&
           !std::ranges::contains(
               std::array{"union", "all", "distinct", "except", "intersect", "minus", "name"}, last_word_);
  }

  /// Returns how many bytes it took.
  std::size_t take(std::string_view rest) {
    if (!closer_.empty()) {
      const std::size_t found = rest.find(closer_);
      const std::size_t length = found == std::string_view::npos ? rest.size() : found + closer_.size();
      append(closer_ == "*/" ? " " : rest.substr(0, length));
      if (found != std::string_view::npos) closer_ = {};
      return length;
    }
    if (rest.starts_with("--")) return rest.size();
    if (rest.starts_with("/*")) {
      closer_ = "*/";
      return 2;
    }
    if (rest.front() == ';') {
      end_statement();
      return 1;
    }
    if (std::isspace(static_cast<unsigned char>(rest.front())) == 0) last_word_ = first_word(rest);
    for (const std::string_view quote : {"'", "\"", "`"}) {
      if (rest.starts_with(quote)) closer_ = quote;
    }
    depth_ += (rest.front() == '(' ? 1 : 0) - (rest.front() == ')' ? 1 : 0);
    const std::size_t length = is_name_character(rest.front()) ? last_word_.size() : 1;
    has_select_ |= depth_ == 0 && last_word_ == "select";
    append(rest.substr(0, length));
    return length;
  }

  void append(std::string_view text) {
    is_too_long_ |= text_.size() + text.size() > max_statement_bytes;
    if (!is_too_long_) text_ += text;
  }

  const LogSink& sink_;
  std::string namespace_;
  std::string text_;
  /// What ends the string, name or comment that is open; empty if none is.
  std::string_view closer_;
  std::string last_word_;
  std::int64_t depth_ = 0;
  bool has_select_ = false;
  bool is_too_long_ = false;
  bool last_line_has_semicolon_ = false;
};

}  // namespace

void read_sql_file(const TextSource& source, const LogSink& sink) {
  StatementSplitter splitter(sink);
  std::string line;
  for (std::string piece = source(); !piece.empty(); piece = source()) {
    for (const char c : piece) {
      if (c != '\n' && c != '\r' && line.size() < max_record_bytes) {
        line += c;
        continue;
      }
      if (line.size() >= max_record_bytes) splitter.drop_statement();
      if (!line.empty()) splitter.add_line(std::exchange(line, {}));
    }
  }
  splitter.add_line(line);
  splitter.end_statement();
}

}  // namespace icekeel::layout
