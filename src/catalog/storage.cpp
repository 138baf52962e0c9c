#include "catalog/storage.h"

#include "io/routed_store.h"

namespace icekeel::catalog {

std::shared_ptr<const io::Store> guarded(std::shared_ptr<const io::Store> store, const Access& access) {
  return io::with_remap(access.is_dry_run ? io::refusing_changes(std::move(store)) : std::move(store),
                        access.remaps);
}

Storage storage_of(const Access& access, Properties properties, io::Delegation delegation) {
  auto store =
      io::make_store({std::move(properties), access.environment, access.events, std::move(delegation)});
  return {guarded(std::move(store), access), access.remaps, access.events};
}

}  // namespace icekeel::catalog
