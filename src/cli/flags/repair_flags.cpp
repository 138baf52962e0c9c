#include "cli/flags/repair_flags.h"

#include <filesystem>

#include "io/location.h"

namespace icekeel::cli {
namespace {

maintain::QuarantineOptions quarantine_options(const RunFlags& flags) {
  if (flags.no_quarantine && !flags.quarantine_to.empty()) {
    throw Error(ErrorKind::usage, "--no-quarantine and --quarantine-to contradict each other",
                "Give one of them.");
  }
  const bool is_bare_path = !flags.quarantine_to.empty() && io::scheme_of(flags.quarantine_to).empty();
  return {.is_enabled = !flags.no_quarantine,
          .location = is_bare_path
                          ? std::filesystem::absolute(flags.quarantine_to).lexically_normal().string()
                          : flags.quarantine_to};
}

}  // namespace

void RunFlags::declare(Flags& flags) {
  flags.age("--max-duration", max_duration_ms, "Start no new work after this long; what is finished is kept");
  flags.count("--top", 0, top, "Partitions to show for each step. Default: 10");
}

void RunFlags::declare_quarantine(Flags& flags) {
  flags.toggle("--no-quarantine", no_quarantine, "Delete files at once, with no way to restore them");
  flags.text(
      "--quarantine-to", "FOLDER", quarantine_to,
      "Move removed files to this location until they are purged. By default, expired files wait in place");
}

void RepairFlags::declare(Flags& flags) {
  analysis.declare(flags, "db.table, a glob such as 'db.*', or the path of a table's folder");
  flags.toggle("--all", all, "Every table of the catalog");
  analysis.declare_branch(flags);
  run.declare(flags);
}

engine::ApplyOptions RunFlags::options(std::string_view command) const {
  return {.command = std::string(command),
          .max_duration_ms = max_duration_ms,
          .quarantine = quarantine_options(*this),
          .includes_foreign = includes_foreign,
          .file_list = file_list};
}

std::int64_t parse_older_than(const std::string& text, std::int64_t now_ms) {
  if (const auto age_ms = parse_age(text)) return std::min(*age_ms, limits::magnitude);
  if (const auto instant = parse_instant(text))
    return std::max<std::int64_t>(now_ms - instant->epoch_ms(), 0);
  throw Error(ErrorKind::usage, fmt::format("--older-than: '{}' is not valid", text),
              "It takes an age such as 0s, 36h or 7d, or an instant such as 2026-01-31T12:00Z.");
}

}  // namespace icekeel::cli
