#include "base/random.h"

#include <random>

#include "base/bytes.h"
#include "base/text.h"

namespace icekeel {

std::uint64_t random_bits() {
  thread_local std::random_device device("/dev/urandom");
  return std::uniform_int_distribution<std::uint64_t>()(device);
}

std::string uuid_from_bits(std::uint64_t high, std::uint64_t low) {
  std::string bytes;
  append(bytes, high);
  append(bytes, low);
  bytes[6] = static_cast<char>((bytes[6] & 0x0f) | 0x40);
  bytes[8] = static_cast<char>((bytes[8] & 0x3f) | 0x80);
  return bytes;
}

std::string random_uuid() {
  return format_uuid(uuid_from_bits(random_bits(), random_bits()));
}

}  // namespace icekeel
