#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

struct roaring64_bitmap_s;

namespace icekeel::inline format {

/// A set of row positions in one data file, as a Roaring bitmap.
class Positions {
 public:
  Positions();

  /// Parses Roaring's portable 64-bit format. Throws unless `bytes` are exactly one valid bitmap.
  static Positions parse(std::string_view bytes);
  std::string serialize() const;

  void add(std::int64_t position);
  /// From `first` up to, but not including, `end`.
  void add_range(std::int64_t first, std::int64_t end);
  void add_all(const Positions& other);
  void remove_all(const Positions& other);
  /// Removes `first` and every later position.
  void remove_from(std::int64_t first);

  bool operator==(const Positions& other) const;
  std::int64_t size() const;
  bool empty() const;
  std::size_t memory_bytes() const;
  /// Returns the positions from `first` up to, but not including, `end`, in order.
  std::vector<std::int64_t> between(std::int64_t first, std::int64_t end) const;
  std::int64_t count_between(std::int64_t first, std::int64_t end) const;
  /// Visits the positions in ascending order.
  void for_each(const std::function<void(std::int64_t)>& visit) const;

 private:
  explicit Positions(roaring64_bitmap_s* bitmap);

  std::unique_ptr<roaring64_bitmap_s, void (*)(roaring64_bitmap_s*)> bitmap_;
};

}  // namespace icekeel::inline format
