#include <arrow/filesystem/azurefs.h>

#include <algorithm>

#include "base/secrets.h"
#include "base/text.h"
#include "io/arrow/arrow_service.h"
#include "io/arrow/cloud_services.h"
#include "io/location.h"

namespace icekeel::io {
namespace {

using arrow::fs::AzureOptions;

std::string setting(const Properties& properties, std::string_view key) {
  return std::string(find_property(properties, key).value_or(""));
}

/// The account is "NAME.dfs.core.windows.net", or empty for "abfs://CONTAINER/KEY".
CloudLocation locate_blob(std::string_view location) {
  const std::string name = comparable(location);
  const std::string rest = name.substr(std::min(name.size(), std::string_view("abfs://").size()));
  const auto slash = std::min(rest.find('/'), rest.size());
  const auto at = std::min(rest.find('@'), slash);
  if (!name.starts_with("abfs://") || at == 0) {
    throw Error(ErrorKind::invalid, "the location does not name a container",
                "An Azure location is abfss://CONTAINER@ACCOUNT.dfs.core.windows.net/KEY.");
  }
  // Azure would normalise each of these to a different key.
  if (const std::string path = rest + "/";
      path.contains("/./") || path.contains("/../") || path.contains('\\'))
    throw Error(ErrorKind::unsupported, "its key has a backslash, or a part of only dots");
  return {at == slash ? "" : rest.substr(at + 1, slash - at - 1), rest.substr(0, at) + rest.substr(slash)};
}

/// Expands a connection string into the equivalent properties, unless those are already set.
Properties with_connection_string(Properties properties) {
  Properties parts;
  for (const std::string& part : split(setting(properties, "adls.connection-string"), ';')) {
    if (const auto equals = part.find('='); equals != std::string::npos)
      parts[lowercase(trim(part.substr(0, equals)))] = part.substr(equals + 1);
  }
  const auto imply = [&](const char* key, const std::string& value) {
    if (!value.empty()) properties.emplace(key, value);
  };
  imply("adls.account-name", setting(parts, "accountname"));
  imply("adls.account-key", setting(parts, "accountkey"));
  imply("adls.sas-token", setting(parts, "sharedaccesssignature"));
  if (const std::string url = setting(parts, "blobendpoint"); url.contains("://")) {
    const std::string host = split(url.substr(url.find("://") + 3), '/').front();
    const auto service = host.find(".blob.");
    imply("adls.blob-storage-scheme", scheme_of(url));
    imply("adls.blob-storage-authority", service == std::string::npos ? host : host.substr(service));
    if (service != std::string::npos) imply("adls.account-name", host.substr(0, service));
  } else if (const std::string suffix = setting(parts, "endpointsuffix"); !suffix.empty()) {
    imply("adls.blob-storage-authority", ".blob." + suffix);
  }
  register_secrets(properties);
  return properties;
}

void set_address(AzureOptions& options, const std::string& host, const Properties& properties) {
  const auto dot = std::min(host.find('.'), host.size());
  options.account_name = host.empty() ? setting(properties, "adls.account-name") : host.substr(0, dot);
  if (options.account_name.empty()) {
    throw Error(
        ErrorKind::usage, "nothing names the Azure storage account",
        "Set adls.account-name, or write locations as abfss://CONTAINER@ACCOUNT.dfs.core.windows.net/KEY.");
  }
  // A table can name any host, and must not be able to have the user's token sent there.
  for (const char* cloud : {"core.chinacloudapi.cn", "core.usgovcloudapi.net", "fabric.microsoft.com"}) {
    if (host.substr(dot) == fmt::format(".dfs.{}", cloud))
      options.blob_storage_authority = fmt::format(".blob.{}", cloud);
  }
  const auto read = [&](std::string_view key, std::string& option) {
    if (std::string value = setting(properties, key); !value.empty()) option = std::move(value);
  };
  read("adls.blob-storage-authority", options.blob_storage_authority);
  read("adls.blob-storage-scheme", options.blob_storage_scheme);
  options.dfs_storage_authority = replace_all(options.blob_storage_authority, ".blob.", ".dfs.");
  options.dfs_storage_scheme = options.blob_storage_scheme;
  read("adls.dfs-storage-authority", options.dfs_storage_authority);
  read("adls.dfs-storage-scheme", options.dfs_storage_scheme);
  const auto is_plain = [](char c) { return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '-'; };
  if (!std::ranges::all_of(options.account_name, is_plain))
    throw Error(ErrorKind::usage,
                fmt::format("'{}' is not the name of a storage account", options.account_name));
}

/// A catalog vends a SAS token as "adls.sas-token.ACCOUNT.dfs.core.windows.net".
std::string sas_token(const Properties& properties, const std::string& account) {
  const std::string own_key = fmt::format("adls.sas-token.{}.", account);
  const auto found = std::ranges::find_if(
      properties, [&](const auto& property) { return (property.first + ".").starts_with(own_key); });
  const std::string token = found == properties.end() ? setting(properties, "adls.sas-token") : found->second;
  for (const std::string& part : split(token, '&')) {
    if (part.starts_with("sig=")) register_secret(part.substr(part.find('=') + 1));
  }
  return token.empty() || token.starts_with('?') ? token : "?" + token;
}

arrow::Status set_credentials(AzureOptions& options, const Properties& own, const Properties& vended) {
  for (const Properties* properties : {&vended, &own}) {
    if (const std::string token = sas_token(*properties, options.account_name); !token.empty())
      return options.ConfigureSASCredential(token);
    if (const std::string key = setting(*properties, "adls.account-key"); !key.empty())
      return options.ConfigureAccountKeyCredential(key);
  }
  const std::array client = {setting(own, "adls.tenant-id"), setting(own, "adls.client-id"),
                             setting(own, "adls.client-secret")};
  if (std::ranges::none_of(client, &std::string::empty))
    return options.ConfigureClientSecretCredential(client[0], client[1], client[2]);
  if (!std::ranges::all_of(client, &std::string::empty)) {
    throw Error(ErrorKind::usage, "adls.tenant-id, adls.client-id and adls.client-secret go together",
                "Set all three, or none.");
  }
  if (lowercase(setting(own, "adls.anon")) == "true") return options.ConfigureAnonymousCredential();
  if (own.contains("adls.token") || vended.contains("adls.token")) {
    throw Error(ErrorKind::usage, "icekeel cannot use adls.token",
                "Remove adls.token and run `az login`, or set adls.sas-token.");
  }
  return options.ConfigureDefaultCredential();
}

}  // namespace

std::shared_ptr<const ObjectService> make_azure_service(const StoreSettings& settings) {
  const auto connect = [own = with_connection_string(settings.properties)](
                           const std::string& host,
                           const Properties& vended) -> std::shared_ptr<arrow::fs::FileSystem> {
    AzureOptions options;
    // Otherwise a fast writer queues blocks without limit.
    options.background_writes = false;
    set_address(options, host, own);
    check_cloud_setting(set_credentials(options, own, vended));
    auto made = arrow::fs::AzureFileSystem::Make(options);
    check_cloud_setting(made.status());
    return std::move(made).ValueUnsafe();
  };
  return make_arrow_service(
      {.name = "Azure",
       .advice =
           "Run `az login`, or check adls.account-key or adls.sas-token. Reading needs the role Storage Blob "
           "Data Reader, and repairing Storage Blob Data Contributor.",
       .locate = locate_blob,
       .connect = connect,
       .truncates_first = true,
       .locks_folders = true},
      settings);
}

}  // namespace icekeel::io
