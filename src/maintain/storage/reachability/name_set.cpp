#include "maintain/storage/reachability/name_set.h"

#include <algorithm>
#include <array>
#include <bit>

#include "base/error.h"

namespace icekeel::maintain {
namespace {

constexpr std::size_t block_hashes = 256;
using Block = std::array<analysis::PathHash, block_hashes>;

}  // namespace

// A set fills three quarters of its slots, and holds half as many again while it doubles.
NameSet::NameSet(std::int64_t memory_bytes)
    : max_held_(std::bit_floor(std::max<std::size_t>(memory_bytes / 12, 1024)) / 4 * 3) {}

bool NameSet::insert(std::string_view name) {
  if (held_.size() == max_held_) spill();
  const analysis::PathHash hash = analysis::hash_path(name);
  return !has_spilled(hash) && held_.insert(hash);
}

bool NameSet::contains(std::string_view name) const {
  const analysis::PathHash hash = analysis::hash_path(name);
  return held_.contains(hash) || has_spilled(hash);
}

bool NameSet::has_spilled(analysis::PathHash hash) const {
  return std::ranges::any_of(runs_, [&](const Run& run) {
    const auto after = std::ranges::upper_bound(run.firsts, hash);
    if (after == run.firsts.begin()) return false;
    Block block;
    const std::int64_t offset = run.offset + ((after - run.firsts.begin() - 1) * std::int64_t{sizeof block});
    if (file_.read_at(offset, {reinterpret_cast<char*>(block.data()), sizeof block}) != sizeof block)
      throw Error(ErrorKind::io, "a temporary file is cut short");
    return std::ranges::binary_search(block, hash);
  });
}

/// `max_held_` is a whole number of blocks.
void NameSet::spill() {
  std::vector<analysis::PathHash> hashes = std::exchange(held_, {}).to_vector();
  std::ranges::sort(hashes);
  Run run{.offset = file_.size()};
  for (std::size_t i = 0; i < hashes.size(); i += block_hashes) run.firsts.push_back(hashes[i]);
  file_.append({reinterpret_cast<const char*>(hashes.data()), hashes.size() * sizeof(analysis::PathHash)});
  runs_.push_back(std::move(run));
}

}  // namespace icekeel::maintain
