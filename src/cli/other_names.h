#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace icekeel::cli {

/// For a word that other tools use, such as `vacuum`: a sentence that names our command for it.
std::optional<std::string> command_for_other_name(std::string_view word);

}  // namespace icekeel::cli
