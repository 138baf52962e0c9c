#include "base/secrets.h"

#include <set>

#include "base/mutex.h"
#include "base/secret_text.h"
#include "base/text.h"

namespace icekeel::inline base {
namespace {

constexpr std::size_t shortest_secret = 8;

struct Secrets {
  Mutex mutex;
  /// In descending order, so that a secret is redacted before any other secret that is its prefix.
  std::set<std::string, std::greater<>> texts GUARDED_BY(mutex);
  /// Each password is stored with its colon and at sign, so that even a short one cannot match a common word.
  std::set<std::string> passwords GUARDED_BY(mutex);
};

Secrets& secrets() {
  static Secrets kept;
  return kept;
}

/// "user:password" of "scheme://user:password@host/path?query", or empty.
std::string_view user_of(std::string_view uri) {
  const auto slashes = uri.find("://");
  if (slashes == std::string_view::npos || uri.substr(slashes + 3).starts_with('/')) return {};
  const std::string_view rest = uri.substr(slashes + 3);
  // People leave slashes and question marks in passwords unescaped, so the last "@" ends the password.
  const auto at = rest.rfind('@');
  return at == std::string_view::npos ? std::string_view() : rest.substr(0, at);
}

}  // namespace

void register_secret(std::string_view secret) {
  if (secret.size() < shortest_secret) return;
  const MutexLock lock(secrets().mutex);
  secrets().texts.emplace(secret);
}

void register_secrets(const Properties& properties) {
  for (const auto& [key, value] : properties) {
    if (key.ends_with("uri") || key.ends_with("url") || key.ends_with("endpoint")) {
      const std::string_view password = password_of(value);
      register_secret(password);
      const MutexLock lock(secrets().mutex);
      if (!password.empty()) secrets().passwords.insert(":" + std::string(password) + "@");
    } else if (is_secret_name(key) && !parse_integer(value)) {
      register_secret(value);
    }
  }
}

std::string without_secrets(std::string text) {
  const MutexLock lock(secrets().mutex);
  for (const std::string& secret : secrets().texts) {
    if (text.contains(secret)) text = replace_all(text, secret, "***");
  }
  for (const std::string& password : secrets().passwords) text = replace_all(text, password, ":***@");
  return text.contains("://") ? with_locations_masked(text, "***") : text;
}

std::string public_uri(std::string_view uri) {
  if (!uri.contains("://")) return std::string(uri);
  std::string shown(uri);
  const std::string_view user = user_of(uri);
  const bool is_azure_container = (uri.starts_with("abfs") || uri.starts_with("wasb")) && !user.contains(':');
  if (!user.empty() && !is_azure_container) shown.erase(user.data() - uri.data(), user.size() + 1);
  return shown.substr(0, shown.find('?'));
}

}  // namespace icekeel::inline base
