#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace icekeel::input {

/// Normalises a name: "Order ID" and "order-id" both become "order_id".
std::string loose_name(std::string_view name);

/// Returns the index of the item named exactly `name`, or else of the first item with the same `loose_name`.
template <typename Named>
std::optional<std::size_t> find_named(const std::vector<Named>& items, std::string_view name) {
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (items[i].name == name) return i;
  }
  const std::string loose = loose_name(name);
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (loose_name(items[i].name) == loose) return i;
  }
  return std::nullopt;
}

/// A cache of the column index of each key of the last record, since the next record nearly always has the
/// same keys in the same order.
class KeyIndexCache {
 public:
  /// Call it for each position in turn.
  template <typename Find>
  std::optional<std::size_t> at(std::size_t position, std::string_view key, Find find) {
    if (position < known_.size() && known_[position].first == key) return known_[position].second;
    const std::optional<std::size_t> place = find();
    if (position >= known_.size()) known_.resize(position + 1);
    known_[position] = {std::string(key), place};
    return place;
  }

  std::size_t size() const { return known_.size(); }
  /// Returns the cached index, for a key that is known to equal the previous key at this position.
  std::optional<std::size_t> as_before(std::size_t position) const { return known_[position].second; }

 private:
  std::vector<std::pair<std::string, std::optional<std::size_t>>> known_;
};

}  // namespace icekeel::input
