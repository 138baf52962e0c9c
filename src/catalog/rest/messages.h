#pragma once

// Private to this folder: the JSON that goes to the server and comes back, as plain values. Each parser
// throws `invalid` if the reply is not what it should be.

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/catalog.h"
#include "io/http/http.h"

namespace icekeel::catalog {

using NamespaceLevels = std::vector<std::string>;

/// The response of `GET /v1/config`.
struct RestConfig {
  Properties defaults;
  Properties overrides;
  /// Such as "GET /v1/{prefix}/namespaces". Empty if the server does not say.
  std::set<std::string, std::less<>> endpoints;
};
RestConfig parse_rest_config(std::string_view body);

/// The `location` property in the reply to loading a namespace; empty if it has none.
std::string parse_namespace_location(std::string_view body);

/// An OAuth2 access token.
struct RestToken {
  std::string text;
  std::optional<std::int64_t> lifetime_ms;
};
RestToken parse_rest_token(std::string_view body);

/// One page of namespaces, or of tables or views.
struct RestPage {
  std::vector<NamespaceLevels> namespaces;
  std::vector<TableId> tables;
  /// Empty on the last page.
  std::string next_token;
};
RestPage parse_rest_page(std::string_view body);

/// Storage credentials that a catalog vends for some locations.
struct VendedCredential {
  /// The prefix of the locations that the credentials cover.
  std::string prefix;
  Properties properties;
};
std::vector<VendedCredential> parse_vended_credentials(std::string_view body);

/// The configuration, vended credentials and remote signing settings that a server returns with a table.
struct TableGrant {
  Properties config;
  std::vector<VendedCredential> credentials;
  bool has_signing_config = false;
  Properties signing_properties;
  io::HttpHeaders signing_headers;
};

/// The spec's `LoadTableResult`: a table's metadata, and the access to its files.
struct RestTable {
  std::string metadata_location;
  std::string metadata_json;
  std::string location;
  TableGrant grant;
};
/// The reply to loading, creating or committing.
RestTable parse_rest_table(std::string_view body);

/// An S3 request as the catalog's remote signer returned it.
struct SignedRequest {
  std::string url;
  io::HttpHeaders headers;
};
SignedRequest parse_signed_request(std::string_view body);

/// The type and message of an error response.
struct RestFault {
  /// Such as "NoSuchTableException". Either may be empty.
  std::string type;
  std::string message;
};
/// Accepts the error formats of Iceberg, OAuth and AWS. Never throws.
RestFault parse_rest_fault(const io::HttpReply& reply);

/// `base` is the version that the change applies to. It may be null unless the change removes snapshots.
std::string commit_body(const TableId& id, const TableChange& change, const TableMetadata* base);
std::string create_table_body(const TableId& id, const NewTable& table);
std::string create_namespace_body(const NamespaceLevels& ns);
std::string register_body(const TableId& id, const std::string& metadata_location, bool overwrites);
std::string rename_body(const TableId& from, const TableId& to);
std::string sign_body(const io::HttpRequest& request, std::string_view region, const Properties& properties);

}  // namespace icekeel::catalog
