// The input is a worker's task or its result; or else a window of a policy, or an address to listen on.

#include "base/json/json.h"
#include "fuzz/fuzz.h"
#include "maintain/tasks.h"
#include "policy/windows.h"
#include "server/http_server.h"

namespace icekeel {

void fuzz(std::string_view input) {
  if (input.contains("icekeel-task-result")) {
    maintain::parse_task_result(input, "");
  } else if (input.starts_with('{')) {
    maintain::parse_task(input);
  } else if (const auto window = policy::parse_window(input)) {
    policy::open_for_ms({&*window, 1}, 0);
  } else {
    server::parse_listen_address(std::string(input));
  }
}

}  // namespace icekeel
