#pragma once

// The files under assets/, embedded when the program is built.

#include <string_view>

namespace icekeel::report {

/// Has `{{nonce}}`, `{{style}}`, `{{data}}`, `{{connect}}`, `{{footer}}` and `{{script}}` to fill.
std::string_view page_template();
/// Has `{{style}}` and `{{body}}` to fill.
std::string_view layout_template();
std::string_view page_style();
/// The scripts as one module, so they share a scope.
std::string_view page_script();

}  // namespace icekeel::report
