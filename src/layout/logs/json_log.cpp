#include "base/json/access.h"
#include "base/json/json.h"
#include "layout/logs/query_log.h"

namespace icekeel::layout {
namespace {

/// A Spark plan nests two levels for each operator.
constexpr int max_record_depth = 1000;
constexpr std::string_view not_json = "a record is not valid JSON";

/// Finds where each outermost object ends.
class RecordSplitter {
 public:
  explicit RecordSplitter(const LogSink& sink) : sink_(sink) {}

  void add(char c) {
    const bool starts_line = std::exchange(is_after_newline_, c == '\n');
    // No writer breaks a line inside a string, or starts a line with a brace inside a record.
    if (depth_ > 0 && ((is_in_string_ && c == '\n') || (starts_line && c == '{'))) end();
    if (depth_ == 0 && c != '{') return;
    if (text_.size() <= max_record_bytes) text_ += c;
    if (is_in_string_) {
      is_in_string_ = is_escaped_ || c != '"';
      is_escaped_ = !is_escaped_ && c == '\\';
      return;
    }
    is_in_string_ = c == '"';
    if (c == '{') ++depth_;
    if (c == '}' && --depth_ == 0) end();
  }

  void end() {
    const std::string text = std::exchange(text_, {});
    depth_ = 0;
    is_in_string_ = is_escaped_ = false;
    // Nearly all of a Spark log is about tasks, and is not worth parsing.
    if (text.empty() ||
        (text.starts_with(R"({"Event":")") && !text.substr(0, 100).contains("SQLExecutionStart")))
      return;
    if (text.size() > max_record_bytes) return sink_.skip("a record is over 64 MiB");
    const Json record = parse_bounded_json(text, max_record_depth);
    record.is_object() ? read_record(record, sink_) : sink_.skip(not_json);
  }

 private:
  const LogSink& sink_;
  std::string text_;
  std::int64_t depth_ = 0;
  bool is_in_string_ = false;
  bool is_escaped_ = false;
  bool is_after_newline_ = true;
};

}  // namespace

void read_json_log(const TextSource& source, const LogSink& sink) {
  RecordSplitter splitter(sink);
  for (std::string piece = source(); !piece.empty(); piece = source()) {
    for (const char c : piece) splitter.add(c);
  }
  splitter.end();
}

}  // namespace icekeel::layout
