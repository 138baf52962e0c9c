#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace icekeel::io {

std::string to_base64(std::string_view bytes);
/// Nothing unless `text` is exactly what `to_base64` gives for some bytes.
std::optional<std::string> from_base64(std::string_view text);

}  // namespace icekeel::io
