// The input is a worker's task or its result; or else a window of a policy, or an address to listen on.

#include "fuzz/fuzz.h"
#include "policy/windows.h"
#include "maintain/tasks.h"
#include "server/http_server.h"

namespace icekeel {

void fuzz(std::string_view input) {
  if (input.contains("icekeel-task-result")) {
    parse_task_result(input, "");
  } else if (input.starts_with('{')) {
    parse_task(input);
  } else if (const auto window = parse_window(input)) {
    open_for_ms({&*window, 1}, 0);
  } else {
    parse_listen_address(std::string(input));
  }
}

}  // namespace icekeel
