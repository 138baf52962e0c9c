#include "io/gcs/gcs_connection.h"

#include <arrow/filesystem/gcsfs.h>
#include <arrow/result.h>

#include "base/error.h"
#include "base/text.h"
#include "io/location.h"

namespace icekeel::io {
namespace {

/// Arrow's default is 15 minutes, for which a wrong endpoint would be retried silently.
constexpr double retry_seconds = 60;

arrow::fs::GcsOptions with_credentials(const Properties& properties) {
  using arrow::fs::GcsOptions;
  // The service says when a token has expired, so Arrow need not know.
  if (const auto token = find_property(properties, "gcs.oauth2.token"); token && !token->empty())
    return GcsOptions::FromAccessToken(std::string(*token),
                                       std::chrono::system_clock::now() + std::chrono::years(1));
  const bool is_anonymous = lowercase(find_property(properties, "gcs.no-auth").value_or("")) == "true";
  return is_anonymous ? GcsOptions::Anonymous() : GcsOptions::Defaults();
}

}  // namespace

std::shared_ptr<arrow::fs::FileSystem> connect_to_gcs(const Properties& properties) {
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
  if (!made.ok()) throw Error(ErrorKind::usage, made.status().message());
  return std::move(made).ValueUnsafe();
}

}  // namespace icekeel::io
