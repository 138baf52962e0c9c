#include "advisor/models/providers.h"
#include "base/json/access.h"
#include "base/secrets.h"

namespace icekeel::advisor {
namespace {

std::string complaint_in(const io::HttpReply& reply) {
  const Json body = parse_bounded_json(reply.body);
  // Gemini wraps its error in a list.
  for (const char* path : {"/error/message", "/0/error/message", "/message", "/Message", "/error"}) {
    const Json::json_pointer pointer(path);
    if (body.contains(pointer) && body[pointer].is_string())
      return ": " + body[pointer].get<std::string>().substr(0, 500);
  }
  return {};
}

}  // namespace

std::string secret_variable(const ModelChoice& choice, std::string_view name) {
  std::string secret(find_property(choice.environment, name).value_or(""));
  register_secret(secret);
  return secret;
}

std::string base_url_of(const ModelChoice& choice, std::string_view variable, std::string_view otherwise) {
  std::string url = choice.base_url;
  if (url.empty()) url = find_property(choice.environment, variable).value_or("");
  if (url.empty()) url = otherwise;
  while (url.ends_with('/')) url.pop_back();
  register_secrets({{"uri", url}});
  return url;
}

std::int64_t tokens_in(const Json& reply, std::initializer_list<const char*> keys) {
  const Json usage = reply.value("usage", Json());
  std::int64_t tokens = 0;
  for (const char* key : keys) {
    if (usage.contains(key) && usage[key].is_number_unsigned())
      tokens += static_cast<std::int64_t>(std::min<std::uint64_t>(usage[key].get<std::uint64_t>(), 1U << 30));
  }
  return tokens;
}

ModelReply exchange(const ModelServer& server, const Json& request,
                    const std::function<ModelReply(const Json&)>& read) {
  const std::string body = to_text(request);
  io::HttpSettings settings = server.http;
  // A model is silent while it thinks, and each attempt may be paid for.
  settings.stall_timeout_ms = 10 * minute_ms;
  settings.max_attempts = std::min(settings.max_attempts, 4);
  const auto attempt = [&] {
    io::HttpRequest http{.method = "POST",
                         .url = server.url,
                         .headers = {{"content-type", "application/json"}},
                         .body = body,
                         .max_reply_bytes = 4 * mib};
    server.authorize(http);
    return io::send(http, settings);
  };
  settings.events.trace("sending " + body);
  constexpr int overloaded = 529;
  const io::HttpReply reply = io::with_retries(settings, attempt, [](const io::HttpReply& got) {
    return io::is_transient(got) || got.status == overloaded;
  });
  const std::string subject = "the model at " + public_uri(server.url);
  if (!reply.is_success()) {
    const bool is_denied = reply.status == 401 || reply.status == 403;
    throw Error(is_denied ? ErrorKind::denied : ErrorKind::io,
                fmt::format("{}: {}{}", subject, describe(reply), complaint_in(reply)),
                is_denied ? server.credentials_advice : "Check --model and --model-url, or try again later.");
  }
  try {
    return read(parse_bounded_json(reply.body));
  } catch (const Json::exception&) {
    throw Error(ErrorKind::io, subject + ": its reply is not in that provider's format",
                "Check --model and --model-url.");
  }
}

Model open_model(const ModelChoice& choice) {
  const std::size_t colon = std::min(choice.name.find(':'), choice.name.size());
  const std::string provider = choice.name.substr(0, colon);
  const auto open = provider == "bedrock"     ? bedrock_model
                    : provider == "anthropic" ? anthropic_model
                    : provider == "openai"    ? openai_model
                                              : nullptr;
  if (open == nullptr || colon + 1 >= choice.name.size()) {
    throw Error(
        ErrorKind::usage, fmt::format("--model: '{}' does not name a provider and a model", choice.name),
        "Write bedrock:ID, anthropic:NAME, or openai:NAME for any server of that kind, with --model-url.");
  }
  if (!choice.base_url.empty() && !choice.base_url.starts_with("http://") &&
      !choice.base_url.starts_with("https://"))
    throw Error(ErrorKind::usage, "--model-url: it must start with http:// or https://");
  Model model = open(choice, choice.name.substr(colon + 1));
  model.name = choice.name;
  return model;
}

}  // namespace icekeel::advisor
