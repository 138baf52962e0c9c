#include "io/http/http.h"

#include <algorithm>
#include <cctype>

#include "base/error.h"
#include "base/cancellation.h"
#include "base/random.h"
#include "base/text.h"

namespace icekeel {
namespace {

constexpr std::int64_t first_wait_ms = 25;
constexpr int default_attempts = 10;
constexpr std::int64_t max_wait_ms = 20 * second_ms;
/// An address that cannot be reached is far more often wrong than busy.
constexpr int max_attempts_to_connect = 3;

std::int64_t wait_after(const HttpReply& reply, int attempts) {
  const auto asked = find_property(reply.headers, "retry-after").and_then(parse_integer);
  const std::int64_t ceiling = std::min(first_wait_ms << std::min(attempts - 1, 16), max_wait_ms);
  const auto jittered = ceiling - static_cast<std::int64_t>(random_bits() % (ceiling / 2));
  return std::max(jittered, std::clamp<std::int64_t>(asked.value_or(0), 0, 60) * second_ms);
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

HttpReply with_retries(const HttpSettings& settings, const std::function<HttpReply()>& attempt,
                       const std::function<bool(const HttpReply&)>& should_repeat) {
  int unsent = 0;
  for (int attempts = 1;; ++attempts) {
    HttpReply reply = attempt();
    if (!reply.was_sent) ++unsent;
    if (!should_repeat(reply) || attempts >= settings.max_attempts || unsent >= max_attempts_to_connect)
      return reply;
    // To the caller, a signal only makes this attempt the last.
    if (!wait_unless_cancelled(wait_after(reply, attempts))) return reply;
  }
}

std::string describe(const HttpReply& reply) {
  return reply.status == 0 ? reply.failure : fmt::format("HTTP {}", reply.status);
}

std::string url_escape(std::string_view text, std::string_view kept) {
  std::string escaped;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if ((byte < 0x80 && std::isalnum(byte) != 0) || std::string_view("-._~").contains(c) ||
        kept.contains(c)) {
      escaped += c;
    } else {
      escaped += fmt::format("%{:02X}", byte);
    }
  }
  return escaped;
}

std::string url_unescape(std::string_view text) {
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto byte = text[i] == '%' && i + 2 < text.size() ? parse_hex(text.substr(i + 1, 2)) : std::nullopt;
    plain += byte ? byte->front() : text[i];
    if (byte) i += 2;
  }
  return plain;
}

std::string url_query(const Properties& parameters) {
  std::vector<std::string> pairs;
  for (const auto& [name, value] : parameters) pairs.push_back(url_escape(name) + "=" + url_escape(value));
  return join(pairs, "&");
}

}  // namespace icekeel
