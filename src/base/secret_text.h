#pragma once

#include <string>
#include <string_view>

namespace icekeel::inline base {

/// Whether a setting or a parameter of this name holds a secret.
bool is_secret_name(std::string_view name);

/// Returns "password" from "scheme://user:password@host/path", or empty if there is none. The password may
/// contain slashes and at signs.
std::string_view password_of(std::string_view location);

/// Returns `text` with `mask` in place of the password and the secret parameters of each location in it,
/// however short they are.
std::string with_locations_masked(std::string_view text, std::string_view mask);

/// Returns a setting's value in a form that is safe to show. That is "(hidden)" if `name` marks a secret.
/// Otherwise "(hidden)" replaces each password inside the value, as in `pwd=…`, `"token": "…"` or
/// `://user:…@`.
std::string shown_value(std::string_view name, std::string_view value);

}  // namespace icekeel::inline base
