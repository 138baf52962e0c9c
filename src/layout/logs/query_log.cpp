#include "layout/logs/query_log.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "base/cancellation.h"
#include "base/text.h"
#include "input/sources.h"
#include "input/text/text_stream.h"
#include "query/duckdb/database.h"

namespace icekeel::layout {
namespace {

constexpr std::string_view athena_scheme = "athena:";

bool starts_as_json(std::string_view text) {
  return text.starts_with('{') || (text.starts_with('[') && trim(text.substr(1)).starts_with('{'));
}

/// An application's log starts with a time or a level, and SQL with a word, a bracket or a comment.
bool starts_as_application_log(std::string_view text) {
  const auto starts_with = [&](std::string_view level) { return text.starts_with(level); };
  return std::isdigit(static_cast<unsigned char>(text.front())) != 0 || text.contains("ScanReport{") ||
         std::ranges::any_of(std::array{"[", "INFO", "WARN", "DEBUG", "ERROR"}, starts_with);
}

void read_application_log(const TextSource& source, const LogSink& sink) {
  bool has_report = false;
  std::string line;
  const auto end_line = [&] {
    if (auto sql = scan_report_sql(std::string_view(line))) {
      has_report = true;
      sink.query({.sql = *std::move(sql), .is_masked = true});
    }
    line.clear();
  };
  for (std::string piece = source(); !piece.empty(); piece = source()) {
    for (const char c : piece) {
      if (c == '\n') end_line();
      if (c != '\n' && line.size() < max_statement_bytes) line += c;
    }
  }
  end_line();
  if (!has_report) sink.skip("a file is no kind of query log");
}

/// Bytes that are not UTF-8 are passed on, so that they cost only the statement that they are in.
TextSource text_of(const std::shared_ptr<const io::InputFile>& file) {
  std::string mark(2, '\0');
  file->read_at(0, mark);
  if (mark != "\xff\xfe" && mark != "\xfe\xff")
    return [bytes = std::make_shared<input::ByteStream>(file)] { return bytes->read(mib); };
  return [stream = std::make_shared<input::TextStream>(file, "UTF-16")] {
    std::string text;
    while (text.empty() && stream->append_to(text, 1)) continue;
    return text;
  };
}

void read_log_file(const input::InputSource& file, const LogSink& sink, const Events& events) {
  const TextSource whole = input::in_input(file.name, [&] { return text_of(file.open()); });
  bool has_failed = false;
  // A log that is still being written may end in the middle of a compressed block.
  const auto up_to_damage = [&]() -> std::string {
    check_cancelled();
    try {
      return has_failed ? "" : input::in_input(file.name, whole);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::invalid) throw;
      events.warn(error.what());
      sink.skip("the rest of a file is damaged");
      has_failed = true;
      return "";
    }
  };
  read_log_text(up_to_damage, sink);
}

}  // namespace

std::string quote_path(std::string_view dotted) {
  std::vector<std::string> parts = split(dotted, '.');
  for (std::string& part : parts) part = query::quote_name(replace_all(part, "`", ""));
  return join(parts, ".");
}

void read_log_text(const TextSource& source, const LogSink& sink) {
  constexpr std::string_view utf8_mark = "\xef\xbb\xbf";
  std::string start = source();
  if (start.starts_with(utf8_mark)) start.erase(0, utf8_mark.size());
  const std::string_view text = trim(start);
  const auto read = starts_as_json(text)                               ? read_json_log
                    : !text.empty() && starts_as_application_log(text) ? read_application_log
                                                                       : read_sql_file;
  read([&] { return start.empty() ? source() : std::exchange(start, {}); }, sink);
}

void read_query_logs(const catalog::Access& access, std::span<const std::string> sources,
                     const LogSink& sink) {
  std::vector<std::string> paths;
  for (const std::string& source : sources) {
    if (source.starts_with(athena_scheme)) {
      with_context(source, [&] { read_athena_history(access, source.substr(athena_scheme.size()), sink); });
    } else {
      paths.push_back(source);
    }
  }
  if (paths.empty()) return;
  for (const input::InputSource& file : input::find_inputs(access, paths, /*may_be_empty=*/false))
    read_log_file(file, sink, access.events);
}

}  // namespace icekeel::layout
