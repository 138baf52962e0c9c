#pragma once

// Puffin files: magic bytes, blobs, and a footer that describes the blobs.

#include <string>
#include <string_view>
#include <vector>

#include "base/json/box.h"
#include "format/metadata.h"

namespace icekeel::inline format {

constexpr std::string_view puffin_magic = "PFA1";
constexpr std::string_view theta_blob_type = "apache-datasketches-theta-v1";

/// One blob of a Puffin file.
struct PuffinBlob {
  /// Its entry in the footer, without `offset` and `length`.
  JsonBox description;
  /// As stored, and so perhaps compressed.
  std::string bytes;

  std::string contents() const;
};

/// `blobs` is the list of their entries.
std::string puffin_footer(const Json& blobs);

/// Throws if the file is damaged, or its footer is compressed.
std::vector<PuffinBlob> parse_puffin(std::string_view file);

/// A statistics file's bytes, and its entry for the table's metadata.
struct EncodedStatistics {
  std::string bytes;
  StatisticsFile entry;
};

EncodedStatistics encode_statistics(const std::vector<PuffinBlob>& blobs, std::int64_t snapshot_id,
                                    const std::string& path);

}  // namespace icekeel::inline format
