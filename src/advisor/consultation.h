#pragma once

// One question to a model, and the calls of tools that it leads to.

#include "advisor/answer_check.h"
#include "advisor/models/model.h"

namespace icekeel {

struct ConsultationLimits {
  std::int64_t turns = 12;
  /// Read and written, over all the turns.
  std::int64_t tokens = 200'000;
};

struct Advice {
  /// Empty if the model gave none.
  std::string answer;
  std::vector<Doubt> doubts;
  /// Why it ended before the answer did, if it did.
  std::string cut_short_by;
  std::int64_t turns = 0;
  std::int64_t tokens = 0;
};

class Consultation {
 public:
  /// The first request carries the metrics of `tables` if they are few, and otherwise a page of the list. The
  /// model and the toolbox must outlive this.
  Consultation(const Model& model, Toolbox& toolbox, const std::string& question,
               std::span<const std::string> tables, ConsultationLimits limits, Events events);

  /// The next to be sent.
  const Json& request() const { return request_; }
  Advice run() &&;

 private:
  ToolResult use(const ToolCall& call);

  const Model& model_;
  Toolbox& toolbox_;
  ConsultationLimits limits_;
  Events events_;
  Grounds grounds_;
  Json request_;
};

}  // namespace icekeel
