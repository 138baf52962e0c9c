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
std::string data_block(std::string_view id, std::string_view json) {
  return fmt::format("<script type=\"application/json\" id=\"{}\">{}</script>\n", id,
                     replace_all(json, "<", "\\u003c"));
}

std::string render_page(const std::string& data, bool is_served) {
  // The data cannot contain its own hash, so even markup that escaped from the data could not run.
  const std::string nonce = to_hex(hash128(data));
  return fill_template(
      page_template(),
      {{"nonce", nonce},
       {"style", page_style()},
       {"data", data},
       {"script", page_script()},
       {"connect", is_served ? "'self'" : "'none'"},
       {"footer", is_served ? "These pages only show: nothing can be changed through them."
                            : "Read from the tables' metadata alone. Nothing was changed."}});
}

}  // namespace

std::string render_report(const Report& report) {
  // A block for each table, so that the browser parses only the one that it shows.
  std::string data = data_block("data-overview", to_text(overview_json(report)));
  for (std::size_t i = 0; i < report.diagnoses.size(); ++i)
    data += data_block(fmt::format("data-table-{}", i), to_text(table_json(report, i)));
  return render_page(data, /*is_served=*/false);
}

std::string render_site(std::string_view overview, std::string_view status) {
  return render_page(data_block("data-overview", overview) + data_block("data-status", status),
                     /*is_served=*/true);
}

}  // namespace icekeel::report
