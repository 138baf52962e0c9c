#include "edit/merge/changelog_files.h"

#include <algorithm>

#include "base/hash.h"
#include "base/text.h"
#include "edit/publish.h"
#include "format/history.h"
#include "io/location.h"
#include "table/write/carry_forward.h"

namespace icekeel::edit {
namespace {

/// What a file's name says.
struct ChangelogLink {
  std::string name;
  std::string until;
  std::string since;
  std::string table;
  bool is_net = false;
};

std::optional<ChangelogLink> parse_link(std::string_view file_name) {
  const std::string name(file_name.substr(0, file_name.find('.')));
  const std::vector<std::string> parts = split(name, '-');
  const bool is_net = parts.size() == 6 && parts.back() == "net";
  if (parts.size() != (is_net ? 6U : 5U) || !is_digits(parts[0], 12) || !is_digits(parts[2], 1) ||
      !is_digits(parts[3], 1))
    return std::nullopt;
  return ChangelogLink{name, parts[2], parts[3], parts[4], is_net};
}

/// Nothing once the table has been overwritten, or the merge that recorded it has expired.
std::optional<ChangelogLink> last_merged_link(const Destination& destination) {
  for (const Snapshot* snapshot : ancestors(destination.table.metadata, destination.head())) {
    if (const auto name = find_property(snapshot->summary, table::changelog_file_summary_key))
      return parse_link(*name);
    if (find_property(snapshot->summary, replacing_write_key) == "load --overwrite") break;
  }
  return std::nullopt;
}

void check_follows(const ChangelogLink& last, const ChangelogLink& next) {
  // A run that was killed before it moved its cursor starts at the same place again.
  const bool repeats = next.since == last.since;
  if (next.table == last.table && (next.since == last.until || (repeats && !next.is_net))) return;
  const std::string_view cause = next.table != last.table ? "is from another table than"
                                 : repeats                ? "folds in changes that were already in"
                                                          : "does not start at the end of";
  throw Error(
      ErrorKind::invalid,
      fmt::format("{} {} {}, so the table would differ from its source", next.name, cause, last.name),
      "Nothing changed. If a file is missing, bring it back. Otherwise copy the source afresh with `icekeel "
      "load --overwrite`, move its cursor to the snapshot that you copied, and remove these files.");
}

}  // namespace

std::string changelog_file_name(const TableMetadata& table, std::int64_t since_id, const Snapshot& until,
                                bool is_net) {
  return fmt::format("{:012}-{}-{}-{}-{:08x}{}", until.sequence_number, until.timestamp_ms,
                     static_cast<std::uint64_t>(until.id), static_cast<std::uint64_t>(since_id),
                     hash64(table.uuid.value_or(table.location)) >> 32, is_net ? "-net" : "");
}

void follow_changelog_files(const Destination& destination, std::span<const input::InputSource> sources,
                            MergeOptions& options) {
  std::optional<ChangelogLink> last = last_merged_link(destination);
  std::vector<ChangelogLink> links;
  for (const input::InputSource& source : sources) {
    if (auto link = parse_link(io::base_name(source.location))) links.push_back(*std::move(link));
  }
  if (links.size() != sources.size()) {
    if (last && options.is_changelog) options.last_changelog_file = "";
    return;
  }
  std::ranges::sort(links, {}, &ChangelogLink::name);
  if (!last || last->name != links.back().name) options.last_changelog_file = links.back().name;
  if (options.forgets_order || options.old_changes || (options.is_changelog && !options.follows_source))
    return;
  options.starts_mid_history = links.front().since != "0";
  if (options.starts_mid_history && destination.head() == nullptr) {
    throw Error(
        ErrorKind::invalid,
        fmt::format("{} starts after the source's first commit, and the table is empty", links.front().name),
        "If an earlier file is missing, bring it back. To have only the changes from here on, pass "
        "--forget-order once.");
  }
  // Without a bookmark, the files that were merged come again.
  if (const auto merged = last ? std::ranges::find(links, last->name, &ChangelogLink::name) : links.end();
      merged != links.end())
    links.erase(links.begin(), merged + 1);
  for (const ChangelogLink& link : links) {
    if (last) check_follows(*last, link);
    last = link;
  }
}

}  // namespace icekeel::edit
