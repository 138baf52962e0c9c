#include "io/azure/azure_client.h"

#include <azure/storage/common/storage_exception.hpp>

#include "base/text.h"

namespace icekeel::io {
namespace {

Error azure_denial(std::string_view verb, std::string_view said) {
  return {ErrorKind::denied, fmt::format("access denied: Azure refuses to {} the file ({})", verb, said),
          "Run `az login`, or check adls.account-key or adls.sas-token. Reading needs the role Storage Blob "
          "Data Reader, and repairing Storage Blob Data Contributor."};
}

/// The exception being handled, as an `Error`.
Error azure_error(std::string_view verb) {
  using Azure::Core::Http::HttpStatusCode;
  try {
    throw;
  } catch (const Azure::Storage::StorageException& error) {
    // The rest of the message can quote the request, with its signature.
    const std::string said = fmt::format("HTTP {} {}", std::to_underlying(error.StatusCode), error.ErrorCode);
    if (error.StatusCode == HttpStatusCode::Forbidden || error.StatusCode == HttpStatusCode::Unauthorized)
      return azure_denial(verb, said);
    if (error.StatusCode == HttpStatusCode::NotFound && error.ErrorCode != "ContainerNotFound")
      return {ErrorKind::not_found, "no such file"};
    if (error.ErrorCode == "BlobArchived") {
      return {ErrorKind::archived, "the file is archived, and cannot be read until it is rehydrated",
              "Move it to an online tier, and keep lifecycle rules from archiving live files."};
    }
    return {ErrorKind::io, fmt::format("Azure did not {} the file: {}", verb, said)};
  } catch (const Azure::Core::Credentials::AuthenticationException& error) {
    return azure_denial(verb, replace_all(error.what(), "\n", " "));
  } catch (const Azure::Core::RequestFailedException& error) {
    return {ErrorKind::io, fmt::format("Azure did not {} the file: {}", verb, error.what()),
            "Check the network, then run this again."};
  } catch (const std::exception&) {
    return current_error();
  }
}

}  // namespace

AzureClient::AzureClient(const StoreSettings& settings)
    : own_(with_connection_string(settings.properties)),
      vend_(settings.delegation.credentials),
      events_(settings.events) {}

void AzureClient::run(std::string_view verb, std::string_view location, const Call& call,
                      const std::string& encryption_scope) const {
  const BlobLocation blob = parse_blob_location(location);
  events_.trace(fmt::format("Azure: {} {}", verb, location));
  const auto attempt = [&](const Properties& vended) {
    try {
      call(container_of(blob, vended, encryption_scope), blob.key);
    } catch (const std::exception&) {
      throw azure_error(verb);
    }
  };
  const Properties vended = vend_ ? vend_(location, nullptr) : Properties();
  try {
    attempt(vended);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::denied || vended.empty()) throw;
    const Properties renewed = vend_(location, &vended);
    if (renewed == vended) throw;
    attempt(renewed);
  }
}

Azure::Storage::Blobs::BlobContainerClient AzureClient::container_of(
    const BlobLocation& blob, const Properties& vended, const std::string& encryption_scope) const {
  const MutexLock lock(mutex_);
  auto account = accounts_.find({blob.host, vended, encryption_scope});
  if (account == accounts_.end())
    account = accounts_
                  .emplace(std::tuple(blob.host, vended, encryption_scope),
                           connect_to_account(blob.host, own_, vended, encryption_scope))
                  .first;
  return account->second.GetBlobContainerClient(blob.container);
}

}  // namespace icekeel::io
