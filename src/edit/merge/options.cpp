#include "edit/merge/options.h"

#include <algorithm>

#include "base/text.h"
#include "format/filter/parser.h"
#include "format/metadata_columns.h"
#include "input/names.h"

namespace icekeel::edit {

void MergeOptions::take_changelog() {
  is_changelog = true;
  follows_source = delete_when.empty() && order_by.empty();
  if (delete_when.empty()) delete_when = "_change_type IN ('DELETE', 'UPDATE_BEFORE')";
  if (order_by.empty()) order_by = {changelog_columns().back().name};
}

bool MergeOptions::orders_by(const Field& column) const {
  const std::vector<Field> alone = {column};
  return std::ranges::any_of(order_by, [&](const std::string& term) {
    return input::find_named(alone, term) || input::find_named(alone, term.substr(0, term.find('.'))) ||
           !columns_named_in(term, {.fields = alone}).empty();
  });
}

bool MergeOptions::names(const Field& column) const {
  return (is_changelog && input::find_named(changelog_columns(), column.name)) || orders_by(column) ||
         !columns_named_in(delete_when, {.fields = {column}}).empty();
}

std::vector<std::string> split_terms(std::string_view list) {
  std::vector<std::string> terms(1);
  int depth = 0;
  char quote = 0;
  for (const char c : list) {
    if (quote != 0) {
      if (c == quote) quote = 0;
    } else if (c == '\'' || c == '"' || c == '`') {
      quote = c;
    } else if (c == ',' && depth == 0) {
      terms.emplace_back();
      continue;
    } else {
      depth += c == '(' || c == '[' ? 1 : c == ')' || c == ']' ? -1 : 0;
    }
    terms.back() += c;
  }
  for (std::string& term : terms) term = std::string(trim(term));
  std::erase(terms, "");
  return terms;
}

}  // namespace icekeel::edit
