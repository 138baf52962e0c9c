#pragma once

#include <mutex>
#include <set>
#include <string>

#include "engine/engine.h"

namespace icekeel::engine {

/// The tables whose last orphan scan did not succeed, according to the newest receipts. That scan is a plan's
/// last step, so the table may be healthy by then, and nothing in the table shows that it still needs one.
class PendingOrphanScans {
 public:
  explicit PendingOrphanScans(Engine engine) : engine_(std::move(engine)) {}

  /// Thread-safe. The first call reads the receipts, and stops at one that cannot be read.
  bool contains(const table::Table& table);

 private:
  void read_receipts();

  Engine engine_;
  std::once_flag is_read_;
  std::set<std::string> table_uuids_;
};

}  // namespace icekeel::engine
