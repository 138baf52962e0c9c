#pragma once

// Private to this layer: the stores that catalogs hand out.

#include <memory>

#include "catalog/open.h"
#include "io/store_settings.h"

namespace icekeel::catalog {

/// Wraps `store` so that it obeys `--remap` and `--dry-run`.
std::shared_ptr<const io::Store> guarded(std::shared_ptr<const io::Store> store, const Access& access);

/// For the files of a catalog, or of one table, that has these properties. Cheap to make.
Storage storage_of(const Access& access, Properties properties, io::Delegation delegation = {});

}  // namespace icekeel::catalog
