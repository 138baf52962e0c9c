#include "input/names.h"

#include <algorithm>

#include "base/text.h"

namespace icekeel::input {

std::string loose_name(std::string_view name) {
  std::string loose = lowercase(trim(name));
  std::ranges::replace_if(loose, [](char c) { return c == ' ' || c == '-'; }, '_');
  return loose;
}

}  // namespace icekeel::input
