#pragma once

// One question to a model, and the calls of tools that it leads to.

#include "advisor/answer_check.h"
#include "advisor/models/model.h"

namespace icekeel::advisor {

struct ConversationLimits {
  std::int64_t turns = 12;
  /// Read and written, over all the turns.
  std::int64_t tokens = 200'000;
};

struct Advice {
  /// Empty if the model gave none.
  std::string answer;
  std::vector<UnsupportedClaim> unsupported_claims;
  /// Why it ended before the answer did, if it did.
  std::string cut_short_by;
  std::int64_t turns = 0;
  std::int64_t tokens = 0;
};

class Conversation {
 public:
  /// The first request carries the metrics of `tables` if they are few, and otherwise a page of the list. The
  /// model and the toolbox must outlive this.
  Conversation(const Model& model, Toolbox& toolbox, const std::string& question,
               std::span<const std::string> tables, ConversationLimits limits, Events events);

  /// The next to be sent.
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
