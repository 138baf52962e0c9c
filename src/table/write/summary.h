#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string_view>

#include "format/manifest/manifest_entry.h"
#include "format/metadata.h"

namespace icekeel::table {

constexpr const char* receipt_summary_key = "icekeel.receipt-id";

/// The counts of what a snapshot adds and removes, under Java's snapshot summary keys.
class SummaryCounts {
 public:
  void add(int spec_id, const ContentFile& file) { count(spec_id, file, /*is_added=*/true); }
  void remove(int spec_id, const ContentFile& file) { count(spec_id, file, /*is_added=*/false); }

  /// The counts, the totals and who wrote them. A total that `parent` lacks is left out: unknown is not zero.
  Properties summary(const Snapshot* parent) const;

 private:
  void count(int spec_id, const ContentFile& file, bool is_added);
  std::int64_t at(std::string_view key) const;

  std::map<std::string_view, std::int64_t> counts_;
  std::set<std::pair<int, PartitionKey>> partitions_;
  bool has_uncounted_rows_ = false;
};

}  // namespace icekeel::table
