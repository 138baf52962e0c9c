#pragma once

#include <cstddef>
#include <string>

namespace icekeel::pages {

/// Decoders read whole words, so this many bytes after the end of their input must be readable.
constexpr std::size_t padding_bytes = 64;

/// Appends `count` bytes that are not initialised, and returns the first.
inline char* extend(std::string& bytes, std::size_t count) {
  const std::size_t size = bytes.size();
  bytes.resize_and_overwrite(size + count, [](char*, std::size_t whole) { return whole; });
  return bytes.data() + size;
}

}  // namespace icekeel::pages
