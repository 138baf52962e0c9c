#include "catalog/storage.h"

#include "io/routed_store.h"

namespace icekeel {

std::shared_ptr<const Store> guarded(std::shared_ptr<const Store> store, const Access& access) {
  return with_remap(access.is_dry_run ? refusing_changes(std::move(store)) : std::move(store), access.remaps);
}

Storage storage_of(const Access& access, Properties properties, Delegation delegation) {
  auto store = make_store({std::move(properties), access.environment, access.events, std::move(delegation)});
  return {guarded(std::move(store), access), access.remaps, access.events};
}

}  // namespace icekeel
