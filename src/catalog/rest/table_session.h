#pragma once

// Private to this folder: the access that the server has granted for one table.

#include <atomic>
#include <memory>

#include "base/mutex.h"
#include "catalog/rest/client.h"

namespace icekeel::catalog {

/// One table's token, vended credentials and remote signer, refreshed before they expire. Thread-safe.
class TableSession {
 public:
  TableSession(std::shared_ptr<const RestClient> client, TableId id);

  /// Stores the grant from the table's latest load.
  void accept(TableGrant grant);

  /// The table's own token and headers, for a request about it.
  io::HttpHeaders headers() const;
  /// Returns the catalog's properties overridden by the table's, without the vended credentials.
  Properties storage_properties(std::string_view table_location) const;
  bool signs_remotely() const;

  /// As `Delegation::credentials`.
  Properties credentials(std::string_view location, const Properties* expired);
  /// As `Delegation::sign`.
  void sign(io::HttpRequest& request, std::string_view region);

  /// How many consecutive commits the server has rejected without processing them.
  std::atomic<int> unprocessed_commits = 0;

 private:
  /// A grant, with the times at which it is refreshed and expires.
  struct HeldGrant : TableGrant {
    std::int64_t renew_at_ms = 0;
    std::int64_t end_ms = 0;
  };

  std::shared_ptr<const HeldGrant> held() const;
  std::string setting(const TableGrant& grant, std::initializer_list<std::string_view> keys) const;
  std::string signer_url(const TableGrant& grant) const;
  void reload();
  void renew(const TableGrant& old);

  std::shared_ptr<const RestClient> client_;
  TableId id_;
  mutable Mutex mutex_;
  std::shared_ptr<const HeldGrant> held_ GUARDED_BY(mutex_);
  /// Held during a refresh, so that concurrent threads make only one request.
  Mutex renewing_;
};

RestCall load_call(const RestClient& client, const TableId& id);

}  // namespace icekeel::catalog
