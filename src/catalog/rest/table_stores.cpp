#include "catalog/rest/table_stores.h"

#include "catalog/storage.h"
#include "io/location.h"
#include "io/routed_store.h"

namespace icekeel::catalog {

TableStores::TableStores(std::shared_ptr<const RestClient> client, Access access)
    : client_(std::move(client)),
      access_(std::move(access)),
      own_(io::make_store({client_->properties(), access_.environment, access_.events})) {}

std::shared_ptr<TableSession> TableStores::session(const TableId& id) {
  const MutexLock lock(mutex_);
  std::shared_ptr<TableSession>& session = sessions_[id];
  if (!session) session = std::make_shared<TableSession>(client_, id);
  return session;
}

std::shared_ptr<const io::Store> TableStores::accept(const TableId& id, const RestTable& table) {
  const std::shared_ptr<TableSession> granted = session(id);
  granted->accept(table.grant);
  std::string folder = io::comparable(table.location);
  while (folder.ends_with('/')) folder.pop_back();

  const MutexLock lock(mutex_);
  std::shared_ptr<const io::Store>& vended = stores_[{id, folder}];
  if (!vended) {
    io::Delegation delegation{.credentials = std::bind_front(&TableSession::credentials, granted)};
    if (granted->signs_remotely()) delegation.sign = std::bind_front(&TableSession::sign, granted);
    vended = io::make_store(
        {granted->storage_properties(folder), access_.environment, access_.events, delegation});
  }
  by_folder_[folder] = vended.get();
  const auto route = [all = shared_from_this(), vended, folder](std::string_view location,
                                                                io::Purpose purpose) {
    const io::Store* store = vended.get();
    if (!io::strip_folder(location, folder)) {
      // The catalog's credentials do not cover a remapped copy.
      if (!all->access_.remaps.empty()) store = all->own_.get();
      if (const io::Store* owner = purpose == io::Purpose::read ? all->owner_of(location) : nullptr)
        store = owner;
    }
    return io::Route{store, std::string(location)};
  };
  return guarded(io::make_routed_store(route), access_);
}

std::shared_ptr<const io::Store> TableStores::store() const {
  const auto route = [all = shared_from_this()](std::string_view location, io::Purpose) {
    const io::Store* owner = all->owner_of(location);
    return io::Route{owner == nullptr ? all->own_.get() : owner, std::string(location)};
  };
  return guarded(io::make_routed_store(route), access_);
}

const io::Store* TableStores::owner_of(std::string_view location) const {
  const std::string place = io::comparable(location);
  const MutexLock lock(mutex_);
  for (std::string_view folder = place; folder.size() > 1; folder = io::parent_of(folder)) {
    if (const auto found = by_folder_.find(folder); found != by_folder_.end()) return found->second;
  }
  return nullptr;
}

}  // namespace icekeel::catalog
