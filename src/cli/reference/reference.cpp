#include "cli/reference/reference.h"

#include "base/json/json.h"

namespace icekeel::cli {

Json to_json(const CommandReference& command) {
  Json flags = Json::array();
  for (const FlagReference& flag : command.flags) {
    flags.push_back({{"name", flag.names.back()},
                     {"value", flag.value_name},
                     {"help", flag.help},
                     {"required", flag.is_required},
                     {"repeatable", flag.is_repeatable}});
  }
  return {{"name", command.name}, {"summary", command.summary}, {"flags", std::move(flags)}};
}

}  // namespace icekeel::cli
