#include "maintain/storage/removal/lease.h"

#include <ctime>

#include "base/backoff.h"
#include "base/calendar.h"
#include "base/cancellation.h"
#include "base/json/stored.h"
#include "base/random.h"
#include "base/text.h"
#include "io/location.h"

namespace icekeel::maintain {
namespace {

constexpr StoredFormat lease_format{"icekeel-lease", 1};

std::int64_t uptime_ms() {
  timespec now{};
  ::clock_gettime(CLOCK_BOOTTIME, &now);
  return (now.tv_sec * second_ms) + (now.tv_nsec / 1'000'000);
}

Error lapse() {
  return {ErrorKind::io, "the table's lease has lapsed, so another run may be cleaning it",
          "Run this again."};
}

/// Whether a lease other than `own` is in force. Those that have run out are removed.
bool has_other_holder(const io::Store& store, const std::string& folder, std::string_view own) {
  for (const io::ObjectInfo& object : store.list(folder)) {
    const std::string location = io::child_of(folder, object.name);
    if (location == own || !parse_integer(object.name)) continue;
    try {
      if (number_at(parse_stored_json(store.read(location, kib), lease_format), "expires_ms") >
          current_time_ms())
        return true;
      store.remove(location);
    } catch (Error& error) {
      if (error.kind() == ErrorKind::not_found) continue;
      if (error.kind() == ErrorKind::invalid)
        error.set_next_step("If nothing is cleaning the table, delete the files in that folder.");
      throw;
    }
  }
  return false;
}

}  // namespace

// Not every store has conditional writes, but every store lists what has been written. So each contender
// writes its own file and then lists: of two contenders, at least one sees the other and backs off.
std::unique_ptr<Lease> Lease::try_take(const table::Table& table, std::int64_t length_ms) {
  const io::Store& store = *table.store;
  const std::string folder = io::child_of(table.metadata.location, "_icekeel/leases");
  return in_file("lease", folder, [&]() -> std::unique_ptr<Lease> {
    if (has_other_holder(store, folder, {})) return nullptr;
    if (!store.is_remote(folder)) {
      auto lock =
          io::FileLock::try_lock(io::child_of(store.resolve(table.metadata.location), ".icekeel.lock"));
      return lock ? std::make_unique<Lease>(std::move(lock)) : nullptr;
    }
    const std::string own = io::child_of(folder, std::to_string(random_bits() >> 2));
    auto lease = std::make_unique<Lease>(table.store, own, length_ms);
    return has_other_holder(store, folder, own) ? nullptr : std::move(lease);
  });
}

std::unique_ptr<Lease> Lease::take(const table::Table& table, std::int64_t length_ms) {
  const std::int64_t deadline_ms = uptime_ms() + length_ms + (length_ms / 5);
  // Contenders that both backed off must not retry at the same moment.
  const Backoff backoff{.first_ms = 20, .max_ms = (length_ms / 20) + 1, .jitter = 1};
  for (std::int64_t waits = 0;; ++waits) {
    const bool is_last = uptime_ms() >= deadline_ms;
    if (auto lease = try_take(table, length_ms); lease || is_last) return lease;
    if (!backoff.wait(waits)) throw cancellation();
  }
}

Lease::Lease(std::shared_ptr<const io::Store> store, std::string location, std::int64_t length_ms)
    : store_(std::move(store)), location_(std::move(location)), length_ms_(length_ms) {
  write();
  renewer_ = std::jthread(std::bind_front(&Lease::keep_renewing, this));
}

Lease::~Lease() {
  if (lock_) return;
  renewer_.request_stop();
  renewer_.join();
  try {
    const Uncancellable until_it_is_released;
    store_->remove(location_);
  } catch (const std::exception&) {
    return;  // The lease expires by itself.
  }
}

void Lease::write() {
  const std::int64_t start_ms = uptime_ms();
  Json json = start_stored_json(lease_format);
  json["expires_ms"] = current_time_ms() + length_ms_;
  store_->put(location_, to_text(json) + "\n");
  // A late renewal may have let another process acquire the lease.
  if (good_until_ms_ != 0) check_time();
  // The last quarter is a margin for requests in flight, and for a contender whose clock is ahead.
  good_until_ms_ = start_ms + length_ms_ - (length_ms_ / 4);
}

void Lease::keep_renewing(const std::stop_token& stop) {
  while (wait_unless_stopped(stop, length_ms_ / 5) && uptime_ms() < good_until_ms_) {
    try {
      confirm();
      write();
    } catch (const std::exception&) {
      continue;  // There is time for another try, or else it has lapsed.
    }
  }
}

void Lease::check_time() const {
  if (!lock_ && uptime_ms() >= good_until_ms_) throw lapse();
}

void Lease::confirm() const {
  check_time();
  if (lock_ ? !lock_->is_held() : !in_file("lease", location_, [&] { return store_->stat(location_); }))
    throw lapse();
  check_time();
}

}  // namespace icekeel::maintain
