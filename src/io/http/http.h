#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/events.h"
#include "base/properties.h"
#include "base/units.h"

namespace icekeel::io {

/// Names are in lower case.
using HttpHeaders = Properties;

/// An AWS access key, with its session token if it is temporary.
struct AwsCredentials {
  std::string access_key_id;
  std::string secret_access_key;
  std::string session_token;
  bool operator==(const AwsCredentials&) const = default;
};

/// The inputs of AWS Signature Version 4.
struct AwsSigning {
  std::string region;
  std::string service;
  AwsCredentials credentials;
};

/// One HTTP request.
struct HttpRequest {
  std::string method = "GET";
  /// Already escaped. Double slashes are kept, but a part that is "." or ".." is resolved.
  std::string url;
  HttpHeaders headers;
  /// Not owned.
  std::string_view body;
  std::optional<AwsSigning> signing;
  /// Set this for a commit. The request then gets a new connection, because libcurl resends a request if a
  /// reused connection turns out to be dead.
  bool is_sent_once = false;
  std::int64_t max_reply_bytes = gib;
};

/// An HTTP response, or the reason that none arrived.
struct HttpReply {
  /// Zero if no complete response arrived, in which case `failure` says why.
  int status = 0;
  HttpHeaders headers;
  std::string body;
  std::string failure;
  /// False only if the server cannot have seen the request.
  bool was_sent = true;
  /// The body was over the request's limit, and was dropped.
  bool is_too_long = false;

  bool is_success() const { return status >= 200 && status < 300; }
};

/// The TLS, proxy, timeout and retry settings of an HTTP client.
struct HttpSettings {
  /// Empty to use the system's CA bundle.
  std::string ca_file;
  bool verifies_server = true;
  std::string client_certificate;
  std::string client_key;
  /// Empty to use `https_proxy` and the related environment variables.
  std::string proxy;
  std::int64_t connect_timeout_ms = 10 * second_ms;
  /// How long a transfer may make no progress.
  std::int64_t stall_timeout_ms = minute_ms;
  int max_attempts = 8;
  Events events;
};

/// Returns settings with the CA bundle that the environment names, if any, and `AWS_MAX_ATTEMPTS`.
HttpSettings http_settings(const Properties& environment, Events events);

/// Makes one attempt, reusing a connection if possible. Redirects are not followed. A network failure is
/// returned as a reply, not thrown.
HttpReply send(const HttpRequest& request, const HttpSettings& settings);

/// True for no response, 408, 429, or a 5xx that may be temporary.
bool is_transient(const HttpReply& reply);
/// Returns the delay that the `Retry-After` header asks for, up to a minute, or zero if there is none.
std::int64_t retry_after_ms(const HttpReply& reply);

/// Calls `attempt` until `should_repeat` returns false or the attempts run out, and returns the last reply.
/// It backs off with jitter, and honours `Retry-After`. Never use this for a commit.
HttpReply with_retries(const HttpSettings& settings, const std::function<HttpReply()>& attempt,
                       const std::function<bool(const HttpReply&)>& should_repeat = is_transient);

/// Returns "HTTP 503", or the reason that no response arrived.
std::string describe(const HttpReply& reply);

/// Escapes all but letters, digits, "-._~" and the characters of `kept`.
std::string url_escape(std::string_view text, std::string_view kept = "");
/// A plus sign is not decoded as a space.
std::string url_unescape(std::string_view text);
/// "a=1&b=2", escaped: a query, or the body of a form.
std::string url_query(const Properties& parameters);

}  // namespace icekeel::io
