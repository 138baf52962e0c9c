#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <thread>

#include "base/units.h"
#include "io/file_lock.h"
#include "table/table.h"

namespace icekeel::maintain {

constexpr std::int64_t default_lease_ms = 45 * second_ms;

/// The exclusive right to delete or restore one table's files. It is stored in the table's own folder, so
/// competing processes need share nothing else. On local disk it is a file lock. On an object store it is a
/// file that a thread renews, and that lapses if the process is killed or stalls.
/// docs/reference/stored-formats.md gives its format.
class Lease {
 public:
  /// Returns null if another process holds the lease.
  static std::unique_ptr<Lease> try_take(const table::Table& table, std::int64_t length_ms);
  /// Waits until the lease of a killed holder would have lapsed. Returns null if another process still holds
  /// it.
  static std::unique_ptr<Lease> take(const table::Table& table, std::int64_t length_ms);

  explicit Lease(std::unique_ptr<io::FileLock> lock) : lock_(std::move(lock)) {}
  /// Writes the lease file, and starts renewing it. Other processes may have written theirs too.
  Lease(std::shared_ptr<const io::Store> store, std::string location, std::int64_t length_ms);
  ~Lease();
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;

  /// Throws if the lease has lapsed, which is permanent. Call it before each batch of changes; it may cost a
  /// request.
  void confirm() const;
  /// The same check by the clock alone, which is cheap and thread-safe.
  void check_time() const;
  /// Whether a live holder can lose the lease. If so, a previous holder may be only paused, and may resume.
  bool can_lapse() const { return !lock_; }

 private:
  void write();
  void keep_renewing(const std::stop_token& stop);

  std::unique_ptr<io::FileLock> lock_;
  std::shared_ptr<const io::Store> store_;
  std::string location_;
  std::int64_t length_ms_ = 0;
  /// Measured on a clock that keeps running while the machine sleeps.
  std::atomic<std::int64_t> good_until_ms_ = 0;
  std::jthread renewer_;
};

/// Why a run that did not get the lease changed nothing.
constexpr std::string_view lease_is_taken = "another run is cleaning the table, and holds its lease";

}  // namespace icekeel::maintain
