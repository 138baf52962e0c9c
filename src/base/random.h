#pragma once

#include <cstdint>
#include <string>

namespace icekeel::inline base {

/// Returns random bits from the operating system, so that two processes never collide by accident.
std::uint64_t random_bits();

/// A version 4 UUID, such as "f79c3e09-677c-4bbd-a479-3f349cb785e7".
std::string random_uuid();
/// The version 4 UUID that these bits stand for, as 16 bytes. Seeded sample tables depend on this layout,
/// which no library promises to keep.
std::string uuid_from_bits(std::uint64_t high, std::uint64_t low);

}  // namespace icekeel::inline base
