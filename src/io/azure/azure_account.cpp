#include "io/azure/azure_account.h"

#include <algorithm>
#include <array>
#include <azure/identity/client_secret_credential.hpp>
#include <azure/identity/default_azure_credential.hpp>

#include "base/error.h"
#include "base/secrets.h"
#include "base/text.h"
#include "io/location.h"

namespace icekeel::io {
namespace {

std::string setting(const Properties& properties, std::string_view key) {
  return std::string(find_property(properties, key).value_or(""));
}

std::string account_name(const std::string& host, const Properties& properties) {
  std::string name = host.empty() ? setting(properties, "adls.account-name") : host.substr(0, host.find('.'));
  if (name.empty()) {
    throw Error(
        ErrorKind::usage, "nothing names the Azure storage account",
        "Set adls.account-name, or write locations as abfss://CONTAINER@ACCOUNT.dfs.core.windows.net/KEY.");
  }
  const auto is_plain = [](char c) { return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '-'; };
  if (!std::ranges::all_of(name, is_plain))
    throw Error(ErrorKind::usage, fmt::format("'{}' is not the name of a storage account", name));
  return name;
}

std::string account_url(const std::string& account, const std::string& host, const Properties& properties) {
  std::string authority = setting(properties, "adls.blob-storage-authority");
  // A table can name any host, and must not be able to have the user's token sent there.
  for (const char* cloud : {"core.chinacloudapi.cn", "core.usgovcloudapi.net", "fabric.microsoft.com"}) {
    if (authority.empty() && host == fmt::format("{}.dfs.{}", account, cloud))
      authority = fmt::format(".blob.{}", cloud);
  }
  if (authority.empty()) authority = ".blob.core.windows.net";
  std::string scheme = setting(properties, "adls.blob-storage-scheme");
  if (scheme.empty()) scheme = "https";
  // An emulator has the account in its path.
  return authority.starts_with('.') ? fmt::format("{}://{}{}", scheme, account, authority)
                                    : fmt::format("{}://{}/{}", scheme, authority, account);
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

/// Null for anonymous access.
std::shared_ptr<const Azure::Core::Credentials::TokenCredential> entra_credential(const Properties& own,
                                                                                  const Properties& vended) {
  const std::array client = {setting(own, "adls.tenant-id"), setting(own, "adls.client-id"),
                             setting(own, "adls.client-secret")};
  if (std::ranges::none_of(client, &std::string::empty))
    return std::make_shared<Azure::Identity::ClientSecretCredential>(client[0], client[1], client[2]);
  if (!std::ranges::all_of(client, &std::string::empty)) {
    throw Error(ErrorKind::usage, "adls.tenant-id, adls.client-id and adls.client-secret go together",
                "Set all three, or none.");
  }
  if (lowercase(setting(own, "adls.anon")) == "true") return nullptr;
  if (own.contains("adls.token") || vended.contains("adls.token")) {
    throw Error(ErrorKind::usage, "icekeel cannot use adls.token",
                "Remove adls.token and run `az login`, or set adls.sas-token.");
  }
  return std::make_shared<Azure::Identity::DefaultAzureCredential>();
}

}  // namespace

BlobLocation parse_blob_location(std::string_view location) {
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
  return {at == slash ? "" : rest.substr(at + 1, slash - at - 1), rest.substr(0, at),
          rest.substr(std::min(slash + 1, rest.size()))};
}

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

Azure::Storage::Blobs::BlobServiceClient connect_to_account(const std::string& host, const Properties& own,
                                                            const Properties& vended,
                                                            const std::string& encryption_scope) {
  using Azure::Storage::Blobs::BlobServiceClient;
  const std::string account = account_name(host, own);
  const std::string url = account_url(account, host, own);
  Azure::Storage::Blobs::BlobClientOptions options;
  if (!encryption_scope.empty()) options.EncryptionScope = encryption_scope;
  for (const Properties* properties : {&vended, &own}) {
    if (const std::string token = sas_token(*properties, account); !token.empty())
      return BlobServiceClient(url + token, options);
    if (const std::string key = setting(*properties, "adls.account-key"); !key.empty())
      return BlobServiceClient(
          url, std::make_shared<Azure::Storage::StorageSharedKeyCredential>(account, key), options);
  }
  const auto credential = entra_credential(own, vended);
  return credential ? BlobServiceClient(url, credential, options) : BlobServiceClient(url, options);
}

}  // namespace icekeel::io
