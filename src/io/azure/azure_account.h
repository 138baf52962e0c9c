#pragma once

// Private to this folder: where a storage account is, and how to sign in to it.

#include <azure/storage/blobs/blob_service_client.hpp>
#include <string>

#include "base/properties.h"

namespace icekeel::io {

/// An Azure location, split into its parts.
struct BlobLocation {
  /// "ACCOUNT.dfs.core.windows.net", or empty for "abfs://CONTAINER/KEY".
  std::string host;
  std::string container;
  /// Empty for the container itself.
  std::string key;
};

BlobLocation parse_blob_location(std::string_view location);

/// Expands a connection string into the equivalent properties, unless those are already set.
Properties with_connection_string(Properties properties);

/// Sends no request. `vended` holds a catalog's vended credentials, which override the user's own. New blobs
/// get `encryption_scope` unless it is empty.
Azure::Storage::Blobs::BlobServiceClient connect_to_account(const std::string& host, const Properties& own,
                                                            const Properties& vended,
                                                            const std::string& encryption_scope);

}  // namespace icekeel::io
