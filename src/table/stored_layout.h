#pragma once

// The layout that `icekeel layout --apply` stores with a table, and that compaction then keeps.
// docs/reference/stored-formats.md gives its format.

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "format/metadata.h"

namespace icekeel::table {

/// How a layout was made, from the simplest to the least simple.
enum class LayoutKind : std::uint8_t { sort, bloom, zorder, tree };

std::string_view to_string(LayoutKind kind);
std::optional<LayoutKind> parse_layout_kind(std::string_view name);

/// A node of a binary tree. Rows below `value` go left, and so do nulls and NaNs.
struct Cut {
  int field_id = 0;
  Value value;
  /// The number of leaves on its left, which gives the tree its shape.
  std::uint32_t left_leaves = 1;
};

/// With this many, the property still fits the 32,672 characters that a Hive metastore allows.
constexpr std::uint32_t max_leaves = 512;

/// Rows are ordered by their leaf in a tree of range cuts, and within a leaf by `sort_columns`. The leaves
/// are boxes, so plain column bounds describe the files to every engine.
struct Layout {
  LayoutKind kind = LayoutKind::sort;
  /// In preorder. With none there is one leaf, and `sort_columns` is the table's sort order.
  std::vector<Cut> cuts;
  /// Field ids. Empty only for `bloom`, which leaves the order alone.
  std::vector<int> sort_columns;
  std::vector<int> bloom_columns;
  /// Files that were added up to this sequence number were written without the layout.
  std::int64_t since_sequence_number = 0;
  /// By field id: the share of queries that filtered on the column when the layout was chosen.
  std::map<int, double> filter_shares;

  std::uint32_t leaves() const { return static_cast<std::uint32_t>(cuts.size() + 1); }
  /// The columns that decide where a row goes: those of the cuts, from the root, and then the sort's.
  std::vector<int> columns() const;
  /// The order within a leaf. It has no id.
  SortOrder order() const;
  /// A hash of what decides the files. It names the layout in plans and receipts, which must not hold cuts.
  std::string id() const;
};

/// Such as "a tree of 184 range cuts on day, mode". It holds no value.
std::string describe(const Layout& layout, const Schema& schema);

/// The value of the table property.
std::string format_layout(const Layout& layout, const Schema& schema);

/// Nothing if the table has no layout, or one that no longer fits it: a column was dropped or lost its
/// bounds, or somebody has set another sort order. Throws if the property is damaged, or is from a later
/// release.
std::optional<Layout> find_layout(const TableMetadata& metadata);

/// Whether a layout can order rows by a column of this type. Engines disagree on the order of UUIDs.
bool can_lay_out(const Type& type);

/// `goes_left` is given the index of a cut.
template <typename GoesLeft>
std::uint32_t find_leaf(std::span<const Cut> cuts, GoesLeft goes_left) {
  std::uint32_t first = 0;
  for (std::size_t at = 0, leaves = cuts.size() + 1; leaves > 1;) {
    const std::uint32_t left = cuts[at].left_leaves;
    const bool is_left = goes_left(at);
    first += is_left ? 0 : left;
    leaves = is_left ? left : leaves - left;
    at += is_left ? 1 : left;
  }
  return first;
}

/// The leaves of one subtree, and the number of files that their rows fill.
struct LeafRange {
  std::uint32_t first = 0;
  std::uint32_t end = 0;
  std::int64_t files = 1;
};

/// Where files end: a subtree with about one file's bytes is one file, and a larger leaf is several. So a
/// small partition, or one night's rows, uses only the top of the tree. Empty subtrees are left out.
std::vector<LeafRange> file_ranges(std::span<const Cut> cuts, std::span<const double> leaf_bytes,
                                   double target_bytes);

}  // namespace icekeel::table
