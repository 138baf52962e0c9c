// What the site shows of the catalog's receipts.
#pragma once

#include <map>
#include <memory>
#include <optional>

#include "engine/receipts/store.h"
#include "engine/receipts/totals.h"

namespace icekeel::server {

/// The receipts of one catalog, as of one refresh.
struct ReceiptDigest {
  /// The newest steps, as `step_entries` gives them.
  Json recent = Json::array();
  /// The document of `/receipts.json`.
  std::string document;
  /// By table, the ids of its newest receipts, newest first.
  std::map<std::string, std::vector<std::string>> ids_of_table;
  /// The `savings_json` of the last 30 days, and of all time.
  Json month;
  Json ever;
};

/// A flat entry for each step, with its run's id, time, command and user. With `table`, only that table's.
Json step_entries(const Json& receipt, std::string_view table = {});

/// Makes digests, and reads a finished receipt only once. Not thread-safe. The engine must outlive it.
class ReceiptDigester {
 public:
  explicit ReceiptDigester(const engine::Engine& engine)
      : engine_(engine), catalog_(engine::receipt_catalog(engine)) {}

  ReceiptDigest digest(std::int64_t now_ms);

 private:
  /// One of the newest receipts.
  struct Recent {
    std::string text;
    Json entries;
    bool is_finished = false;
  };

  void add_recent(std::span<const std::string> ids, ReceiptDigest& digest);

  const engine::Engine& engine_;
  std::string catalog_;
  std::optional<engine::ReceiptTotals> totals_;
  std::map<std::string, Recent> recent_;
};

}  // namespace icekeel::server
