#include "report/markup.h"

#include "base/text.h"

namespace icekeel::report {

std::string fill_template(std::string_view text, const std::map<std::string_view, std::string_view>& values) {
  std::size_t size = text.size();
  for (const auto& [name, value] : values) size += value.size();
  std::string filled;
  filled.reserve(size + 1024);
  for (auto open = text.find("{{"); open != std::string_view::npos; open = text.find("{{")) {
    const auto close = text.find("}}", open);
    filled += text.substr(0, open);
    filled += values.at(text.substr(open + 2, close - open - 2));
    text.remove_prefix(close + 2);
  }
  filled += text;
  return filled;
}

std::string escape_html(std::string_view text) {
  std::string escaped;
  for (const char c : printable(text)) {
    const bool is_special = c == '&' || c == '<' || c == '>' || c == '"' || c == '\'';
    escaped += is_special ? "&#" + std::to_string(int{c}) + ";" : std::string(1, c);
  }
  return escaped;
}

}  // namespace icekeel::report
