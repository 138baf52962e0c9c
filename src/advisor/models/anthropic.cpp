// Anthropic's Messages API.

#include "advisor/models/providers.h"

namespace icekeel::advisor {
namespace {

Json anthropic_request(const std::string& model, const Opening& opening) {
  Json tools = Json::array();
  for (const ToolSpec& tool : opening.tools)
    tools.push_back(
        {{"name", tool.name}, {"description", tool.description}, {"input_schema", tool.parameters}});
  return {{"model", model},
          {"max_tokens", opening.max_reply_tokens},
          {"system", opening.instructions},
          {"tools", std::move(tools)},
          {"messages", Json::array({{{"role", "user"}, {"content", opening.question}}})}};
}

ModelReply read_anthropic_reply(const Json& json) {
  ModelReply reply{.tokens = tokens_in(json, {"input_tokens", "output_tokens"}),
                   .message = {{"role", "assistant"}, {"content", json.at("content")}}};
  for (const Json& block : json.at("content")) {
    if (block.at("type") == "text") reply.text += block.at("text").get<std::string>();
    if (block.at("type") == "tool_use")
      reply.calls.push_back({block.at("id"), block.at("name"), block.value("input", Json())});
  }
  const std::string reason = json.at("stop_reason");
  if (reason != "end_turn" && reason != "tool_use") reply.cut_short_by = reason;
  return reply;
}

std::vector<Json> anthropic_answers(std::span<const ToolCall> calls, std::span<const ToolResult> results) {
  Json blocks = Json::array();
  for (std::size_t i = 0; i < calls.size(); ++i) {
    blocks.push_back({{"type", "tool_result"},
                      {"tool_use_id", calls[i].id},
                      {"content", to_text(results[i].output)},
                      {"is_error", results[i].is_error}});
  }
  return {Json{{"role", "user"}, {"content", std::move(blocks)}}};
}

}  // namespace

Model anthropic_model(const ModelChoice& choice, const std::string& name) {
  const auto authorize = [key = secret_variable(choice, "ANTHROPIC_API_KEY")](io::HttpRequest& request) {
    if (key.empty()) throw Error(ErrorKind::usage, "Anthropic's API needs a key", "Set ANTHROPIC_API_KEY.");
    request.headers.insert({{"x-api-key", key}, {"anthropic-version", "2023-06-01"}});
  };
  const ModelServer server{
      base_url_of(choice, "ANTHROPIC_BASE_URL", "https://api.anthropic.com") + "/v1/messages",
      io::http_settings(choice.environment, choice.events), authorize, "Check ANTHROPIC_API_KEY."};
  return {.url = server.url,
          .first_request = std::bind_front(anthropic_request, name),
          .send = [server](const Json& request) { return exchange(server, request, read_anthropic_reply); },
          .answer = anthropic_answers};
}

}  // namespace icekeel::advisor
