#include "lab/spec.h"

// #embed is standard from C++26; until then both compilers offer it as an extension.
#ifdef __clang__
#pragma clang diagnostic ignored "-Wc23-extensions"
#endif

namespace icekeel::lab {

std::string_view demo_spec() {
  // NOLINTNEXTLINE(modernize-avoid-c-arrays): only the compiler knows its length.
  static constexpr unsigned char bytes[] = {
#embed "demo.json"
  };
  return {reinterpret_cast<const char*>(bytes), sizeof bytes};
}

}  // namespace icekeel::lab
