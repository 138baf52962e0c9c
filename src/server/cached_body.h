#pragma once

#include <chrono>
#include <functional>
#include <vector>

#include "base/mutex.h"
#include "server/http_server.h"

namespace icekeel::server {

/// A reply that is made by one thread at a time, and shared. It is reused for ten times as long as it took to
/// make, so a small one is always fresh and a large one takes a tenth of a core. Thread-safe.
class CachedBody {
 public:
  explicit CachedBody(std::function<std::string()> make) : make_(std::move(make)) {}

  HttpBody get();

 private:
  std::function<std::string()> make_;
  Mutex mutex_;
  HttpBody body_ GUARDED_BY(mutex_);
  std::chrono::steady_clock::time_point fresh_until_ GUARDED_BY(mutex_);
  /// Earlier versions, which slow clients may still be reading.
  std::vector<std::weak_ptr<const std::string>> earlier_ GUARDED_BY(mutex_);
};

}  // namespace icekeel::server
