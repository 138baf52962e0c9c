#pragma once

#include <algorithm>
#include <map>
#include <string>

#include "base/error.h"
#include "io/store.h"

namespace icekeel {

/// An in-memory store. It has no folders, and is not thread-safe once anything writes.
class MemoryStore : public io::Store {
 public:
  mutable std::map<std::string, std::string, std::less<>> files;

  std::string read(std::string_view location, std::int64_t /*max_bytes*/) const override {
    const auto found = files.find(location);
    if (found == files.end()) throw Error(ErrorKind::not_found, "no such file");
    return found->second;
  }
  std::unique_ptr<io::InputFile> open(std::string_view location) const override {
    return std::make_unique<Input>(read(location, 0));
  }
  std::optional<io::ObjectInfo> stat(std::string_view location) const override {
    const auto found = files.find(location);
    if (found == files.end()) return std::nullopt;
    return io::ObjectInfo{.size_bytes = std::ssize(found->second)};
  }
  std::vector<io::ObjectInfo> list(std::string_view /*folder*/) const override { return {}; }
  std::string fingerprint(std::string_view /*location*/) const override { return {}; }

  std::unique_ptr<io::OutputFile> create(std::string_view location) const override {
    if (!put_if_absent(location, "")) throw Error(ErrorKind::io, "File exists");
    return std::make_unique<Output>(files.find(location)->second);
  }
  bool put_if_absent(std::string_view location, std::string_view bytes) const override {
    return files.emplace(location, bytes).second;
  }
  void put(std::string_view location, std::string_view bytes) const override {
    files[std::string(location)] = bytes;
  }
  void remove(std::string_view location) const override { files.erase(std::string(location)); }
  io::MoveOutcome move(std::string_view from, std::string_view to) const override {
    if (!files.contains(from)) return io::MoveOutcome::missing;
    if (!put_if_absent(to, read(from, 0))) return io::MoveOutcome::taken;
    remove(from);
    return io::MoveOutcome::moved;
  }
  void sync(std::string_view /*folder*/) const override {}
  void remove_empty_folder(std::string_view /*folder*/) const override {}
  std::string resolve(std::string_view location) const override { return std::string(location); }

 private:
  /// A readable copy of one file's bytes.
  struct Input final : io::InputFile {
    explicit Input(std::string whole) : bytes(std::move(whole)) {}
    std::int64_t size() const override { return std::ssize(bytes); }
    std::int64_t read_at(std::int64_t offset, std::span<char> into) const override {
      return static_cast<std::int64_t>(bytes.copy(into.data(), into.size(), std::min(offset, size())));
    }
    std::string bytes;
  };

  /// Appends to one file in the map.
  struct Output final : io::OutputFile {
    explicit Output(std::string& file) : bytes(file) {}
    void append(std::string_view more) override { bytes += more; }
    void close() override {}
    std::string& bytes;
  };
};

}  // namespace icekeel
