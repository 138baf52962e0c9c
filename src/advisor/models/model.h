#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "advisor/tools.h"
#include "base/events.h"

namespace icekeel::advisor {

struct ToolCall {
  std::string id;
  std::string name;
  /// Null if they were not JSON.
  Json arguments;
};

struct ModelReply {
  std::string text;
  std::vector<ToolCall> calls;
  /// Read and written. Zero if the server does not say.
  std::int64_t tokens = 0;
  /// The provider's reason, if it is neither the end of an answer nor a call of tools.
  std::string cut_short_by;
  /// As it must be sent back.
  Json message;
};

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

struct ModelChoice {
  /// "bedrock:ID", "anthropic:NAME" or "openai:NAME".
  std::string name;
  /// Empty for the provider's own, or the one in its usual variable.
  std::string base_url;
  Properties properties;
  Properties environment;
  Events events;
};

/// Sends nothing. Throws a usage error for a name that is none of those.
Model open_model(const ModelChoice& choice);

}  // namespace icekeel::advisor
