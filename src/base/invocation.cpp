#include "base/invocation.h"

#include "base/text.h"

namespace icekeel::inline base {

std::string command_line(const Invocation& invocation, std::vector<std::string> words) {
  words.append_range(invocation.catalog);
  words.append_range(invocation.access);
  for (std::string& word : words) word = shell_quote(word);
  return "icekeel " + join(words, " ");
}

}  // namespace icekeel::inline base
