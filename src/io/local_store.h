#pragma once

#include <memory>

#include "io/store.h"

namespace icekeel::io {

/// This machine's files. A location on any other kind of store gets an `unsupported` error.
std::shared_ptr<const Store> make_local_store();

}  // namespace icekeel::io
