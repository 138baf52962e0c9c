#pragma once

#include <memory>
#include <string>

#include "io/store.h"

namespace icekeel {

/// The right to repair one table, among the servers that watch it. It is kept in the table's own folder, so
/// they need share nothing else. docs/serving.md gives its format.
class Lease {
 public:
  /// Of many callers, at most one wins; and none while an earlier lease lasts.
  Lease(std::shared_ptr<const Store> store, const std::string& table_location, std::int64_t now_ms,
        std::int64_t until_ms);
  ~Lease();
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;

  bool is_held() const { return !held_.empty(); }

 private:
  std::shared_ptr<const Store> store_;
  std::string held_;
};

}  // namespace icekeel
