// The input is a quarantine record. What is accepted must survive being written again, and may name no file
// outside its own folder.

#include <cstdlib>

#include "fuzz/fuzz.h"
#include "table/quarantine/record.h"

namespace icekeel {

void fuzz(std::string_view input) {
  const table::QuarantineRecord record = table::parse_record(input);
  if (record.id.contains('/') || record.id.contains('.')) std::abort();
  for (std::size_t i = 0; i < record.files.size(); ++i) {
    if (table::held_name(record, i).contains('/')) std::abort();
  }
  const std::string written = table::write_record(record);
  try {
    if (table::write_record(table::parse_record(written)) != written) std::abort();
  } catch (const Error&) {
    std::abort();
  }
}

}  // namespace icekeel
