#pragma once

// Private to this folder: the Authorization header, and the OAuth2 tokens behind it.

#include <cstdint>
#include <limits>
#include <optional>
#include <string>

#include "base/mutex.h"
#include "io/http/http.h"

namespace icekeel::catalog {

/// How to authenticate to a REST catalog.
struct LoginSettings {
  /// The Authorization header, which is either fixed or used until the server rejects it.
  std::string authorization;
  /// Empty unless tokens can be fetched.
  std::string token_url;
  io::HttpHeaders token_headers;
  Properties token_form;
  /// For a server that does not say how long its tokens last.
  std::optional<std::int64_t> lifetime_ms;

  bool operator==(const LoginSettings&) const = default;
};

/// From `token` and `credential`, or the `auth` block.
LoginSettings login_settings(const Properties& properties);

/// The `header.NAME` properties.
io::HttpHeaders custom_headers(const Properties& properties);

/// Returns when to refresh a token or credential that was issued at `now_ms` and expires at `end_ms`.
std::int64_t renewal_time(std::int64_t now_ms, std::int64_t end_ms);

/// The source of the Authorization header, which fetches and refreshes OAuth2 tokens. Thread-safe.
class RestLogin {
 public:
  RestLogin(LoginSettings settings, io::HttpSettings http);

  const LoginSettings& settings() const { return settings_; }
  /// Returns a header that is believed to be valid now, or empty if there is none.
  std::string authorization();
  /// Records that the server rejected this header. Returns false if no other can be obtained.
  bool forget(const std::string& refused);

 private:
  void fetch_token() REQUIRES(mutex_);

  LoginSettings settings_;
  io::HttpSettings http_;
  Mutex mutex_;
  std::string authorization_ GUARDED_BY(mutex_);
  std::int64_t renew_at_ms_ GUARDED_BY(mutex_) = std::numeric_limits<std::int64_t>::max();
};

}  // namespace icekeel::catalog
