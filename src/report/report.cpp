#include "report/report.h"

#include "base/hash.h"
#include "base/json/json.h"
#include "base/text.h"
#include "report/assets.h"
#include "report/markup.h"
#include "report/report_json.h"

namespace icekeel::report {
namespace {

/// Only a `<` can end the element or change how it is parsed, and in JSON that occurs only within strings.
std::string data_block(std::string_view id, const Json& data) {
  return fmt::format("<script type=\"application/json\" id=\"{}\">{}</script>\n", id,
                     replace_all(to_text(data), "<", "\\u003c"));
}

}  // namespace

std::string render_report(const Report& report) {
  // A block for each table, so that the browser parses only the one that it shows.
  std::string data = data_block("data-overview", overview_json(report));
  for (std::size_t i = 0; i < report.diagnoses.size(); ++i)
    data += data_block(fmt::format("data-table-{}", i), table_json(report, i));
  // The data cannot contain its own hash, so even markup that escaped from the data could not run.
  const std::string nonce = to_hex(hash128(data));
  return fill_template(
      page_template(),
      {{"nonce", nonce}, {"style", page_style()}, {"data", data}, {"script", page_script()}});
}

}  // namespace icekeel::report
