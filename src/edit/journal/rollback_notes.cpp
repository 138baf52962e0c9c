#include "edit/journal/rollback_notes.h"

#include "edit/journal/lineage.h"
#include "edit/load/bookmark.h"
#include "edit/merge/merge_record.h"
#include "format/table_properties.h"

namespace icekeel::edit {
namespace {

Properties with_journals_noted(const table::Table& table, bool migrates) {
  const Properties& stored = table.metadata.properties;
  Properties properties = stored;
  const auto note = [&](const auto& read) {
    try {
      Journal journal = read();
      note_undone(table, journal);
      if (migrates && stored_version(stored, journal.key) < journal_version) put_journal(properties, journal);
      put_undone(properties, journal);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::io) throw;
    }
  };
  for (const std::string& name : bookmark_names(table.metadata))
    note([&] { return read_bookmark(table, name).journal; });
  for (const std::string& key : journal_keys(stored, table_property::merge_record_prefix))
    note([&] { return read_journal(stored, key); });
  return properties;
}

}  // namespace

Properties with_undone_noted(const table::Table& table) {
  return with_journals_noted(table, /*migrates=*/false);
}

Properties with_journals_to_copy(const table::Table& table) {
  return with_journals_noted(table, /*migrates=*/true);
}

}  // namespace icekeel::edit
