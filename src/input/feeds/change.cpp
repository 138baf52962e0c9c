#include "input/feeds/change.h"

#include <bit>
#include <utility>

#include "base/bytes.h"

namespace icekeel::input {
namespace {

constexpr std::uint64_t sign_bit = 1ULL << 63U;

}  // namespace

void append_sortable(std::string& bytes, std::int64_t number) {
  append(bytes, std::byteswap(static_cast<std::uint64_t>(number) ^ sign_bit));
}

std::int64_t read_sortable(std::string_view bytes) {
  return static_cast<std::int64_t>(std::byteswap(ByteReader(bytes).take<std::uint64_t>()) ^ sign_bit);
}

std::string make_position(LogKind log, std::initializer_list<std::int64_t> numbers) {
  std::string position(1, std::to_underlying(log));
  for (const std::int64_t number : numbers) append_sortable(position, number);
  return position;
}

std::string unknown_position() {
  return make_position(LogKind::none, {});
}

std::partial_ordering compare_positions(std::string_view a, std::string_view b) {
  const auto is_change = [](std::string_view position) {
    return !position.starts_with(std::to_underlying(LogKind::full_load));
  };
  if (!is_change(a) || !is_change(b)) return is_change(a) <=> is_change(b);
  return a.substr(0, 1) == b.substr(0, 1) ? a <=> b : std::partial_ordering::unordered;
}

}  // namespace icekeel::input
