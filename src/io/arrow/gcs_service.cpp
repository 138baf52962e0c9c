#include <arrow/filesystem/gcsfs.h>

#include <algorithm>

#include "base/text.h"
#include "io/arrow/arrow_service.h"
#include "io/arrow/cloud_services.h"
#include "io/location.h"

namespace icekeel::io {
namespace {

/// Arrow's default is 15 minutes, for which a wrong endpoint would be retried silently.
constexpr double retry_seconds = 60;

CloudLocation locate_object(std::string_view location) {
  const std::string_view path = location.substr(std::min(location.size(), scheme_of(location).size() + 3));
  if (!location.contains("://") || path.empty() || path.starts_with('/'))
    throw Error(ErrorKind::invalid, "the location does not name a bucket",
                "A GCS location is gs://BUCKET/KEY.");
  return {.path = std::string(path)};
}

arrow::fs::GcsOptions with_credentials(const Properties& properties) {
  using arrow::fs::GcsOptions;
  // The service says when a token has expired, so Arrow need not know.
  if (const auto token = find_property(properties, "gcs.oauth2.token"); token && !token->empty())
    return GcsOptions::FromAccessToken(std::string(*token),
                                       std::chrono::system_clock::now() + std::chrono::years(1));
  const bool is_anonymous = lowercase(find_property(properties, "gcs.no-auth").value_or("")) == "true";
  return is_anonymous ? GcsOptions::Anonymous() : GcsOptions::Defaults();
}

std::shared_ptr<arrow::fs::FileSystem> connect(const Properties& properties) {
  arrow::fs::GcsOptions options = with_credentials(properties);
  options.retry_limit_seconds = retry_seconds;
  options.scheme = "https";
  std::string_view host = find_property(properties, "gcs.service.host").value_or("");
  if (const auto slashes = host.find("://"); slashes != std::string_view::npos) {
    options.scheme = scheme_of(host);
    host.remove_prefix(slashes + 3);
  }
  options.endpoint_override = host.substr(0, host.find('/'));
  if (const auto project = find_property(properties, "gcs.project-id")) options.project_id = *project;
  auto made = arrow::fs::GcsFileSystem::Make(options);
  check_cloud_setting(made.status());
  return std::move(made).ValueUnsafe();
}

}  // namespace

std::shared_ptr<const ObjectService> make_gcs_service(const StoreSettings& settings) {
  const auto connect_with = [own = settings.properties](const std::string& /*account*/, Properties vended) {
    vended.insert_range(own);
    return connect(vended);
  };
  return make_arrow_service(
      {.name = "GCS",
       .advice =
           "Run `gcloud auth application-default login`, or check gcs.oauth2.token. Reading needs the role "
           "Storage Object Viewer, and repairing Storage Object User.",
       .locate = locate_object,
       .connect = connect_with,
       .has_kms_keys = true},
      settings);
}

}  // namespace icekeel::io
