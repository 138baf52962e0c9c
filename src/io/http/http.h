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

struct AwsCredentials {
  std::string access_key_id;
  std::string secret_access_key;
  std::string session_token;
  bool operator==(const AwsCredentials&) const = default;
};

/// What Signature Version 4 needs.
struct AwsSigning {
  std::string region;
  std::string service;
  AwsCredentials credentials;
};

struct HttpRequest {
  std::string method = "GET";
  /// Already escaped. Double slashes are kept, but a part that is "." or ".." is resolved.
  std::string url;
  HttpHeaders headers;
  /// Not owned.
  std::string_view body;
  std::optional<AwsSigning> signing;
  /// For a commit. It gets a new connection, since libcurl sends a request again if a kept one turns out
  /// dead.
  bool is_sent_once = false;
  std::int64_t max_reply_bytes = gib;
};

struct HttpReply {
  /// Zero if no whole reply came; `failure` then says why.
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

struct HttpSettings {
  /// Empty for the system's authorities.
  std::string ca_file;
  bool verifies_server = true;
  std::string client_certificate;
  std::string client_key;
  /// Empty leaves it to `https_proxy` and its kin.
  std::string proxy;
  std::int64_t connect_timeout_ms = 10 * second_ms;
  /// How long a transfer may stand still.
  std::int64_t stall_timeout_ms = minute_ms;
  int max_attempts = 8;
  Events events;
};

/// The authorities that the environment names, if any, and `AWS_MAX_ATTEMPTS`.
HttpSettings http_settings(const Properties& environment, Events events);

/// One attempt, on a kept connection if there is one. Follows no redirect. A failure of the network is a
/// reply.
HttpReply send(const HttpRequest& request, const HttpSettings& settings);

/// No reply, 408, 429, or a 5xx that may pass.
bool is_transient(const HttpReply& reply);
/// The wait that its Retry-After header asks for, up to a minute. Zero if it asks for none.
std::int64_t retry_after_ms(const HttpReply& reply);

/// Calls `attempt` until `should_repeat` is content or the attempts run out, and returns the last reply.
/// Waits longer each time, with jitter, and as long as `Retry-After` asks. Never for a commit.
HttpReply with_retries(const HttpSettings& settings, const std::function<HttpReply()>& attempt,
                       const std::function<bool(const HttpReply&)>& should_repeat = is_transient);

/// "HTTP 503", or why nothing came.
std::string describe(const HttpReply& reply);

/// Escapes all but letters, digits, "-._~" and the characters of `kept`.
std::string url_escape(std::string_view text, std::string_view kept = "");
/// A plus sign stays one.
std::string url_unescape(std::string_view text);
/// "a=1&b=2", escaped: a query, or the body of a form.
std::string url_query(const Properties& parameters);

}  // namespace icekeel::io
