// Amazon Bedrock's Converse.

#include "advisor/models/providers.h"
#include "io/aws/service.h"

namespace icekeel::advisor {
namespace {

Json text_blocks(const std::string& text) {
  return Json::array({{{"text", text}}});
}

Json bedrock_request(const Opening& opening) {
  Json tools = Json::array();
  for (const ToolSpec& tool : opening.tools) {
    tools.push_back({{"toolSpec",
                      {{"name", tool.name},
                       {"description", tool.description},
                       {"inputSchema", {{"json", tool.parameters}}}}}});
  }
  return {{"system", text_blocks(opening.instructions)},
          {"inferenceConfig", {{"maxTokens", opening.max_reply_tokens}}},
          {"toolConfig", {{"tools", std::move(tools)}}},
          {"messages", Json::array({{{"role", "user"}, {"content", text_blocks(opening.question)}}})}};
}

ModelReply read_bedrock_reply(const Json& json) {
  // The model's reasoning blocks are signed, and must be sent back unchanged.
  ModelReply reply{.tokens = tokens_in(json, {"inputTokens", "outputTokens"}),
                   .message = json.at("output").at("message")};
  for (const Json& block : reply.message.at("content")) {
    reply.text += block.value("text", "");
    if (!block.contains("toolUse")) continue;
    const Json& use = block["toolUse"];
    reply.calls.push_back({use.at("toolUseId"), use.at("name"), use.value("input", Json())});
  }
  const std::string reason = json.at("stopReason");
  if (reason != "end_turn" && reason != "tool_use") reply.cut_short_by = reason;
  return reply;
}

/// Only some models take a status, so an error is known by its text.
std::vector<Json> bedrock_answers(std::span<const ToolCall> calls, std::span<const ToolResult> results) {
  Json blocks = Json::array();
  for (std::size_t i = 0; i < calls.size(); ++i)
    blocks.push_back(
        {{"toolResult", {{"toolUseId", calls[i].id}, {"content", text_blocks(to_text(results[i].output))}}}});
  return {Json{{"role", "user"}, {"content", std::move(blocks)}}};
}

}  // namespace

Model bedrock_model(const ModelChoice& choice, const std::string& id) {
  const io::AwsService service =
      io::find_aws_service("bedrock_runtime", choice.properties, choice.environment, choice.events);
  if (service.region.empty())
    throw Error(ErrorKind::usage, "Bedrock needs a region", "Pass --region, or set AWS_REGION.");
  const auto authorize =
      [service, token = secret_variable(choice, "AWS_BEARER_TOKEN_BEDROCK")](io::HttpRequest& request) {
        if (token.empty()) {
          request.signing = {service.region, "bedrock", service.credentials(std::nullopt)};
        } else {
          request.headers["authorization"] = "Bearer " + token;
        }
      };
  const std::string own = service.url("bedrock-runtime", service.region);
  const ModelServer server{
      fmt::format("{}/model/{}/converse", base_url_of(choice, "", own), io::url_escape(id)), service.http,
      authorize, "Allow the IAM action bedrock:InvokeModel, on a model that the account may use."};
  return {.url = server.url,
          .first_request = bedrock_request,
          .send = [server](const Json& request) { return exchange(server, request, read_bedrock_reply); },
          .answer = bedrock_answers};
}

}  // namespace icekeel::advisor
