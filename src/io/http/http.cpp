#include "io/http/http.h"

#include <curl/curl.h>

#include <algorithm>
#include <cctype>
#include <memory>

#include "base/backoff.h"
#include "base/cancellation.h"
#include "base/error.h"
#include "base/text.h"

namespace icekeel::io {
namespace {

constexpr Backoff request_backoff{.first_ms = 25, .max_ms = 20 * second_ms, .jitter = 0.5};
constexpr int default_attempts = 10;
/// An address that cannot be reached is far more often wrong than busy.
constexpr int max_attempts_to_connect = 3;

std::unique_ptr<char, decltype(&curl_free)> owned_by_curl(char* text) {
  if (text == nullptr) throw std::bad_alloc();
  return {text, curl_free};
}

}  // namespace

HttpSettings http_settings(const Properties& environment, Events events) {
  HttpSettings settings{.max_attempts = default_attempts, .events = std::move(events)};
  for (const std::string_view name :
       {"AWS_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE"}) {
    if (settings.ca_file.empty()) settings.ca_file = find_property(environment, name).value_or("");
  }
  if (const auto attempts = find_property(environment, "AWS_MAX_ATTEMPTS").and_then(parse_integer))
    settings.max_attempts = static_cast<int>(std::clamp<std::int64_t>(*attempts, 1, 100));
  return settings;
}

bool is_transient(const HttpReply& reply) {
  return !reply.is_too_long &&
         std::ranges::contains(std::array{0, 408, 429, 500, 502, 503, 504}, reply.status);
}

std::int64_t retry_after_ms(const HttpReply& reply) {
  const auto asked = find_property(reply.headers, "retry-after").and_then(parse_integer);
  return std::clamp<std::int64_t>(asked.value_or(0), 0, 60) * second_ms;
}

HttpReply with_retries(const HttpSettings& settings, const std::function<HttpReply()>& attempt,
                       const std::function<bool(const HttpReply&)>& should_repeat) {
  int unsent = 0;
  for (int attempts = 1;; ++attempts) {
    HttpReply reply = attempt();
    if (!reply.was_sent) ++unsent;
    if (!should_repeat(reply) || attempts >= settings.max_attempts || unsent >= max_attempts_to_connect)
      return reply;
    // Cancellation does not throw here. It only makes this attempt the last.
    if (!request_backoff.wait(attempts - 1, retry_after_ms(reply))) return reply;
  }
}

std::string describe(const HttpReply& reply) {
  return reply.status == 0 ? reply.failure : fmt::format("HTTP {}", reply.status);
}

std::string url_escape(std::string_view text, std::string_view kept) {
  std::string escaped;
  while (!text.empty()) {
    const std::size_t length = std::min(text.find_first_of(kept), text.size());
    // libcurl takes a length of zero to mean a C string.
    if (length > 0)
      escaped += owned_by_curl(curl_easy_escape(nullptr, &text.front(), static_cast<int>(length))).get();
    escaped += text.substr(length, 1);
    text.remove_prefix(std::min(length + 1, text.size()));
  }
  return escaped;
}

std::string url_unescape(std::string_view text) {
  if (text.empty()) return {};
  int length = 0;
  const auto plain =
      owned_by_curl(curl_easy_unescape(nullptr, &text.front(), static_cast<int>(text.size()), &length));
  return {plain.get(), static_cast<std::size_t>(length)};
}

std::string url_query(const Properties& parameters) {
  std::vector<std::string> pairs;
  for (const auto& [name, value] : parameters) pairs.push_back(url_escape(name) + "=" + url_escape(value));
  return join(pairs, "&");
}

}  // namespace icekeel::io
