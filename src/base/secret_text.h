#pragma once

#include <string>
#include <string_view>

namespace icekeel::inline base {

/// Whether a setting or a parameter of this name holds a secret.
bool is_secret_name(std::string_view name);

/// "password", of "scheme://user:password@host/path"; or empty. It may have slashes and at signs.
std::string_view password_of(std::string_view location);

/// Any text as it may be shown, with `mask` in place of the password and the secret parameters of each
/// location in it, however short they are.
std::string with_locations_masked(std::string_view text, std::string_view mask);

/// A setting's value as it may be shown: "(hidden)" if its name says that it is a secret; and otherwise with
/// that in place of each password inside it, as in `pwd=…`, `"token": "…"` or `://user:…@`.
std::string shown_value(std::string_view name, std::string_view value);

}  // namespace icekeel::inline base
