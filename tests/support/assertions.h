#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <random>
#include <string>
#include <string_view>

#include "base/error.h"

namespace icekeel {

/// Whether `body` throws an Error whose message or next step holds `text`.
template <typename Body>
testing::AssertionResult fails_with(std::string_view text, Body body) {
  try {
    body();
  } catch (const Error& error) {
    const std::string message = std::string(error.what()) + " " + error.next_step();
    return message.contains(text) ? testing::AssertionSuccess()
                                  : testing::AssertionFailure() << "it said: " << message;
  }
  return testing::AssertionFailure() << "it did not fail";
}

/// A folder that is removed at the end of the test.
class ScratchFolder {
 public:
  ScratchFolder() { std::filesystem::create_directories(path_); }
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_ =
      std::filesystem::temp_directory_path() / fmt::format("icekeel-test-{:x}", std::random_device()());
};

}  // namespace icekeel
