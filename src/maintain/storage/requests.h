#pragma once

#include <string_view>
#include <utility>

#include "base/parallel.h"
#include "io/store.h"

namespace icekeel::maintain {

/// `Workers::map_in_order` for calls to a store: one by one on local disk, and many at once elsewhere.
template <typename Produce, typename Consume>
void map_requests(const io::Store& store, std::string_view place, std::size_t count, Produce produce,
                  Consume consume) {
  (store.is_remote(place) ? waiting_workers() : calling_thread_only())
      .map_in_order(count, std::move(produce), std::move(consume));
}

}  // namespace icekeel::maintain
