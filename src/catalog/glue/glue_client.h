#pragma once

#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>

#include "base/json/json.h"
#include "io/aws/service.h"

namespace icekeel::catalog {

/// The strings in the "Parameters" of `json`.
Properties glue_parameters(const Json& json);

/// A response from Glue, or an error that the caller expected.
struct GlueReply {
  Json body;
  /// One of the errors that the caller expected, such as "EntityNotFoundException". Empty on success.
  std::string error;
};

/// A client for Glue's JSON protocol. Thread-safe.
///
/// An error that is not in `expected` is thrown: as `denied`, naming the IAM action; as `io` if it may be
/// transient; and otherwise as `invalid`.
class GlueClient {
 public:
  using Expected = std::initializer_list<std::string_view>;

  /// An empty `catalog_id` means the caller's own account.
  GlueClient(io::AwsService service, std::string catalog_id);

  GlueReply read(std::string_view operation, Json request, Expected expected = {}) const;
  /// Calls `take` for each element of the list `key`, across all pages. Returns false if the catalog or
  /// database being listed no longer exists.
  bool read_all(std::string_view operation, Json request, std::string_view key,
                const std::function<void(const Json&)>& take) const;
  /// For optional information. The request is tried only twice, and no "CatalogId" is added.
  GlueReply read_briefly(std::string_view operation, const Json& request, Expected expected) const;
  /// Retries only if Glue certainly did not act on the request. Throws `UncertainError` if it may have.
  GlueReply change(std::string_view operation, Json request, Expected expected = {}) const;

  const std::string& catalog_id() const { return catalog_id_; }
  /// How to reach a table that Lake Formation governs.
  std::string lake_formation_advice() const;

 private:
  /// When a request may be retried.
  enum class Resending : std::uint8_t { freely, once, only_if_refused };

  Json in_catalog(Json request) const;
  GlueReply call(std::string_view operation, const Json& request, Expected expected,
                 Resending resending) const;

  io::AwsService service_;
  std::string catalog_id_;
};

}  // namespace icekeel::catalog
