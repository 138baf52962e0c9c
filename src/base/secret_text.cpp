#include "base/secret_text.h"

#include <algorithm>
#include <ranges>

#include "base/text.h"

namespace icekeel {
namespace {

constexpr std::string_view hidden_value = "(hidden)";

bool is_secret_name(std::string_view name) {
  const std::string last = lowercase(name.substr(name.find_last_of("-_.") + 1));
  return names_a_secret(name) || last == "pwd" || last == "pass" || last == "sig" || last == "signature";
}

/// Where the secret that this separator introduces starts, and what may end it. Nothing if it introduces
/// none.
std::optional<std::pair<std::size_t, std::string_view>> secret_after(std::string_view text, std::size_t at) {
  if (text.substr(at).starts_with("://")) {
    const std::string_view server = text.substr(at + 3, text.find_first_of("/ ", at + 3) - at - 3);
    if (!server.contains('@') || server.find(':') > server.find('@')) return std::nullopt;
    return std::pair(at + 3 + server.find(':') + 1, "@");
  }
  std::string_view name = text.substr(0, at);
  if (text[at] == ':' && !name.ends_with('"')) return std::nullopt;
  if (text[at] == ':') name.remove_suffix(1);
  const auto is_in_name = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '-' || c == '.';
  };
  name.remove_prefix(std::ranges::find_if_not(std::views::reverse(name), is_in_name).base() - name.begin());
  const std::size_t start = text.find_first_not_of(' ', at + 1);
  if (start == std::string_view::npos || !is_secret_name(name)) return std::nullopt;
  if (text[start] == '"' || text[start] == '\'') return std::pair(start + 1, text.substr(start, 1));
  return std::pair(start, " ;&,}\n");
}

}  // namespace

std::string shown_value(std::string_view name, std::string_view value) {
  if (is_secret_name(name)) return std::string(hidden_value);
  std::string shown;
  for (std::size_t at = 0; (at = value.find_first_of("=:", at)) != std::string_view::npos;) {
    const auto secret = secret_after(value, at++);
    if (!secret) continue;
    shown.append(value.substr(0, secret->first)).append(hidden_value);
    value.remove_prefix(std::min(value.find_first_of(secret->second, secret->first), value.size()));
    at = 0;
  }
  return shown.append(value);
}

}  // namespace icekeel
