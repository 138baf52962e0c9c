#include "server/cached_body.h"

#include "base/units.h"

namespace icekeel::server {

HttpBody CachedBody::get() {
  constexpr std::int64_t max_earlier_bytes = 4 * mib;
  const MutexLock lock(mutex_);
  std::erase_if(earlier_, [](const auto& body) { return body.expired(); });
  const auto start = std::chrono::steady_clock::now();
  if (body_ && (start < fresh_until_ || std::ssize(earlier_) * std::ssize(*body_) > max_earlier_bytes))
    return body_;
  earlier_.emplace_back(std::exchange(body_, nullptr));
  body_ = std::make_shared<const std::string>(make_());
  const auto end = std::chrono::steady_clock::now();
  fresh_until_ = end + (10 * (end - start));
  return body_;
}

}  // namespace icekeel::server
