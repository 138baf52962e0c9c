#pragma once

// Private to this folder: addressing, authorising and retrying requests, and interpreting their errors.

#include <memory>
#include <string>
#include <string_view>

#include "catalog/open.h"
#include "catalog/rest/login.h"
#include "catalog/rest/messages.h"
#include "io/aws/service.h"

namespace icekeel::catalog {

/// One request to a REST catalog.
struct RestCall {
  /// Completes "the catalog refuses to", such as "load db.t".
  std::string action;
  std::string method = "GET";
  std::string url;
  std::string body;
  /// These override the catalog's own headers, including `authorization`.
  io::HttpHeaders headers;
  /// A change is not retried once the server may have carried it out.
  bool is_change = false;
  bool asks_for_delegation = true;
};

/// A response from a REST catalog, with its error parsed.
struct RestReply : io::HttpReply {
  RestFault fault;
  /// The credentials were rejected, and the next request will use new ones.
  bool is_renewed = false;

  bool is_unauthenticated() const;
  bool is_throttled() const;
  /// Whether it is certain that the server did not carry the request out.
  bool is_refusal() const;
  /// Whether the request failed because it asked for access delegation.
  bool refuses_delegation() const;
  /// Polaris creates a table, and only then finds that it has no credentials to vend for it.
  bool had_nothing_to_vend() const;
  /// Whether the table's metadata is over the server's limit.
  bool is_too_large() const;
};

/// An HTTP client for one REST catalog. Thread-safe.
class RestClient {
 public:
  /// Asks the server for its configuration.
  RestClient(Properties properties, const Access& access);

  /// The user's properties, merged over the server's defaults and under its overrides.
  const Properties& properties() const { return properties_; }
  std::string setting(std::string_view key) const;
  const io::HttpSettings& http() const { return http_; }

  /// Whether the server advertises this endpoint. `path` is such as "namespaces/{namespace}/views".
  bool offers(std::string_view method, std::string_view path) const;
  /// Whether the server advertises its endpoints, and this one is not among them.
  bool lacks(std::string_view method, std::string_view path) const;

  /// `path` is already escaped, and goes after the prefix.
  std::string url(std::string_view path) const;
  std::string namespace_url(const NamespaceLevels& ns) const;
  std::string table_url(const TableId& id) const;
  /// The levels as one name, not yet escaped.
  std::string namespace_text(const NamespaceLevels& ns) const;

  RestReply send_once(const RestCall& call) const;
  /// Retries until the server gives a final answer or the attempts run out. If the server refuses access
  /// delegation that the user did not ask for, the call is repeated without it.
  RestReply send(const RestCall& call) const;
  /// Returns the body of a successful response, or throws.
  std::string call(const RestCall& call) const;

 private:
  void configure(const Access& access);
  RestReply send_with_retries(const RestCall& call) const;

  Properties properties_;
  std::set<std::string, std::less<>> endpoints_;
  io::HttpSettings http_;
  io::HttpHeaders headers_;
  /// The access delegation to ask for. Empty if the user has set that header.
  std::string delegation_;
  std::unique_ptr<RestLogin> login_;
  /// For Signature Version 4.
  std::optional<io::AwsService> aws_;
  std::string signing_name_;
};

/// "HTTP 409, CommitFailedException: ...".
std::string describe(const RestReply& reply);
/// Converts an unsuccessful reply to an error for the user.
Error rest_error(const RestCall& call, const RestReply& reply);

}  // namespace icekeel::catalog
