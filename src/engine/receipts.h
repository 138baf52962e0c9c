#pragma once

#include <span>

#include "base/json/json.h"
#include "engine/engine.h"

namespace icekeel::engine {

/// Stored receipts, newest first. They stay JSON, since another release may have written them.
struct FoundReceipts {
  std::vector<Json> receipts;
  std::vector<Error> unreadable;
  /// The limit was reached before the oldest.
  bool has_more = false;
};

/// With `tables`, returns only the steps for those names, namespaces or globs. It matches the names in the
/// receipts, so it needs no catalog, and finds dropped tables too.
FoundReceipts find_receipts(const Engine& engine, std::int64_t limit,
                            std::span<const std::string> tables = {});

}  // namespace icekeel::engine
