#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

namespace icekeel::table {

/// The kinds of row-level delete.
enum class DeleteKind : std::uint8_t { position, vector, equality };

/// The attributes of a data file that decide which deletes apply to it. The caller assigns numbers to paths
/// and partitions. Equal numbers must mean equal paths, or equal specs and partition values.
struct DataScope {
  std::uint64_t path = 0;
  std::uint32_t partition = 0;
  /// The data sequence number, never the file sequence number.
  std::int64_t sequence_number = 0;
};

/// The attributes of a delete file that decide which data files it applies to.
struct DeleteScope {
  DeleteKind kind = DeleteKind::position;
  std::uint32_t partition = 0;
  /// Written under a spec that has no partitions, which makes an equality delete apply everywhere.
  bool unpartitioned = false;
  std::int64_t sequence_number = 0;
  /// The path of the one data file that position deletes are for, if that is known.
  std::optional<std::uint64_t> target;
};

/// An index of the deletes that apply to each data file, by the rules of the spec's Scan Planning section. No
/// other code implements those rules.
class DeleteIndex {
 public:
  /// Indexes into the constructor's vector, in order of sequence number.
  using Deletes = std::span<const std::uint32_t>;

  /// The deletes that apply to one data file, by kind.
  struct Applicable {
    /// Vectors, or position delete files, that name this data file.
    Deletes targeted;
    /// Position delete files of its partition, which may or may not hold rows for it.
    Deletes positional;
    Deletes equality;
    Deletes global_equality;

    std::array<Deletes, 4> all() const { return {targeted, positional, equality, global_equality}; }
    std::size_t size() const {
      return targeted.size() + positional.size() + equality.size() + global_equality.size();
    }
  };

  explicit DeleteIndex(std::vector<DeleteScope> deletes);

  std::size_t size() const { return deletes_.size(); }
  /// The spans are valid as long as the index is.
  Applicable applying_to(const DataScope& file) const;

  /// Sets `in_use` for each delete that applies to `file`. Over many files this takes time in proportion to
  /// the files plus the deletes, not to their product.
  void mark_applying(const DataScope& file, std::vector<bool>& in_use) const;

 private:
  using Lists = std::unordered_map<std::uint64_t, std::vector<std::uint32_t>>;

  Deletes from_sequence(Deletes deletes, std::int64_t least) const;
  Deletes from_sequence(const Lists& lists, std::uint64_t key, std::int64_t least) const;

  std::vector<DeleteScope> deletes_;
  Lists vectors_by_target_;
  Lists positions_by_target_;
  Lists positions_by_partition_;
  Lists equality_by_partition_;
  std::vector<std::uint32_t> global_equality_;
};

}  // namespace icekeel::table
