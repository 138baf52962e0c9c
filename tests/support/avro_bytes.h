#pragma once

// Avro's encoding, spelled out by hand, so that a test can also spell it wrongly.

#include <cstdint>
#include <string>
#include <string_view>

namespace icekeel {

inline std::string avro_long(std::int64_t number) {
  auto bits = (static_cast<std::uint64_t>(number) << 1) ^ static_cast<std::uint64_t>(number >> 63);
  std::string bytes;
  for (; bits >= 0x80; bits >>= 7) bytes += static_cast<char>(bits | 0x80);
  return bytes + static_cast<char>(bits);
}

inline std::string avro_text(std::string_view text) {
  return avro_long(std::ssize(text)) + std::string(text);
}

constexpr std::string_view avro_sync = "0123456789abcdef";

inline std::string avro_header(std::string_view schema, std::string_view codec = "null") {
  return "Obj\x01" + avro_long(2) + avro_text("avro.schema") + avro_text(schema) + avro_text("avro.codec") +
         avro_text(codec) + avro_long(0) + std::string(avro_sync);
}

inline std::string avro_block(std::int64_t records, std::string_view bytes) {
  return avro_long(records) + avro_text(bytes) + std::string(avro_sync);
}

}  // namespace icekeel
