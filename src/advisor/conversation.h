#pragma once

// One question to a model, and the tool calls that it leads to.

#include "advisor/answer_check.h"
#include "advisor/models/model.h"

namespace icekeel::advisor {

/// The most turns and tokens that one conversation may use.
struct ConversationLimits {
  std::int64_t turns = 12;
  /// Input and output tokens, over all the turns.
  std::int64_t tokens = 200'000;
};

/// A model's answer, with its unsupported claims and its cost.
struct Advice {
  /// Empty if the model gave none.
  std::string answer;
  std::vector<UnsupportedClaim> unsupported_claims;
  /// Why the answer was cut short; empty if it is complete.
  std::string cut_short_by;
  std::int64_t turns = 0;
  std::int64_t tokens = 0;
};

/// Runs the loop of model requests and tool calls for one question.
class Conversation {
 public:
  /// The first request carries the metrics of `tables` if they are few, and otherwise a page of the list. The
  /// model and the toolbox must outlive this.
  Conversation(const Model& model, Toolbox& toolbox, const std::string& question,
               std::span<const std::string> tables, ConversationLimits limits, Events events);

  /// The next request to be sent.
  const Json& request() const { return request_; }
  Advice run() &&;

 private:
  ToolResult use(const ToolCall& call);

  const Model& model_;
  Toolbox& toolbox_;
  ConversationLimits limits_;
  Events events_;
  Evidence evidence_;
  Json request_;
};

}  // namespace icekeel::advisor
