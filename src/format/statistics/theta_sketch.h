#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

namespace icekeel::inline format {

/// An estimate of a number of distinct values, which merges with those of Apache DataSketches under its
/// default seed. It keeps the 4,096 least hashes, as Java's does, for a standard error of 1.6%. The result
/// does not depend on the order in which values and sketches are added.
class ThetaSketch {
 public:
  /// Reads a compact sketch of serial version 3. Throws for anything else.
  static ThetaSketch parse(std::string_view bytes);
  std::string serialize() const;

  /// `value` is in the spec's single-value form. As in Java, an empty value is not counted.
  void add(std::string_view value);
  void merge(const ThetaSketch& other);
  /// A sketch without values, which ignores what this one would ignore. It is only good for merging back.
  ThetaSketch emptied() const;
  std::int64_t estimate() const;

 private:
  static constexpr std::uint64_t max_theta = std::numeric_limits<std::int64_t>::max();

  /// The hashes that count, in order, and the limit that they are under.
  struct Compact {
    std::vector<std::uint64_t> hashes;
    std::uint64_t theta = max_theta;
  };

  Compact compact() const;
  void add_hash(std::uint64_t hash);
  bool insert(std::uint64_t hash);
  void rebuild();

  /// A hash table, in which zero marks a free slot.
  std::vector<std::uint64_t> slots_ = std::vector<std::uint64_t>(16);
  std::size_t count_ = 0;
  std::uint64_t theta_ = max_theta;
};

}  // namespace icekeel::inline format
