// Receipts in the state folder. They stay JSON, since another release may have written them.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/json/json.h"
#include "engine/engine.h"
#include "table/table.h"

namespace icekeel::engine {

/// The address under which receipts name the engine's catalog. Empty if it has none.
std::string receipt_catalog(const Engine& engine);

/// Adds the user, host, catalog and policy, and replaces any earlier version of the receipt. Returns its
/// location.
std::string save_receipt(const Engine& engine, const Json& run);

/// Keeps a receipt for tables whose repair failed before its first step. It never throws.
void record_failures(const Engine& engine, const std::string& command,
                     std::span<const table::TableFailure> failures);

/// Throws unless a receipt could be written.
void check_state_is_writable(const Engine& engine);

bool is_receipt_id(std::string_view text);
/// When the run started. `id` must be a receipt id.
std::int64_t receipt_time_ms(std::string_view id);
std::string receipt_location(const StateFolder& state, std::string_view id);

/// Returns the ids, newest first.
std::vector<std::string> list_receipts(const StateFolder& state);

/// Throws for a file that is not a receipt, or is from a later release.
Json read_receipt(const StateFolder& state, std::string_view id);

}  // namespace icekeel::engine
