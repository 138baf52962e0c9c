#include "rows/output/formula_guard.h"

#include <algorithm>

#include "base/text.h"

namespace icekeel::rows {

bool needs_guard(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of('\''), text.size()));
  // Some spreadsheets drop what is blank before they look for a formula.
  while (!text.empty() && static_cast<unsigned char>(text.front()) <= ' ') text.remove_prefix(1);
  if (text.size() < 2) return false;
  const std::string_view rest = text.substr(1);
  switch (text.front()) {
    case '=': return true;
    case '+':
    case '-': return rest.find_first_not_of("0123456789 .,") != std::string_view::npos && !parse_number(rest);
    case '@': return rest.find_first_of("(|!=+*/&^") != std::string_view::npos;
    default: return text.starts_with("\uff1d");  // East Asian editions take this wide equals sign too.
  }
}

bool is_guarded(std::string_view text) {
  return text.starts_with('\'') && needs_guard(text);
}

}  // namespace icekeel::rows
