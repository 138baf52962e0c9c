#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "advisor/tools.h"
#include "base/events.h"

namespace icekeel::advisor {

/// A model's request to call a tool.
struct ToolCall {
  std::string id;
  std::string name;
  /// Null if the arguments were not valid JSON.
  Json arguments;
};

/// One reply from a model, in a form that is the same for every provider.
struct ModelReply {
  std::string text;
  std::vector<ToolCall> calls;
  /// Input and output tokens. Zero if the server does not say.
  std::int64_t tokens = 0;
  /// The provider's stop reason, unless that is a finished answer or a tool call.
  std::string cut_short_by;
  /// The reply as it must be sent back in the next request.
  Json message;
};

/// The contents of a conversation's first request.
struct Opening {
  std::string instructions;
  std::string question;
  std::span<const ToolSpec> tools;
  std::int64_t max_reply_tokens = 0;
};

/// One provider's protocol. A request is an object whose "messages" grow with each turn.
struct Model {
  /// As the user named it.
  std::string name;
  std::string url;
  std::function<Json(const Opening&)> first_request;
  /// It blocks. Throws if the provider refuses, or its reply is not of its form.
  std::function<ModelReply(const Json& request)> send;
  /// The messages that answer those calls.
  std::function<std::vector<Json>(std::span<const ToolCall>, std::span<const ToolResult>)> answer;
};

/// The user's choice of model, and the settings needed to reach it.
struct ModelChoice {
  /// "bedrock:ID", "anthropic:NAME" or "openai:NAME".
  std::string name;
  /// Empty for the provider's default URL, or the URL in its usual environment variable.
  std::string base_url;
  Properties properties;
  Properties environment;
  Events events;
};

/// Sends nothing. Throws a usage error for a name that is none of those.
Model open_model(const ModelChoice& choice);

}  // namespace icekeel::advisor
