// What a model or an MCP client may send.

#include <cstdint>

#include "advisor/answer_check.h"
#include "advisor/mcp.h"
#include "support/memory_store.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace icekeel;
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  advisor::Evidence evidence;
  evidence.add_output({{"command", "icekeel compact db.t"}, {"summary", input.substr(0, size / 2)}});
  evidence.unsupported_claims_in(input);

  const advisor::ToolBackend empty{.engine = engine::Engine({}),
                                   .tables = [] { return std::vector<table::TableSource>(); }};
  advisor::Toolbox toolbox(
      empty, advisor::ApprovalGate(std::make_shared<MemoryStore>(), "/state", "fuzz", [] { return 0; }),
      advisor::Mode::remediate,
      /*redacts=*/true);
  advisor::answer_mcp(toolbox, input, "0");
  return 0;
}
