#pragma once

#include <string>
#include <string_view>

namespace icekeel {

/// A setting's value as it may be shown: "(hidden)" if its name says that it is a secret; and otherwise with
/// that in place of each password inside it, as in `pwd=…`, `"token": "…"` or `://user:…@`.
std::string shown_value(std::string_view name, std::string_view value);

}  // namespace icekeel
