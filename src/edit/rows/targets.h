#pragma once

// The first half of a delete, update or upsert: finding the rows to change.

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "rows/file_traits.h"
#include "rows/scan.h"

namespace icekeel::edit {

/// The criteria that select the rows to change.
struct RowSearch {
  Predicate filter;
  rows::SqlEvaluator evaluate_sql;
  /// An optional test for what a filter cannot express, which clears the mask of unwanted rows. It receives a
  /// batch of `refine_columns`, on any thread.
  std::function<void(const table::PlacedFile& data, const rows::Batch& batch, rows::RowMask& mask)> refine;
  std::vector<Field> refine_columns;
  /// An optional filter that prunes files in place of `filter`, and is too costly to evaluate on each row.
  std::optional<Predicate> file_filter;
  /// Optional: false for a file that need not be opened.
  std::function<bool(const table::PlacedFile& data)> may_hold;
  /// Optional, for a `refine` whose keys do not all fit in memory. It calls `pass` for each subset of the
  /// keys, with a filter that replaces `filter`.
  std::function<void(const std::function<void(const Predicate&)>& pass)> in_passes;
  /// A file that still stores a matching row is a target even if that row is already deleted.
  bool includes_deleted = false;

  const Predicate& for_files() const { return file_filter ? *file_filter : filter; }
};

/// A data file, and the positions of its rows that a search matched.
struct FileTarget {
  table::ScanTask task;
  /// Live rows only.
  Positions rows;
  /// No other row of the file is live.
  bool is_whole = false;
  /// Known once a search has read all its row groups.
  std::optional<std::int64_t> live_rows;
  /// Whether an already deleted row matches. This is checked only with `includes_deleted`, when no live row
  /// matches.
  bool has_deleted_match = false;
  rows::FileTraits traits;
};

/// The rows that a search finds at a branch's head. The table must outlive it.
class Targets {
 public:
  /// A branch that does not exist yet is read as main.
  Targets(const table::Table& table, std::string branch, RowSearch search, const Resources& resources);

  const table::Table& table() const { return table_; }
  const std::string& branch() const { return branch_; }
  const Snapshot* snapshot() const { return snapshot_; }
  const Resources& resources() const { return resources_; }
  rows::TableReader& reader() const { return *reader_; }

  /// The files with at least one match, in the table's order.
  const std::vector<FileTarget>& files() const { return files_; }
  std::int64_t rows() const;
  /// Leaves out the files that have live rows besides those that were found.
  void keep_whole_files() { std::erase_if(files_, std::not_fn(&FileTarget::is_whole)); }
  /// Returns the merged traits of those files, for the new files that replace their rows.
  rows::FileTraits merged_traits() const;

  /// Why a change to these rows can no longer be committed on `head`, if it cannot. It compares the two
  /// states, so it does not rely on what other writers call their commits. Under serializable isolation, a
  /// new row that the search would have found is a conflict too.
  std::optional<std::string> find_conflict(const table::Table& current, const Snapshot* head,
                                           bool is_serializable) const;

 private:
  std::vector<FileTarget> search_in(const table::Table& table, rows::TableReader& reader,
                                    std::vector<table::ScanTask> tasks) const;
  void search_pass(const table::Table& table, rows::TableReader& reader,
                   const std::vector<table::ScanTask>& tasks, const Predicate& filter,
                   std::map<std::size_t, FileTarget>& found) const;
  std::optional<std::string> compare_deletes(const FileTarget& target, const table::ScanTask& now,
                                             rows::TableReader& reader) const;

  const table::Table& table_;
  std::string branch_;
  RowSearch search_;
  Resources resources_;
  const Snapshot* snapshot_;
  std::unique_ptr<rows::TableReader> reader_;
  /// The paths of all the files that were searched, sorted.
  std::vector<std::string> searched_paths_;
  std::vector<FileTarget> files_;
};

}  // namespace icekeel::edit
