#include "advisor/mcp.h"

#include <algorithm>
#include <array>

#include "base/json/access.h"
#include "base/text.h"

namespace icekeel::advisor {
namespace {

/// Newest first. Only the first is stateless.
constexpr std::array<std::string_view, 5> revisions = {"2026-07-28", "2025-11-25", "2025-06-18", "2025-03-26",
                                                       "2024-11-05"};
constexpr const char* mcp_instructions =
    "Diagnoses Apache Iceberg tables and proposes repairs. A plan runs only after a person has approved it "
    "with `icekeel approve`: never run that command for them.";

constexpr int parse_error = -32700;
constexpr int invalid_request = -32600;
constexpr int method_not_found = -32601;
constexpr int invalid_params = -32602;
constexpr int unsupported_revision = -32022;

Json rpc_error(int code, std::string_view message) {
  return {{"error", {{"code", code}, {"message", message}}}};
}

Json listed_tools(Mode mode) {
  Json tools = Json::array();
  for (const ToolSpec& tool : tools_of(mode)) {
    tools.push_back({{"name", tool.name},
                     {"description", tool.description},
                     {"inputSchema", tool.parameters},
                     {"annotations",
                      {{"readOnlyHint", tool.mode == Mode::summarize},
                       {"destructiveHint", tool.mode == Mode::remediate},
                       {"openWorldHint", false}}}});
  }
  return tools;
}

Json call_tool(Toolbox& toolbox, const Json& parameters) {
  const Json name = parameters.value("name", Json());
  if (!name.is_string() ||
      !std::ranges::contains(tools_of(toolbox.mode()), name.get<std::string>(), &ToolSpec::name))
    return rpc_error(invalid_params, "there is no such tool");
  const Json arguments = parameters.value("arguments", Json());
  const ToolResult result = toolbox.call(name, arguments.is_null() ? Json::object() : arguments);
  return {{"result",
           {{"content", Json::array({{{"type", "text"}, {"text", to_text(result.output)}}})},
            {"structuredContent", result.output},
            {"isError", result.is_error}}}};
}

/// An object with "result" or "error".
Json outcome_of(Toolbox& toolbox, const std::string& method, const Json& parameters, const Json& server) {
  const Json capabilities = {{"tools", Json::object()}};
  if (method == "initialize") {
    const Json wanted = parameters.value("protocolVersion", Json());
    const bool is_known = wanted.is_string() &&
                          std::ranges::contains(std::span(revisions).subspan(1), wanted.get<std::string>());
    return {{"result",
             {{"protocolVersion", is_known ? wanted : Json(revisions[1])},
              {"capabilities", capabilities},
              {"serverInfo", server},
              {"instructions", mcp_instructions}}}};
  }
  const Json meta = parameters.value("_meta", Json());
  const Json revision =
      meta.is_object() ? meta.value("io.modelcontextprotocol/protocolVersion", Json()) : Json();
  if (!revision.is_null() &&
      !(revision.is_string() && std::ranges::contains(revisions, revision.get<std::string>()))) {
    Json refusal = rpc_error(unsupported_revision, "Unsupported protocol version");
    refusal["error"]["data"] = {{"supported", revisions}, {"requested", revision}};
    return refusal;
  }
  const bool is_stateless = revision == revisions[0] || method == "server/discover";
  Json outcome;
  if (method == "server/discover") {
    outcome["result"] = {
        {"supportedVersions", revisions}, {"capabilities", capabilities}, {"instructions", mcp_instructions}};
  } else if (method == "tools/list") {
    outcome["result"] = {{"tools", listed_tools(toolbox.mode())}};
  } else if (method == "tools/call") {
    outcome = call_tool(toolbox, parameters);
  } else {
    return method == "ping" && !is_stateless ? Json{{"result", Json::object()}}
                                             : rpc_error(method_not_found, "there is no such method");
  }
  if (!is_stateless || !outcome.contains("result")) return outcome;
  outcome["result"].update(
      {{"resultType", "complete"}, {"_meta", {{"io.modelcontextprotocol/serverInfo", server}}}});
  if (method != "tools/call") outcome["result"].update({{"ttlMs", hour_ms}, {"cacheScope", "public"}});
  return outcome;
}

Json addressed(const Json& id, const Json& outcome) {
  Json reply = {{"jsonrpc", "2.0"}, {"id", id}};
  reply.update(outcome);
  return reply;
}

Json answer_message(Toolbox& toolbox, const Json& message, const Json& server) {
  if (!message.is_object()) return addressed(nullptr, rpc_error(invalid_request, "a message is an object"));
  const Json id = message.value("id", Json());
  const Json method = message.value("method", Json());
  const bool is_reply = message.contains("result") || message.contains("error");
  // Requests are answered one at a time, so one that is cancelled has always been answered already.
  if (is_reply || (method.is_string() && !message.contains("id"))) return nullptr;
  const bool has_id = id.is_string() || id.is_number();
  if (!has_id || !method.is_string())
    return addressed(has_id ? id : Json(), rpc_error(invalid_request, "a request needs an id and a method"));
  const Json parameters = message.value("params", Json());
  if (!parameters.is_null() && !parameters.is_object())
    return addressed(id, rpc_error(invalid_params, "params must be an object"));
  return addressed(id,
                   outcome_of(toolbox, method, parameters.is_null() ? Json::object() : parameters, server));
}

}  // namespace

Json answer_mcp(Toolbox& toolbox, std::string_view line, std::string_view program_version) {
  const Json server = {{"name", "icekeel"}, {"version", program_version}};
  const Json message = line.size() <= max_mcp_message_bytes ? parse_bounded_json(line) : Json();
  if (message.is_null() && trim(line) != "null")
    return addressed(nullptr, rpc_error(parse_error, "it is not JSON of at most 1 MiB and 32 levels"));
  if (!message.is_array() || message.empty()) return answer_message(toolbox, message, server);
  // One revision allowed batches.
  Json replies;
  for (const Json& each : message) {
    if (Json reply = answer_message(toolbox, each, server); !reply.is_null())
      replies.push_back(std::move(reply));
  }
  return replies;
}

}  // namespace icekeel::advisor
