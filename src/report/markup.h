#pragma once

#include <map>
#include <string>
#include <string_view>

namespace icekeel::report {

/// Replaces each `{{name}}`, in one pass, so that nothing which is put in is taken for a name.
std::string fill_template(std::string_view text, const std::map<std::string_view, std::string_view>& values);

/// `text` as the content of an element, or of an attribute in double quotes.
std::string escape_html(std::string_view text);

}  // namespace icekeel::report
