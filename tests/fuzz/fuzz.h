#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/error.h"

namespace icekeel {

/// Each target defines this. It may throw an Error; any other exception, crash, leak or hang is a bug.
void fuzz(std::string_view input);

/// Runs one of several independent readers, so that its refusal does not keep the input from the rest.
template <typename Body>
void try_reading(Body body) {
  try {
    body();
  } catch (const Error&) {
    return;
  }
}

}  // namespace icekeel

// NOLINTNEXTLINE(misc-definitions-in-headers): each target is one file.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  icekeel::try_reading([&] { icekeel::fuzz({reinterpret_cast<const char*>(data), size}); });
  return 0;
}
