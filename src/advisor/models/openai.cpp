// OpenAI's Chat Completions, which most local servers speak too.

#include <atomic>
#include <memory>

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

/// Reads a call, and repairs in place what a server could refuse when the call comes back.
ToolCall read_openai_call(Json& call, std::size_t number) {
  // Some local servers give no id, or the arguments as an object.
  if (text_or_empty(call, "id").empty()) call["id"] = fmt::format("call_{}", number);
  call["type"] = "function";
  Json& function = call.at("function");
  const Json given = function.value("arguments", Json(""));
  const Json arguments = !given.is_string()                 ? given
                         : given.get<std::string>().empty() ? Json::object()
                                                            : parse_bounded_json(given.get<std::string>());
  // A server may refuse its own broken JSON.
  function["arguments"] = arguments.is_object() ? to_text(arguments) : "{}";
  return {call.at("id"), function.at("name"), arguments};
}

ModelReply read_openai_reply(const Json& json) {
  const Json& choice = json.at("choices").at(0);
  const Json& message = choice.at("message");
  ModelReply reply{.text = text_or_empty(message, "content"),
                   .tokens = tokens_in(json, {"prompt_tokens", "completion_tokens"})};
  for (const Json& part : list_or_empty(message, "content")) reply.text += text_or_empty(part, "text");
  // Servers want their own members back: Gemini a signature in each call, and DeepSeek its reasoning. A null
  // or an empty list says nothing, and some servers refuse one.
  reply.message = {{"role", "assistant"}, {"content", ""}};
  for (auto member = message.begin(); member != message.end(); ++member) {
    if (!member->is_null() && *member != Json::array()) reply.message[member.key()] = *member;
  }
  if (reply.message.contains("tool_calls")) {
    for (Json& call : reply.message["tool_calls"])
      reply.calls.push_back(read_openai_call(call, reply.calls.size()));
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

/// OpenAI's reasoning models, on Azure or behind a gateway too, refuse `max_tokens` and name its successor.
/// `wants_new_name` remembers that for the later turns.
ModelReply send_openai(const ModelServer& server, std::atomic<bool>& wants_new_name, Json request) {
  if (!wants_new_name) {
    try {
      return exchange(server, request, read_openai_reply);
    } catch (const Error& error) {
      if (!request.contains("max_tokens") ||
          !std::string_view(error.what()).contains("max_completion_tokens"))
        throw;
      wants_new_name = true;
    }
  }
  const Json limit = request.at("max_tokens");
  request.erase("max_tokens");
  request["max_completion_tokens"] = limit;
  return exchange(server, request, read_openai_reply);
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
          .send = [server, wants_new_name = std::make_shared<std::atomic<bool>>(false)](
                      const Json& request) { return send_openai(server, *wants_new_name, request); },
          .answer = openai_answers};
}

}  // namespace icekeel::advisor
