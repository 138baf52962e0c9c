#include "server/lease.h"

#include <set>

#include "base/text.h"
#include "base/units.h"
#include "health/stored_json.h"
#include "io/location.h"

namespace icekeel {
namespace {

constexpr StoredFormat lease_format{"icekeel-lease", 1};

std::string lease_text(std::int64_t until_ms) {
  Json json = start_stored_json(lease_format);
  json["expires_ms"] = until_ms;
  return to_text(json) + "\n";
}

std::set<std::int64_t> lease_numbers(const Store& store, const std::string& folder) {
  std::set<std::int64_t> numbers;
  for (const ObjectInfo& object : store.list(folder)) {
    if (const auto number = parse_integer(object.name); number >= 0 && number < INT64_MAX)
      numbers.insert(*number);
  }
  return numbers;
}

}  // namespace

// Stores can create a file if it is absent, but not replace one if it is unchanged. So each lease is a new
// file, and the one with the highest number counts.
Lease::Lease(std::shared_ptr<const Store> store, const std::string& table_location, std::int64_t now_ms,
             std::int64_t until_ms)
    : store_(std::move(store)) {
  const std::string folder = child_of(table_location, "_icekeel/leases");
  const auto place = [&](std::int64_t number) { return child_of(folder, std::to_string(number)); };
  try {
    const std::set<std::int64_t> earlier = lease_numbers(*store_, folder);
    const std::int64_t last = earlier.empty() ? 0 : *earlier.rbegin();
    if (!earlier.empty() &&
        number_at(parse_stored_json(store_->read(place(last), kib), lease_format), "expires_ms") > now_ms)
      return;
    if (!store_->put_if_absent(place(last + 1), lease_text(until_ms))) return;
    // While we looked, that number may have been taken, passed and removed.
    const std::set<std::int64_t> now = lease_numbers(*store_, folder);
    if (now.empty() || *now.rbegin() != last + 1) return;
    for (const std::int64_t number : earlier) store_->remove(place(number));
    held_ = place(last + 1);
  } catch (Error& error) {
    if (error.kind() == ErrorKind::not_found) return;  // A later holder has removed it.
    if (error.kind() == ErrorKind::invalid)
      error.set_next_step("If no server is repairing the table, delete the files in that folder.");
    error.blame_file("lease", folder);
    throw;
  }
}

Lease::~Lease() {
  try {
    if (is_held()) store_->put(held_, lease_text(0));
  } catch (const std::exception&) {
    return;  // It runs out by itself.
  }
}

}  // namespace icekeel
