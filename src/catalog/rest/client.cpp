#include "catalog/rest/client.h"

#include <algorithm>
#include <array>

#include "base/secrets.h"
#include "base/text.h"
#include "io/location.h"

namespace icekeel::catalog {
namespace {

constexpr std::string_view default_separator = "%1F";
constexpr const char* delegation_header = "x-iceberg-access-delegation";

bool mentions(const RestFault& fault, std::initializer_list<std::string_view> phrases) {
  const std::string message = lowercase(fault.message);
  return std::ranges::any_of(phrases, [&](std::string_view phrase) { return message.contains(phrase); });
}

/// Only Nessie must be asked to sign. Lakekeeper signs unasked if it cannot vend, and Gravitino refuses a
/// list of mechanisms. Nessie's signer allows no listing, so a user's own keys serve better.
std::string default_delegation(const Properties& properties) {
  const bool is_nessie =
      lowercase(find_property(properties, "nessie.is-nessie-catalog").value_or("")) == "true";
  const bool has_keys =
      properties.contains("s3.access-key-id") || properties.contains("client.access-key-id");
  return is_nessie && !has_keys ? "vended-credentials,remote-signing" : "vended-credentials";
}

/// HTTP would resolve names such as ".." to a different path, and so to a different table.
std::string path_part(const std::string& escaped) {
  if (!std::ranges::contains(std::array{"", ".", ".."}, io::url_unescape(escaped))) return escaped;
  throw Error(ErrorKind::usage,
              fmt::format("'{}' cannot be a name in a REST catalog", io::url_unescape(escaped)));
}

io::HttpSettings with_tls(io::HttpSettings http, const Properties& properties) {
  const std::string_view bundle = find_property(properties, "ssl.cabundle").value_or("true");
  http.verifies_server = lowercase(bundle) != "false";
  if (http.verifies_server && lowercase(bundle) != "true") http.ca_file = bundle;
  http.client_certificate = find_property(properties, "ssl.client.cert").value_or("");
  http.client_key = find_property(properties, "ssl.client.key").value_or("");
  return http;
}

}  // namespace

bool RestReply::is_unauthenticated() const {
  return status == 401 || status == 419 || (is_refusal() && fault.type.contains("ExpiredToken"));
}

bool RestReply::is_throttled() const {
  return status == 429 || (status == 400 && fault.type.contains("Throttl"));
}

bool RestReply::is_refusal() const {
  // A gateway may answer 408 or 499 while the server behind it works on.
  constexpr std::array refusals = {400, 401, 403, 404, 405, 406, 409, 411, 413, 414, 415, 419, 422, 429, 431};
  return !was_sent || (std::ranges::contains(refusals, status) && !fault.type.contains("StateUnknown"));
}

bool RestReply::refuses_delegation() const {
  return !is_success() && !is_unauthenticated() && status != 404 && status != 409 &&
         mentions(fault, {"vending", "vended", "delegation"});
}

bool RestReply::had_nothing_to_vend() const {
  return refuses_delegation() && mentions(fault, {"no credentials are available"});
}

bool RestReply::is_too_large() const {
  return status == 413 || (status == 400 && mentions(fault, {"metadata", "response"}) &&
                           mentions(fault, {"too large", "exceed"}) && !is_throttled());
}

RestClient::RestClient(Properties properties, const Access& access)
    : properties_(std::move(properties)),
      http_(with_tls(io::http_settings(access.environment, access.events), properties_)) {
  register_secrets(properties_);
  configure(access);
  const bool was_encrypted = io::scheme_of(setting("uri")) == "https";
  RestCall request{.action = "give its configuration", .url = io::child_of(setting("uri"), "v1/config")};
  if (const std::string warehouse = setting("warehouse"); !warehouse.empty())
    request.url += "?" + io::url_query({{"warehouse", warehouse}});
  const RestReply reply = send(request);
  if (!reply.is_success()) {
    Error error = rest_error(request, reply);
    if (error.kind() != ErrorKind::denied)
      error.set_next_step("Check `uri`, which ends before /v1, and `warehouse`; for TLS, `ssl.cabundle`.");
    throw std::move(error);
  }
  RestConfig config = parse_rest_config(reply.body);
  config.overrides.merge(properties_);
  config.overrides.merge(config.defaults);
  properties_ = std::move(config.overrides);
  endpoints_ = std::move(config.endpoints);
  if (was_encrypted && io::scheme_of(setting("uri")) != "https") {
    throw Error(ErrorKind::invalid,
                fmt::format("the server sends its clients on to {}, without TLS", public_uri(setting("uri"))),
                "Fix the `uri` that the server advertises.");
  }
  configure(access);
}

void RestClient::configure(const Access& access) {
  if (const std::string scheme = io::scheme_of(setting("uri")); scheme != "http" && scheme != "https") {
    throw Error(ErrorKind::usage, "a REST catalog needs a `uri` that starts with https:// or http://",
                "Set it in .pyiceberg.yaml, or pass it as --catalog.");
  }
  headers_ = custom_headers(properties_);
  headers_.emplace("accept", "application/json");
  const auto chosen = headers_.find(delegation_header);
  delegation_ = chosen == headers_.end() ? default_delegation(properties_) : "";
  if (chosen != headers_.end() && chosen->second.empty()) headers_.erase(chosen);
  if (LoginSettings settings = login_settings(properties_); !login_ || login_->settings() != settings)
    login_ = std::make_unique<RestLogin>(std::move(settings), http_);
  if (aws_ || lowercase(setting("rest.sigv4-enabled")) != "true") return;
  aws_ = io::find_aws_service("rest", properties_, access.environment, access.events);
  if (const std::string region = setting("rest.signing-region"); !region.empty()) aws_->region = region;
  if (aws_->region.empty()) {
    throw Error(ErrorKind::usage, "rest.sigv4-enabled is true, but no region is given",
                "Set rest.signing-region, or pass --region.");
  }
  signing_name_ = find_property(properties_, "rest.signing-name").value_or("execute-api");
}

std::string RestClient::setting(std::string_view key) const {
  return std::string(find_property(properties_, key).value_or(""));
}

bool RestClient::offers(std::string_view method, std::string_view path) const {
  return endpoints_.contains(fmt::format("{} /v1/{{prefix}}/{}", method, path));
}

bool RestClient::lacks(std::string_view method, std::string_view path) const {
  return !endpoints_.empty() && !offers(method, path);
}

std::string RestClient::url(std::string_view path) const {
  // The prefix comes escaped, and may hold slashes.
  return io::child_of(
      io::child_of(setting("uri"), "v1/" + io::url_escape(setting("prefix"), "%/:@!$&'()*+,;=")), path);
}

std::string RestClient::namespace_text(const NamespaceLevels& ns) const {
  return join(
      ns, io::url_unescape(find_property(properties_, "namespace-separator").value_or(default_separator)));
}

std::string RestClient::namespace_url(const NamespaceLevels& ns) const {
  std::vector<std::string> levels;
  for (const std::string& level : ns) levels.push_back(io::url_escape(level));
  // Servers split on the separator exactly as they advertised it, before they unescape.
  const std::string_view separator =
      find_property(properties_, "namespace-separator").value_or(default_separator);
  return url("namespaces/" + path_part(join(levels, io::url_escape(separator, "%"))));
}

std::string RestClient::table_url(const TableId& id) const {
  return namespace_url(id.ns) + "/tables/" + path_part(io::url_escape(id.name));
}

RestReply RestClient::send_once(const RestCall& call) const {
  io::HttpRequest request{.method = call.method,
                          .url = call.url,
                          .headers = call.headers,
                          .body = call.body,
                          .is_sent_once = call.is_change};
  const std::string own = call.headers.contains("authorization") ? "" : login_->authorization();
  if (!own.empty()) request.headers["authorization"] = own;
  request.headers.insert_range(headers_);
  if (call.asks_for_delegation && !delegation_.empty())
    request.headers.emplace(delegation_header, delegation_);
  if (!call.body.empty()) request.headers["content-type"] = "application/json";
  if (aws_) {
    request.signing = {aws_->region, signing_name_, aws_->credentials(std::nullopt)};
    // The signature needs that header, so a token goes where Iceberg's own client puts it.
    if (const auto displaced = request.headers.extract("authorization"))
      request.headers["original-authorization"] = displaced.mapped();
  }
  RestReply reply{io::send(request, http_)};
  if (reply.is_success()) return reply;
  reply.fault = parse_rest_fault(reply);
  if (!reply.is_unauthenticated()) return reply;
  reply.is_renewed = !own.empty() && login_->forget(own);
  if (aws_ && aws_->credentials(request.signing->credentials) != request.signing->credentials)
    reply.is_renewed = true;
  return reply;
}

RestReply RestClient::send(const RestCall& call) const {
  RestReply reply = send_with_retries(call);
  const bool may_repeat = !call.is_change || (reply.is_refusal() && !reply.had_nothing_to_vend());
  if (delegation_.empty() || !reply.refuses_delegation() || !may_repeat) return reply;
  http_.events.trace(fmt::format("asking again without access delegation ({})", describe(reply)));
  RestCall plain = call;
  plain.asks_for_delegation = false;
  return send_with_retries(plain);
}

RestReply RestClient::send_with_retries(const RestCall& call) const {
  RestReply reply;
  int renewals = 0;
  const auto attempt = [&] {
    reply = send_once(call);
    // The backoff needs only these fields.
    return io::HttpReply{.headers = reply.headers, .was_sent = reply.was_sent};
  };
  io::with_retries(http_, attempt, [&](const io::HttpReply&) {
    if (reply.is_renewed) return ++renewals <= 2;
    // Gravitino answers 500 if it has no way to vend. A 503 may be a passing failure to do so.
    if (reply.status == 500 && reply.refuses_delegation()) return false;
    return reply.is_throttled() || (io::is_transient(reply) && (!call.is_change || reply.is_refusal()));
  });
  return reply;
}

std::string RestClient::call(const RestCall& call) const {
  RestReply reply = send(call);
  if (!reply.is_success()) throw rest_error(call, reply);
  return std::move(reply.body);
}

std::string describe(const RestReply& reply) {
  std::string text = describe(static_cast<const io::HttpReply&>(reply));
  if (!reply.fault.type.empty()) text += ", " + reply.fault.type;
  if (!reply.fault.message.empty()) text += ": " + reply.fault.message;
  return without_secrets(std::move(text));
}

Error rest_error(const RestCall& call, const RestReply& reply) {
  const std::string said = describe(reply);
  if (reply.is_unauthenticated()) {
    return {ErrorKind::denied, fmt::format("the catalog does not accept the credentials ({})", said),
            "Check `token`, `credential` or the `auth` block. A token that was given cannot be renewed."};
  }
  if (reply.status == 403) {
    return {ErrorKind::denied,
            fmt::format("access denied: the catalog refuses to {} ({})", call.action, said),
            fmt::format("Ask the catalog's administrator for the right to {}.", call.action)};
  }
  if (reply.is_too_large()) {
    return {
        ErrorKind::unsupported, fmt::format("the catalog did not {} ({})", call.action, said),
        "The table's metadata is over the catalog's size limit, and expiring snapshots shrinks it. Glue's "
        "REST "
        "endpoint stops at 20 MB: run `icekeel expire` with a catalog of `type: glue`, which reads the file "
        "from S3."};
  }
  if (call.is_change && !reply.is_refusal()) {
    return {ErrorKind::io, fmt::format("it is not known whether the catalog did {} ({})", call.action, said),
            "`icekeel ls` shows whether it did."};
  }
  const ErrorKind kind = reply.status == 405 || reply.status == 406 || reply.status == 501
                             ? ErrorKind::unsupported
                             : ErrorKind::io;
  return {kind, fmt::format("the catalog did not {} ({})", call.action, said),
          io::is_transient(reply) ? "Check the network and the catalog's server, then run this again." : ""};
}

}  // namespace icekeel::catalog
