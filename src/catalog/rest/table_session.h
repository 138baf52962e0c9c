#pragma once

// Private to this folder: what the server has granted for one table, kept fresh.

#include <atomic>
#include <memory>

#include "base/mutex.h"
#include "catalog/rest/client.h"

namespace icekeel::catalog {

/// Safe to call from many threads.
class TableSession {
 public:
  TableSession(std::shared_ptr<const RestClient> client, TableId id);

  /// Takes what came with the table's latest load.
  void accept(TableGrant grant);

  /// The table's own token and headers, for a request about it.
  io::HttpHeaders headers() const;
  /// The catalog's properties under the table's own, without the credentials that are lent.
  Properties storage_properties(std::string_view table_location) const;
  bool signs_remotely() const;

  /// As `Delegation::credentials`.
  Properties credentials(std::string_view location, const Properties* expired);
  /// As `Delegation::sign`.
  void sign(io::HttpRequest& request, std::string_view region);

  /// How many commits in a row the server has turned away unread.
  std::atomic<int> commits_turned_away = 0;

 private:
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
  /// Held while the server is asked, so that many threads make one request.
  Mutex renewing_;
};

RestCall load_call(const RestClient& client, const TableId& id);

}  // namespace icekeel::catalog
