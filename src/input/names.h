#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace icekeel::input {

/// "order_id", of "Order ID" or "order-id".
std::string loose_name(std::string_view name);

/// Where the item that an input means by `name` is: the one spelled so, or else the first that is loosely.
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

/// Remembers where the keys of the last record led, since the next nearly always has the same in the same
/// order.
class KeyPlaces {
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
  /// For a key that is certain to be the last one at this position.
  std::optional<std::size_t> as_before(std::size_t position) const { return known_[position].second; }

 private:
  std::vector<std::pair<std::string, std::optional<std::size_t>>> known_;
};

}  // namespace icekeel::input
