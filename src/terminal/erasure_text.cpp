#include "terminal/erasure_text.h"

namespace icekeel::terminal {

void render_erasure(Page& page, const verify::ErasureReport& report) {
  const verify::ResidualCopies& copies = report.copies;
  page.heading(report.is_clear()         ? "Clear: no file under the table's folders holds the rows"
               : report.commands.empty() ? "What may still hold the rows"
                                         : "What still holds the rows");
  const auto list = [&](std::string_view label, const auto& items, auto text_of) {
    for (const auto& item : items) page.line({{label, Tone::faint}, std::string(text_of(item))}, 2);
  };
  list("snapshot          ", report.snapshots, [](const auto& snapshot) { return snapshot.first; });
  list("tag               ", report.tags, std::identity());
  list("branch            ", report.branches, std::identity());
  list("equality deletes  ", copies.equality_deletes, std::identity());
  list("manifest          ", copies.manifests, std::identity());
  list("quarantined       ", copies.quarantined, [](const auto& file) { return file.held_at; });
  list("orphan            ", copies.orphans, [](const auto& file) { return file.location; });
  list("outside the table ", copies.outside, std::identity());
  list("not searched      ", copies.unreadable, [](const Error& error) { return error.what(); });
  if (!report.commands.empty())
    page.heading("To remove them", "this gives up time travel; then run the same delete again");
  list("", report.commands, std::identity());
  for (const std::string& warning : report.warnings) page.paragraph({warning, Tone::high});
  if (!copies.outside.empty())
    page.paragraph(
        {"Then delete the files outside the table yourself: no expiry does, and once no snapshot names "
         "them, they are not found again.",
         Tone::high});
  page.line();
  if (copies.keeps_versions != false) {
    page.paragraph(
        {copies.keeps_versions == true
             ? "The bucket is versioned: it keeps deleted objects until their old versions are deleted too."
             : "If the bucket is versioned, it keeps deleted objects until their old versions are deleted "
               "too.",
         Tone::high},
        0);
  }
  page.paragraph(
      "Not searched: replicas, backups, the files that the rows were loaded from, the names of folders, and "
      "the "
      "partition values in snapshot summaries and partition statistics.",
      0);
}

}  // namespace icekeel::terminal
