#pragma once

// Private to this folder: a store for each loaded table, with that table's vended credentials.

#include <map>
#include <memory>

#include "base/mutex.h"
#include "catalog/rest/table_session.h"

namespace icekeel::catalog {

/// The per-table stores of a REST catalog. Vended credentials cover only one table's files, so whichever
/// store is called, a file is accessed with the credentials of the table whose folder holds it. Thread-safe.
class TableStores : public std::enable_shared_from_this<TableStores> {
 public:
  TableStores(std::shared_ptr<const RestClient> client, Access access);

  /// Records the grant that came with a table, and returns the store for the table's files.
  std::shared_ptr<const io::Store> accept(const TableId& id, const RestTable& table);
  /// For the catalog as a whole.
  std::shared_ptr<const io::Store> store() const;
  std::shared_ptr<TableSession> session(const TableId& id);

 private:
  /// Null if the location is in no table's folder.
  const io::Store* owner_of(std::string_view location) const;

  std::shared_ptr<const RestClient> client_;
  Access access_;
  /// The store that uses the user's own credentials.
  std::shared_ptr<const io::Store> own_;
  mutable Mutex mutex_;
  std::map<TableId, std::shared_ptr<TableSession>> sessions_ GUARDED_BY(mutex_);
  /// By table and folder. None is ever removed, since routes point to them.
  std::map<std::pair<TableId, std::string>, std::shared_ptr<const io::Store>> stores_ GUARDED_BY(mutex_);
  std::map<std::string, const io::Store*, std::less<>> by_folder_ GUARDED_BY(mutex_);
};

}  // namespace icekeel::catalog
