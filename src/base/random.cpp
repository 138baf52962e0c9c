#include "base/random.h"

#include <boost/uuid/basic_random_generator.hpp>
#include <boost/uuid/uuid_io.hpp>
#include <random>

#include "base/bytes.h"

namespace icekeel::inline base {

namespace {

std::random_device& entropy() {
  thread_local std::random_device device("/dev/urandom");
  return device;
}

}  // namespace

std::uint64_t random_bits() {
  return std::uniform_int_distribution<std::uint64_t>()(entropy());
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
  return boost::uuids::to_string(boost::uuids::basic_random_generator<std::random_device>(entropy())());
}

}  // namespace icekeel::inline base
