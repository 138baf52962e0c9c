// The least that any reader of these Avro files must do: read them and inflate their blocks.
// It shares no code with icekeel, so that a slowness there cannot hide here.
//
//   inflate_floor THREADS < paths

#include <fcntl.h>
#include <libdeflate.h>
#include <unistd.h>

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <span>
#include <string>
#include <thread>
#include <vector>

namespace {

constexpr std::size_t buffer_bytes = 16 << 20;
constexpr std::size_t sync_bytes = 16;

std::int64_t read_long(const char*& next) {
  std::uint64_t bits = 0;
  for (int shift = 0;; shift += 7) {
    const auto byte = static_cast<std::uint8_t>(*next++);
    bits |= std::uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return static_cast<std::int64_t>((bits >> 1) ^ -(bits & 1));
  }
}

const char* skip_header(const char* next) {
  next += 4;
  for (std::int64_t count = read_long(next); count != 0; count = read_long(next)) {
    if (count < 0) read_long(next);
    for (std::int64_t i = 0; i < 2 * std::abs(count); ++i) {
      const std::int64_t length = read_long(next);
      next += length;
    }
  }
  return next + sync_bytes;
}

[[noreturn]] void give_up(const std::string& path) {
  std::cerr << "inflate_floor: " << path << " is not a deflated Avro file of under 16 MiB\n";
  std::_Exit(1);
}

/// Returns the inflated size.
std::size_t inflate_file(const std::string& path, libdeflate_decompressor* inflater, std::span<char> in,
                         std::span<char> out) {
  const int file = open(path.c_str(), O_RDONLY);
  const ssize_t length = file < 0 ? -1 : read(file, in.data(), in.size());
  if (length <= 0 || length == std::ssize(in)) give_up(path);
  close(file);

  std::size_t total = 0;
  for (const char* next = skip_header(in.data()); next < in.data() + length; next += sync_bytes) {
    read_long(next);
    const std::int64_t stored = read_long(next);
    std::size_t inflated = 0;
    if (libdeflate_deflate_decompress(inflater, next, stored, out.data(), out.size(), &inflated) !=
        LIBDEFLATE_SUCCESS)
      give_up(path);
    total += inflated;
    next += stored;
  }
  return total;
}

}  // namespace

int main(int count, char** arguments) {  // NOLINT(bugprone-exception-escape): a benchmark may just abort.
  std::vector<std::string> paths;
  for (std::string path; std::getline(std::cin, path);) paths.push_back(path);
  std::atomic<std::size_t> next = 0;
  std::atomic<std::size_t> total = 0;
  std::vector<std::jthread> threads(count > 1 ? std::stoul(arguments[1]) : 1);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      libdeflate_decompressor* inflater = libdeflate_alloc_decompressor();
      // Left unset: clearing them would add to the floor.
      std::string in;
      std::string out;
      for (std::string* buffer : {&in, &out})
        buffer->resize_and_overwrite(buffer_bytes, [](char*, std::size_t size) { return size; });
      for (std::size_t i = next++; i < paths.size(); i = next++)
        total += inflate_file(paths[i], inflater, in, out);
      libdeflate_free_decompressor(inflater);
    });
  }
  threads.clear();
  std::cout << total << '\n';
}
