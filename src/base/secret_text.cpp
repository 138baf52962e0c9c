#include "base/secret_text.h"

#include <algorithm>
#include <ranges>

#include "base/text.h"

namespace icekeel::inline base {
namespace {

constexpr std::string_view hidden_value = "(hidden)";

/// Returns where the secret after this separator starts, and the characters that may end it. Returns nothing
/// if no secret follows the separator.
std::optional<std::pair<std::size_t, std::string_view>> secret_after(std::string_view text, std::size_t at) {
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

/// `text` with `mask` for the value of each `name=value` or `"name": value` that names a secret.
std::string with_assignments_masked(std::string_view text, std::string_view mask) {
  std::string shown;
  for (std::size_t at = 0; (at = text.find_first_of("=:", at)) != std::string_view::npos;) {
    const auto secret = secret_after(text, at++);
    if (!secret) continue;
    shown.append(text.substr(0, secret->first)).append(mask);
    text.remove_prefix(std::min(text.find_first_of(secret->second, secret->first), text.size()));
    at = 0;
  }
  return shown.append(text);
}

std::string masked_location(std::string location, std::string_view mask) {
  if (const std::string_view password = password_of(location); !password.empty())
    location.replace(password.data() - location.data(), password.size(), mask);
  const std::size_t query = std::min(location.find_first_of("?;"), location.size());
  return location.substr(0, query) + with_assignments_masked(std::string_view(location).substr(query), mask);
}

}  // namespace

bool is_secret_name(std::string_view name) {
  const std::string last = lowercase(name.substr(name.find_last_of("-_.") + 1));
  return names_a_secret(name) || last == "pwd" || last == "pass" || last == "sig" || last == "signature";
}

std::string_view password_of(std::string_view location) {
  const std::size_t slashes = location.find("://");
  if (slashes == std::string_view::npos) return {};
  const std::string_view scheme = location.substr(0, slashes);
  const std::string_view rest = location.substr(slashes + 3);
  const std::string_view server = rest.substr(0, rest.find('/'));
  const std::size_t colon = server.find(':');
  if (colon == std::string_view::npos || server.starts_with('[')) return {};
  // People leave slashes and at signs in passwords unescaped, so the last at sign ends the password. But a
  // server's port may be followed by a path that contains an at sign, and only a bucket never has a port.
  const bool is_bucket = scheme.contains("s3") || scheme.ends_with("gs") || scheme.ends_with("gcs");
  if (!is_bucket && parse_integer(server.substr(colon + 1))) return {};
  const std::size_t at = rest.rfind('@');
  return at == std::string_view::npos || at < colon ? "" : rest.substr(colon + 1, at - colon - 1);
}

std::string with_locations_masked(std::string_view text, std::string_view mask) {
  constexpr std::string_view spaces = " \t\r\n";
  std::string shown;
  for (std::size_t at = 0; (at = text.find("://")) != std::string_view::npos;) {
    const std::size_t start = text.find_last_of(spaces, at) + 1;
    const std::size_t end = std::min(text.find_first_of(spaces, at), text.size());
    shown.append(text.substr(0, start))
        .append(masked_location(std::string(text.substr(start, end - start)), mask));
    text.remove_prefix(end);
  }
  return shown.append(text);
}

std::string shown_value(std::string_view name, std::string_view value) {
  // A layout's cuts are values from the table's rows and from its queries.
  if (is_secret_name(name) || name == "icekeel.layout") return std::string(hidden_value);
  return with_assignments_masked(with_locations_masked(value, hidden_value), hidden_value);
}

}  // namespace icekeel::inline base
