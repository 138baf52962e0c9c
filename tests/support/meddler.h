#pragma once

// Losing races, and replies, on the way to a real catalog.

#include <functional>
#include <memory>

#include "support/scratch_table.h"

namespace icekeel {

using Send = std::function<catalog::CommitReply()>;

/// Stands between the commit loop and a real catalog.
class Meddler final : public catalog::TableOperations {
 public:
  Meddler(std::shared_ptr<const catalog::TableOperations> real,
          std::function<catalog::CommitReply(int attempt, const Send&)> meddle)
      : real_(std::move(real)), meddle_(std::move(meddle)) {}

  catalog::MetadataFile load_table(const catalog::TableId& id) const override {
    return real_->load_table(id);
  }
  void check_can_commit(const std::string& location, const TableMetadata& metadata) const override {
    real_->check_can_commit(location, metadata);
  }
  catalog::CommitReply commit(const catalog::TableId& id, const TableChange& change) const override {
    return meddle_(++attempts_, [&] { return real_->commit(id, change); });
  }

 private:
  std::shared_ptr<const catalog::TableOperations> real_;
  std::function<catalog::CommitReply(int, const Send&)> meddle_;
  mutable int attempts_ = 0;
};

inline table::Table meddled(const ScratchTable& scratch,
                            std::function<catalog::CommitReply(int, const Send&)> meddle) {
  table::Table table = scratch.now();
  table.operations = std::make_shared<Meddler>(table.operations, std::move(meddle));
  return table;
}

/// `rival` gets in just before the first attempt.
inline table::Table raced(const ScratchTable& scratch, std::function<void()> rival) {
  return meddled(scratch, [rival = std::move(rival)](int attempt, const Send& send) {
    if (attempt == 1) rival();
    return send();
  });
}

}  // namespace icekeel
