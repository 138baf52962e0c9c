#pragma once

// Injects commit conflicts and lost replies between the commit loop and a real catalog.

#include <functional>
#include <memory>

#include "support/scratch_table.h"

namespace icekeel {

using Send = std::function<catalog::CommitReply()>;

/// Table operations that pass each commit attempt through a test's callback.
class CommitInterceptor final : public catalog::TableOperations {
 public:
  CommitInterceptor(std::shared_ptr<const catalog::TableOperations> real,
                    std::function<catalog::CommitReply(int attempt, const Send&)> intercept)
      : real_(std::move(real)), intercept_(std::move(intercept)) {}

  catalog::MetadataFile load_table(const catalog::TableId& id) const override {
    return real_->load_table(id);
  }
  void check_can_commit(const std::string& location, const TableMetadata& metadata) const override {
    real_->check_can_commit(location, metadata);
  }
  std::string probe_commit(const catalog::TableId& id) const override { return real_->probe_commit(id); }
  catalog::CommitReply commit(const catalog::TableId& id, const TableChange& change) const override {
    return intercept_(++attempts_, [&] { return real_->commit(id, change); });
  }

 private:
  std::shared_ptr<const catalog::TableOperations> real_;
  std::function<catalog::CommitReply(int, const Send&)> intercept_;
  mutable int attempts_ = 0;
};

inline table::Table with_commit_interceptor(const ScratchTable& scratch,
                                            std::function<catalog::CommitReply(int, const Send&)> intercept) {
  table::Table table = scratch.now();
  table.operations = std::make_shared<CommitInterceptor>(table.operations, std::move(intercept));
  return table;
}

/// Runs `concurrent_writer` just before the first commit attempt.
inline table::Table raced(const ScratchTable& scratch, std::function<void()> concurrent_writer) {
  return with_commit_interceptor(
      scratch, [concurrent_writer = std::move(concurrent_writer)](int attempt, const Send& send) {
        if (attempt == 1) concurrent_writer();
        return send();
      });
}

}  // namespace icekeel
