// OpenAI's Chat Completions, which most local servers speak too.

#include "advisor/models/providers.h"
#include "base/json/access.h"

namespace icekeel::advisor {
namespace {

constexpr std::string_view openai_url = "https://api.openai.com/v1";

Json openai_request(const std::string& model, const char* limit_key, const Opening& opening) {
  Json tools = Json::array();
  for (const ToolSpec& tool : opening.tools) {
    tools.push_back(
        {{"type", "function"},
         {"function",
          {{"name", tool.name}, {"description", tool.description}, {"parameters", tool.parameters}}}});
  }
  return {{"model", model},
          {limit_key, opening.max_reply_tokens},
          {"tools", std::move(tools)},
          {"messages", Json::array({{{"role", "system"}, {"content", opening.instructions}},
                                    {{"role", "user"}, {"content", opening.question}}})}};
}

ModelReply read_openai_reply(const Json& json) {
  const Json& choice = json.at("choices").at(0);
  const Json& message = choice.at("message");
  const Json content = message.value("content", Json());
  ModelReply reply{.text = content.is_string() ? content.get<std::string>() : "",
                   .tokens = tokens_in(json, {"prompt_tokens", "completion_tokens"})};
  reply.message = {{"role", "assistant"}, {"content", reply.text}};
  for (const Json& call : message.value("tool_calls", Json())) {
    const Json& function = call.at("function");
    // Some local servers give no id, or the arguments as an object.
    const Json given = function.value("arguments", Json(""));
    const Json arguments = !given.is_string()                 ? given
                           : given.get<std::string>().empty() ? Json::object()
                                                              : parse_bounded_json(given.get<std::string>());
    const ToolCall& read = reply.calls.emplace_back(
        call.value("id", fmt::format("call_{}", reply.calls.size())), function.at("name"), arguments);
    // A server may refuse its own broken JSON when it comes back.
    reply.message["tool_calls"].push_back(
        {{"id", read.id},
         {"type", "function"},
         {"function",
          {{"name", read.name}, {"arguments", arguments.is_object() ? to_text(arguments) : "{}"}}}});
  }
  const Json reason = choice.value("finish_reason", Json());
  if (reason == "length" || reason == "content_filter") reply.cut_short_by = reason;
  return reply;
}

std::vector<Json> openai_answers(std::span<const ToolCall> calls, std::span<const ToolResult> results) {
  std::vector<Json> messages;
  for (std::size_t i = 0; i < calls.size(); ++i)
    messages.push_back(
        {{"role", "tool"}, {"tool_call_id", calls[i].id}, {"content", to_text(results[i].output)}});
  return messages;
}

}  // namespace

Model openai_model(const ModelChoice& choice, const std::string& name) {
  const auto authorize = [key = secret_variable(choice, "OPENAI_API_KEY")](io::HttpRequest& request) {
    if (!key.empty()) request.headers["authorization"] = "Bearer " + key;
  };
  const std::string base = base_url_of(choice, "OPENAI_BASE_URL", openai_url);
  const ModelServer server{base + "/chat/completions", io::http_settings(choice.environment, choice.events),
                           authorize, "Check OPENAI_API_KEY."};
  // OpenAI's newer models reject the old name of the limit, and other servers ignore the new one.
  const char* limit_key = base == openai_url ? "max_completion_tokens" : "max_tokens";
  return {.url = server.url,
          .first_request = std::bind_front(openai_request, name, limit_key),
          .send = [server](const Json& request) { return exchange(server, request, read_openai_reply); },
          .answer = openai_answers};
}

}  // namespace icekeel::advisor
