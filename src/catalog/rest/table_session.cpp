#include "catalog/rest/table_session.h"

#include <algorithm>

#include "base/calendar.h"
#include "base/text.h"
#include "io/location.h"

namespace icekeel::catalog {
namespace {

constexpr std::int64_t never_ms = std::numeric_limits<std::int64_t>::max();

bool is_storage_credential(std::string_view key) {
  return (key.starts_with("s3.") || key.starts_with("gcs.") || key.starts_with("adls.")) &&
         names_a_secret(key) && !key.contains("refresh");
}

/// Returns the credentials with the longest prefix of `location`, or else the table's general config.
const Properties& vended_for(const TableGrant& grant, std::string_view location) {
  const std::string place = io::comparable(location) + "/";
  const VendedCredential* best = nullptr;
  for (const VendedCredential& vended : grant.credentials) {
    if (place.starts_with(io::comparable(vended.prefix)) &&
        (best == nullptr || vended.prefix.size() > best->prefix.size()))
      best = &vended;
  }
  return best == nullptr ? grant.config : best->properties;
}

Properties credentials_for(const TableGrant& grant, std::string_view location) {
  Properties vended = vended_for(grant, location);
  std::erase_if(vended, [](const auto& property) { return !is_storage_credential(property.first); });
  return vended;
}

/// S3, GCS and Azure each have their own property for the expiry time.
std::int64_t first_end_ms(const Properties& properties) {
  std::int64_t end_ms = never_ms;
  for (const auto& [key, value] : properties) {
    if (key.contains("token-expires-at")) end_ms = std::min(end_ms, parse_integer(value).value_or(never_ms));
  }
  return end_ms;
}

io::HttpHeaders headers_of(const TableGrant& grant) {
  io::HttpHeaders headers = custom_headers(grant.config);
  if (const auto token = find_property(grant.config, "token"); token && !token->empty())
    headers["authorization"] = fmt::format("Bearer {}", *token);
  return headers;
}

std::string resolve_url(std::string_view base, std::string_view endpoint) {
  if (endpoint.contains("://")) return std::string(endpoint);
  return io::child_of(base, endpoint.substr(endpoint.starts_with('/') ? 1 : 0));
}

/// A signer refuses what is outside the table's folder: Nessie with 403, and Lakekeeper with 400. Nessie
/// takes every listing to be outside.
Error signer_error(const RestCall& call, const RestReply& reply, const io::HttpRequest& request) {
  Error error = rest_error(call, reply);
  if ((reply.status != 400 && reply.status != 403) || reply.is_throttled() || reply.is_unauthenticated())
    return error;
  return {
      request.url.contains("list-type=") ? ErrorKind::unsupported : ErrorKind::denied,
      fmt::format("the catalog refuses to {} ({})", call.action, describe(reply)),
      "Ask the catalog's administrator for that right or for vended credentials, or give icekeel S3 keys and "
      "`header.X-Iceberg-Access-Delegation: client-managed`."};
}

}  // namespace

RestCall load_call(const RestClient& client, const TableId& id) {
  // Never `snapshots=refs`: the files of the snapshots that it leaves out would look unused.
  return {.action = "load " + to_string(id), .url = client.table_url(id)};
}

TableSession::TableSession(std::shared_ptr<const RestClient> client, TableId id)
    : client_(std::move(client)), id_(std::move(id)), held_(std::make_shared<HeldGrant>()) {}

void TableSession::accept(TableGrant grant) {
  std::int64_t end_ms = first_end_ms(grant.config);
  for (const VendedCredential& vended : grant.credentials)
    end_ms = std::min(end_ms, first_end_ms(vended.properties));
  auto held = std::make_shared<HeldGrant>(
      HeldGrant{std::move(grant), renewal_time(current_time_ms(), end_ms), end_ms});
  const MutexLock lock(mutex_);
  held_ = std::move(held);
}

std::shared_ptr<const TableSession::HeldGrant> TableSession::held() const {
  const MutexLock lock(mutex_);
  return held_;
}

std::string TableSession::setting(const TableGrant& grant,
                                  std::initializer_list<std::string_view> keys) const {
  for (const Properties* properties : {&grant.config, &client_->properties()}) {
    for (const std::string_view key : keys) {
      if (const auto found = find_property(*properties, key)) return std::string(*found);
    }
  }
  return {};
}

io::HttpHeaders TableSession::headers() const {
  return headers_of(*held());
}

Properties TableSession::storage_properties(std::string_view table_location) const {
  const auto grant = held();
  Properties properties = vended_for(*grant, table_location);
  properties.insert_range(grant->config);
  std::erase_if(properties, [](const auto& property) { return is_storage_credential(property.first); });
  properties.insert_range(client_->properties());
  return properties;
}

bool TableSession::signs_remotely() const {
  const auto grant = held();
  // Nessie offers both if it can. Keys save a request for each file, and allow listing.
  const auto has_keys = [](const Properties& vended) { return vended.contains("s3.secret-access-key"); };
  if (has_keys(grant->config) ||
      std::ranges::any_of(grant->credentials, has_keys, &VendedCredential::properties))
    return false;
  const std::string enabled = lowercase(setting(*grant, {"s3.remote-signing-enabled"}));
  return enabled == "true" || (enabled.empty() && setting(*grant, {"s3.signer"}) == "S3V4RestSigner");
}

void TableSession::reload() {
  accept(parse_rest_table(client_->call(load_call(*client_, id_))).grant);
}

void TableSession::renew(const TableGrant& old) {
  const std::string named =
      setting(old, {"client.refresh-credentials-endpoint", "gcs.oauth2.refresh-credentials-endpoint",
                    "adls.refresh-credentials-endpoint"});
  if (named.empty() && !client_->offers("GET", "namespaces/{namespace}/tables/{table}/credentials"))
    return reload();
  const RestReply reply = client_->send({.url = named.empty() ? client_->table_url(id_) + "/credentials"
                                                              : resolve_url(client_->setting("uri"), named),
                                         .headers = headers_of(old)});
  TableGrant grant = old;
  grant.credentials =
      reply.is_success() ? parse_vended_credentials(reply.body) : std::vector<VendedCredential>();
  // Loading the table also refreshes its token, and reports what is wrong.
  if (grant.credentials.empty()) return reload();
  std::erase_if(grant.config, [](const auto& property) { return is_storage_credential(property.first); });
  accept(std::move(grant));
}

Properties TableSession::credentials(std::string_view location, const Properties* expired) {
  const MutexLock lock(renewing_);
  const auto grant = held();
  Properties vended = credentials_for(*grant, location);
  const bool is_refused = expired != nullptr && *expired == vended;
  if (vended.empty() || (!is_refused && current_time_ms() < grant->renew_at_ms)) return vended;
  try {
    renew(*grant);
  } catch (Error& error) {
    // An unreadable response must not be reported as a damaged file, nor a missing table as a missing file.
    if (is_refused || current_time_ms() >= grant->end_ms) {
      throw Error(error.kind() == ErrorKind::denied ? ErrorKind::denied : ErrorKind::io,
                  fmt::format("renewing the vended credentials: {}", error.what()), error.next_step());
    }
    client_->http().events.trace(fmt::format("the vended credentials were not renewed: {}", error.what()));
    accept(*grant);
  }
  return credentials_for(*held(), location);
}

std::string TableSession::signer_url(const TableGrant& grant) const {
  const std::string base = setting(grant, {"signer.uri", "s3.signer.uri"});
  std::string endpoint = setting(grant, {"signer.endpoint", "s3.signer.endpoint"});
  const bool has_own =
      grant.has_signing_config || client_->offers("POST", "namespaces/{namespace}/tables/{table}/sign");
  if (base.empty() && endpoint.empty() && has_own) return client_->table_url(id_) + "/sign";
  if (endpoint.empty()) endpoint = "v1/aws/s3/sign";
  return resolve_url(base.empty() ? client_->setting("uri") : base, endpoint);
}

void TableSession::sign(io::HttpRequest& request, std::string_view region) {
  request.headers["x-amz-content-sha256"] = "UNSIGNED-PAYLOAD";
  const auto ask = [&](const TableGrant& grant) {
    RestCall call{.action = fmt::format("sign a {} for the files of {}", request.method, to_string(id_)),
                  .method = "POST",
                  .url = signer_url(grant),
                  .body = sign_body(request, region, grant.signing_properties),
                  .headers = grant.signing_headers};
    call.headers.merge(headers_of(grant));
    RestReply reply = client_->send(call);
    return std::pair(std::move(call), std::move(reply));
  };
  try {
    const auto grant = held();
    auto [call, reply] = ask(*grant);
    // Nessie's signer has an address that expires after three hours, and then answers 400.
    const bool has_moved = reply.status == 400 && reply.fault.message.contains("Invalid signature");
    if (has_moved || (reply.is_unauthenticated() && call.headers.contains("authorization"))) {
      if (const MutexLock lock(renewing_); held() == grant) reload();
      std::tie(call, reply) = ask(*held());
    }
    // A table's signer signs nothing about the bucket. S3 refuses the unsigned question, and so leaves it
    // open.
    if (reply.is_refusal() && request.url.contains("?versioning")) return;
    if (!reply.is_success()) throw signer_error(call, reply, request);
    SignedRequest signed_request = parse_signed_request(reply.body);
    request.url = std::move(signed_request.url);
    for (auto& [name, value] : signed_request.headers) request.headers[name] = std::move(value);
  } catch (const Error& error) {
    // The store's callers would take `invalid` to mean that the file is damaged.
    if (error.kind() == ErrorKind::denied || error.kind() == ErrorKind::unsupported) throw;
    throw Error(ErrorKind::io, error.what(), error.next_step());
  }
}

}  // namespace icekeel::catalog
