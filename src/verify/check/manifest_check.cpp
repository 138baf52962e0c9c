#include "verify/check/manifest_check.h"

#include <fmt/ranges.h>

#include "table/manifests.h"

namespace icekeel::verify {
namespace {

Hash128 hash_claims(const table::PlacedFile& placed) {
  const ContentFile& file = placed.file;
  std::string text = fmt::format("{}|{}|{}|{}|{}|{}|{}", file.path, file.size_bytes, placed.spec_id,
                                 file.partition, file.record_count, file.content_offset.value_or(-1),
                                 file.details.split_offsets.value_or(std::vector<std::int64_t>{}));
  const auto add = [&](const auto& statistics) {
    text += '|';
    if (!statistics) return;
    for (const auto& [id, value] : *statistics) text += fmt::format("{}={},", id, value);
  };
  add(file.details.null_value_counts);
  add(file.details.nan_value_counts);
  add(file.details.lower_bounds);
  add(file.details.upper_bounds);
  return hash128(text);
}

Problem problem_of(ProblemKind kind, const ManifestFile& manifest, std::string message) {
  Problem problem{kind, manifest.path, std::move(message), manifest.content == ManifestContent::deletes};
  const auto is_plausible = [](std::optional<std::int64_t> rows) {
    return rows >= 0 && rows <= limits::magnitude;
  };
  if (harms_reads(kind) && is_plausible(manifest.added_rows) && is_plausible(manifest.existing_rows))
    problem.rows = *manifest.added_rows + *manifest.existing_rows;
  return problem;
}

void count(const ManifestFile& manifest, const ContentFile& file, CheckedManifest& checked) {
  const bool is_data = file.content == FileContent::data;
  if (is_data != (manifest.content == ManifestContent::data))
    fail_invalid("it mixes data files and delete files");
  if (is_data) checked.data.add_checked(table::tally_of(file));
  checked.delete_files += is_data ? 0 : 1;
  checked.has_uncounted_rows |= is_data && file.record_count < 0;
  if (const auto identity = identity_of(file)) checked.identities.push_back(*identity);
}

}  // namespace

std::optional<Hash128> identity_of(const ContentFile& file) {
  if (file.content == FileContent::data) return hash128(file.path);
  if (!file.is_deletion_vector() || !file.referenced_data_file) return std::nullopt;
  return hash128(*file.referenced_data_file + '\0');
}

std::optional<Problem> ManifestChecker::check_file(const PartitionSpec& spec,
                                                   const table::PlacedFile& placed) {
  auto problem = check_presence(table_, placed.file);
  if (!is_deep_ || (problem && problem->kind != ProblemKind::wrong_size)) return problem;
  // Report one problem per file, or its rows would be counted twice. Wrong rows matter more than a wrong
  // size.
  auto deeper = check_contents_once(spec, placed);
  return !problem || (deeper && harms_reads(deeper->kind)) ? deeper : problem;
}

std::optional<Problem> ManifestChecker::check_contents_once(const PartitionSpec& spec,
                                                            const table::PlacedFile& placed) {
  const Hash128 claims = hash_claims(placed);
  {
    const MutexLock lock(mutex_);
    if (const auto known = results_.find(claims); known != results_.end()) return known->second;
  }
  auto problem = check_contents(table_, spec, placed, resources_);
  const MutexLock lock(mutex_);
  return results_.emplace(claims, std::move(problem)).first->second;
}

CheckedManifest ManifestChecker::check(const ManifestFile& manifest) {
  CheckedManifest checked;
  PartitionSpec spec;
  std::vector<table::PlacedFile> files;
  std::int64_t bytes = 0;
  try {
    spec = table::spec_of(table_, manifest);
    bytes = table::for_each_stored_entry(
        table_, manifest, spec, is_deep_ ? Details::read : Details::skip, [&](const ManifestEntry& entry) {
          if (!entry.origin.is_live()) return;
          count(manifest, entry.file, checked);
          files.push_back({entry.file, spec.id, inherit(entry.origin, manifest).sequence_number});
        });
  } catch (const Error& error) {
    if (!shows_damage(error)) throw;
    return {.problems = {problem_of(ProblemKind::broken_manifest, manifest, error.what())},
            .is_readable = false};
  }
  const std::int64_t listed = manifest.live_files().value_or(std::ssize(files));
  if (listed != std::ssize(files) || bytes != manifest.length) {
    checked.problems.push_back(
        problem_of(ProblemKind::wrong_manifest_counts, manifest,
                   fmt::format("it has {} in {} bytes, and its list says {} in {}",
                               counted(std::ssize(files), "live file"), bytes, listed, manifest.length)));
  }
  (is_deep_ ? resources_.workers : table::request_workers(table_, resources_.workers))
      .map_in_order(
          files.size(), [&](std::size_t i) { return check_file(spec, files[i]); },
          [&](std::size_t, std::optional<Problem> problem) {
            if (problem) checked.problems.push_back(*std::move(problem));
          });
  return checked;
}

}  // namespace icekeel::verify
