#pragma once

#include <optional>
#include <string>

#include "engine/changes/change.h"

namespace icekeel::engine {

/// The receipt of one change, such as a load or a rollback. The engine must outlive it.
///
/// A change to rows is recorded by its counts alone, since its words and errors can quote the values that it
/// erased.
class ChangeReceipt {
 public:
  explicit ChangeReceipt(const Engine& engine) : engine_(engine) {}

  /// Saves the receipt before the first write. Throws if an explicitly chosen state folder is not writable.
  void start(const ChangeSummary& change);
  /// Returns the receipt's id, or nothing if the change never started.
  std::string finish(const ChangeResult& result);
  /// Records that a change which had started was ended by an error.
  void fail(const Error& error);

 private:
  void save(const ChangeResult& result, bool is_finished);

  const Engine& engine_;
  std::optional<ChangeSummary> started_;
  std::string id_;
};

/// Takes what the run has deleted or released since the last call, as members of a step. Zeros are left out.
Json take_side_effects(ReceiptLink& link);

}  // namespace icekeel::engine
