#pragma once

#include <list>
#include <memory>
#include <optional>
#include <vector>

#include "base/mutex.h"
#include "io/object/object_service.h"

namespace icekeel::io {

/// Makes the first requests for objects that are about to be opened, many at once, within a bound on memory.
class ReadAheads {
 public:
  explicit ReadAheads(std::shared_ptr<const ObjectService> service) : service_(std::move(service)) {}

  /// As `Store::read_ahead`.
  ReadAhead start(std::vector<SizedFile> files);
  /// Waits for the first request's reply, and throws its failure. Nothing if nobody has made that request.
  std::optional<FetchedRange> take(std::string_view location);

 private:
  class Queue;

  std::shared_ptr<const ObjectService> service_;
  Mutex mutex_;
  std::list<std::weak_ptr<Queue>> queues_ GUARDED_BY(mutex_);
};

}  // namespace icekeel::io
