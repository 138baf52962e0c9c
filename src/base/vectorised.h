#pragma once

// The program runs on any processor of its architecture, so wider vector instructions are chosen at run time.

namespace icekeel::inline base {

#ifdef __x86_64__

inline bool has_avx2() {
  static const bool is_supported = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
  return is_supported;
}

template <typename Body>
[[gnu::target("avx2,bmi2"), gnu::flatten]] auto with_avx2(const Body& body) {
  // Otherwise a store of bytes might change what `body` captures, which keeps a loop from being vectorised.
  const Body unaliased = body;
  return unaliased();
}

/// Calls `body`, which is compiled twice: for processors with AVX2, and for the others.
template <typename Body>
auto vectorised(const Body& body) {
  return has_avx2() ? with_avx2(body) : body();
}

#else

template <typename Body>
auto vectorised(const Body& body) {
  return body();
}

#endif

}  // namespace icekeel::inline base
