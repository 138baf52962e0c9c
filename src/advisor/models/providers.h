#pragma once

// Private to this folder: a file for each provider, and what they share.

#include "advisor/models/model.h"
#include "io/http/http.h"

namespace icekeel::advisor {

Model bedrock_model(const ModelChoice& choice, const std::string& id);
Model anthropic_model(const ModelChoice& choice, const std::string& name);
Model openai_model(const ModelChoice& choice, const std::string& name);

/// A provider's HTTP endpoint, and how to authenticate to it.
struct ModelServer {
  std::string url;
  io::HttpSettings http;
  /// Adds the credentials, just before each request.
  std::function<void(io::HttpRequest&)> authorize;
  /// The next step to suggest if the credentials are rejected.
  std::string credentials_advice;
};

/// `read` may use `at` freely: a reply that lacks what it needs becomes an Error.
ModelReply exchange(const ModelServer& server, const Json& request,
                    const std::function<ModelReply(const Json&)>& read);

/// Reads a secret from the environment; empty if it is not set. The value is masked in every message from
/// then on.
std::string secret_variable(const ModelChoice& choice, std::string_view name);
/// With no slash at the end.
std::string base_url_of(const ModelChoice& choice, std::string_view variable, std::string_view otherwise);
/// Sums these counts in the reply's `usage`. A missing count is zero.
std::int64_t tokens_in(const Json& reply, std::initializer_list<const char*> keys);

}  // namespace icekeel::advisor
