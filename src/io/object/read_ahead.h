#pragma once

#include <list>
#include <memory>
#include <optional>
#include <vector>

#include "base/mutex.h"
#include "io/object/object_service.h"

namespace icekeel::io {

/// A prefetcher that makes the first requests for objects that are about to be opened, many at once, within a
/// memory limit.
class ReadAheads {
 public:
  explicit ReadAheads(std::shared_ptr<const ObjectService> service) : service_(std::move(service)) {}

  /// As `Store::read_ahead`.
  ReadAhead start(std::vector<SizedFile> files);
  /// Waits for the prefetched response, and rethrows its failure. Returns nothing if the object has not been
  /// requested.
  std::optional<FetchedRange> take(std::string_view location);

 private:
  class Queue;

  std::shared_ptr<const ObjectService> service_;
  Mutex mutex_;
  std::list<std::weak_ptr<Queue>> queues_ GUARDED_BY(mutex_);
};

}  // namespace icekeel::io
