#include "format/statistics/theta_sketch.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "base/bytes.h"
#include "base/units.h"

namespace icekeel::inline format {
namespace {

constexpr std::size_t nominal_entries = 4096;
constexpr std::uint64_t default_seed = 9001;
constexpr std::uint16_t default_seed_hash = 0x93cc;

constexpr std::uint8_t serial_version = 3;
constexpr std::uint8_t compact_family = 3;
constexpr std::uint8_t empty_flag = 4;
/// Read-only, compact and ordered.
constexpr std::uint8_t usual_flags = 2 | 8 | 16;

/// The first eight bytes of a stored sketch.
struct Preamble {
  std::uint8_t longs = 0;
  std::uint8_t version = serial_version;
  std::uint8_t family = compact_family;
  std::array<std::uint8_t, 2> unused{};
  std::uint8_t flags = usual_flags;
  std::uint16_t seed_hash = default_seed_hash;
};

/// Up to eight bytes as a little-endian number.
std::uint64_t load_short(std::string_view bytes) {
  if (bytes.size() >= 8) return load<std::uint64_t>(bytes);
  if (bytes.size() >= 4) {
    const std::size_t rest = bytes.size() - 4;
    return load<std::uint32_t>(bytes) |
           (std::uint64_t{load<std::uint32_t>(bytes.substr(rest))} << (8 * rest));
  }
  std::uint64_t word = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i)
    word |= std::uint64_t{static_cast<unsigned char>(bytes[i])} << (8 * i);
  return word;
}

std::uint64_t avalanche(std::uint64_t word) {
  word = (word ^ (word >> 33)) * 0xff51afd7ed558ccd;
  word = (word ^ (word >> 33)) * 0xc4ceb9fe1a85ec53;
  return word ^ (word >> 33);
}

/// The first half of the 128-bit Murmur3, x64 variant.
std::uint64_t murmur3_64(std::string_view bytes) {
  constexpr std::uint64_t c1 = 0x87c37b91114253d5;
  constexpr std::uint64_t c2 = 0x4cf5ad432745937f;
  const auto first_word = [](std::uint64_t word) { return std::rotl(word * c1, 31) * c2; };
  const auto second_word = [](std::uint64_t word) { return std::rotl(word * c2, 33) * c1; };
  const std::size_t length = bytes.size();
  std::uint64_t a = default_seed;
  std::uint64_t b = default_seed;
  for (; bytes.size() >= 16; bytes.remove_prefix(16)) {
    a = ((std::rotl(a ^ first_word(load_short(bytes)), 27) + b) * 5) + 0x52dce729;
    b = ((std::rotl(b ^ second_word(load_short(bytes.substr(8))), 31) + a) * 5) + 0x38495ab5;
  }
  if (bytes.size() > 8) b ^= second_word(load_short(bytes.substr(8)));
  a ^= first_word(load_short(bytes)) ^ length;
  b ^= length;
  a += b;
  b += a;
  return avalanche(a) + avalanche(b);
}

}  // namespace

ThetaSketch ThetaSketch::parse(std::string_view bytes) {
  ByteReader reader(bytes);
  const auto preamble = reader.take<Preamble>();
  const int longs = preamble.longs & 0x3f;
  if (preamble.version != serial_version || preamble.family != compact_family || longs < 1 || longs > 3)
    throw Error(ErrorKind::unsupported, "it is not a compact theta sketch of serial version 3");
  ThetaSketch sketch;
  if ((preamble.flags & empty_flag) != 0) return sketch;
  if (preamble.seed_hash != default_seed_hash) fail_invalid("the sketch was not made with the default seed");
  // The count shares its eight bytes with a sampling probability, which theta already accounts for.
  const std::uint32_t count = longs == 1 ? 1 : static_cast<std::uint32_t>(reader.take<std::uint64_t>());
  if (longs == 3) sketch.theta_ = reader.take<std::uint64_t>();
  const std::uint64_t theta = sketch.theta_;
  if (theta == 0 || theta > max_theta) fail_invalid("the sketch's theta is out of range");
  for (std::uint32_t i = 0; i < count; ++i) {
    const auto hash = reader.take<std::uint64_t>();
    if (hash == 0 || hash >= theta) fail_invalid("the sketch has a hash that is not under its theta");
    sketch.add_hash(hash);
  }
  return sketch;
}

std::string ThetaSketch::serialize() const {
  const auto [hashes, theta] = compact();
  std::string bytes;
  if (hashes.empty() && theta == max_theta) {
    append(bytes, Preamble{.longs = 1, .flags = usual_flags | empty_flag, .seed_hash = 0});
    return bytes;
  }
  append(bytes, Preamble{.longs = static_cast<std::uint8_t>(theta == max_theta ? 2 : 3)});
  append(bytes, static_cast<std::uint32_t>(hashes.size()));
  append(bytes, 1.0F);
  if (theta != max_theta) append(bytes, theta);
  for (const std::uint64_t hash : hashes) append(bytes, hash);
  return bytes;
}

void ThetaSketch::add(std::string_view value) {
  if (!value.empty()) add_hash(murmur3_64(value) >> 1);
}

void ThetaSketch::merge(const ThetaSketch& other) {
  theta_ = std::min(theta_, other.theta_);
  for (const std::uint64_t hash : other.slots_) add_hash(hash);
}

ThetaSketch ThetaSketch::emptied() const {
  ThetaSketch sketch;
  sketch.slots_.resize(theta_ == max_theta ? slots_.size() : sketch.slots_.size());
  sketch.theta_ = theta_;
  return sketch;
}

std::int64_t ThetaSketch::estimate() const {
  const auto [hashes, theta] = compact();
  return to_whole(static_cast<double>(hashes.size()) /
                  (static_cast<double>(theta) / static_cast<double>(max_theta)));
}

ThetaSketch::Compact ThetaSketch::compact() const {
  Compact kept{.theta = theta_};
  std::ranges::copy_if(slots_, std::back_inserter(kept.hashes),
                       [&](std::uint64_t hash) { return hash != 0 && hash < theta_; });
  std::ranges::sort(kept.hashes);
  if (kept.hashes.size() > nominal_entries) {
    kept.theta = kept.hashes[nominal_entries];
    kept.hashes.resize(nominal_entries);
  }
  return kept;
}

void ThetaSketch::add_hash(std::uint64_t hash) {
  if (hash != 0 && hash < theta_ && insert(hash) && ++count_ > slots_.size() / 2) rebuild();
}

bool ThetaSketch::insert(std::uint64_t hash) {
  for (std::size_t slot = hash;; ++slot) {
    std::uint64_t& held = slots_[slot & (slots_.size() - 1)];
    if (held == hash) return false;
    if (held != 0) continue;
    held = hash;
    return true;
  }
}

void ThetaSketch::rebuild() {
  const Compact kept = compact();
  slots_.assign(std::min(slots_.size() * 2, 4 * nominal_entries), 0);
  theta_ = kept.theta;
  count_ = kept.hashes.size();
  for (const std::uint64_t hash : kept.hashes) insert(hash);
}

}  // namespace icekeel::inline format
