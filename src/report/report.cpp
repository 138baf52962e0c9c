#include "report/report.h"

#include <map>

#include "base/hash.h"
#include "base/json/json.h"
#include "base/text.h"
#include "report/assets.h"
#include "report/report_json.h"

namespace icekeel::report {
namespace {

/// Only a `<` can end the element or change how it is parsed, and in JSON that occurs only within strings.
std::string data_block(std::string_view id, const Json& data) {
  return fmt::format("<script type=\"application/json\" id=\"{}\">{}</script>\n", id,
                     replace_all(to_text(data), "<", "\\u003c"));
}

/// Replaces each `{{name}}`, in one pass, so that nothing which is put in is taken for a name.
std::string fill(std::string_view text, const std::map<std::string_view, std::string_view>& values) {
  std::string filled;
  for (auto open = text.find("{{"); open != std::string_view::npos; open = text.find("{{")) {
    const auto close = text.find("}}", open);
    filled += text.substr(0, open);
    filled += values.at(text.substr(open + 2, close - open - 2));
    text.remove_prefix(close + 2);
  }
  filled += text;
  return filled;
}

}  // namespace

std::string render_report(const Report& report) {
  // A block for each table, so that the browser parses only the one that it shows.
  std::string data = data_block("data-overview", overview_json(report));
  for (std::size_t i = 0; i < report.diagnoses.size(); ++i)
    data += data_block(fmt::format("data-table-{}", i), table_json(report, i));
  // The data cannot contain its own hash, so even markup that escaped from the data could not run.
  const std::string nonce = to_hex(hash128(data));
  return fill(page_template(),
              {{"nonce", nonce}, {"style", page_style()}, {"data", data}, {"script", page_script()}});
}

}  // namespace icekeel::report
