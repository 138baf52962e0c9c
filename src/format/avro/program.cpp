#include "format/avro/program.h"

namespace icekeel::inline format::avro {
namespace {

void skip_block(const Program& item, std::size_t count, Cursor& cursor) {
  if (item.empty()) return;
  // Each step takes at least a byte, so a forged count is caught here, before any loop.
  if (count > cursor.remaining()) fail_invalid("a list claims more items than it has bytes");
  // Column statistics are most of a manifest, and have one of these two shapes.
  if (item.size() == 1 && item[0].op == Op::skip_longs) {
    cursor.skip_longs(count * item[0].width);
  } else if (item.size() == 2 && item[0].op == Op::skip_longs && item[0].width == 1 &&
             item[1].op == Op::skip_bytes) {
    Cursor local = cursor;  // A copy can stay in registers.
    for (; count > 0; --count) {
      local.read_long();
      local.read_bytes();
    }
    cursor = local;
  } else {
    for (; count > 0; --count) run(item, cursor, {});
  }
}

void pass_items(const Step& step, Cursor& cursor, std::span<Cell> cells) {
  const char* start = cursor.position();
  std::size_t count = 0;
  for (ItemBlock block = read_item_block(cursor); block.count > 0; block = read_item_block(cursor)) {
    count += block.count;
    if (block.bytes >= 0) {
      cursor.read_fixed(static_cast<std::size_t>(block.bytes));
    } else {
      skip_block(step.programs[0], block.count, cursor);
    }
  }
  if (step.cell == no_cell) return;
  const std::string_view bytes(start, cursor.position());
  if (count > bytes.size()) fail_invalid("a list claims more items than it has bytes");
  cells[step.cell] = {step.kind, static_cast<std::int64_t>(count), bytes, &step};
}

}  // namespace

void run(const Program& program, Cursor& cursor, std::span<Cell> cells) {
  for (const Step& step : program) {
    switch (step.op) {
      case Op::skip_longs: cursor.skip_longs(step.width); break;
      case Op::skip_bytes: cursor.read_bytes(); break;
      case Op::skip_fixed: cursor.read_fixed(step.width); break;
      case Op::read_boolean:
        cells[step.cell] = {step.kind, cursor.read_fixed(1)[0] != 0 ? 1 : 0, {}, &step};
        break;
      case Op::read_long: cells[step.cell] = {step.kind, cursor.read_long(), {}, &step}; break;
      case Op::read_bytes: cells[step.cell] = {step.kind, 0, cursor.read_bytes(), &step}; break;
      case Op::read_fixed: cells[step.cell] = {step.kind, 0, cursor.read_fixed(step.width), &step}; break;
      case Op::items: pass_items(step, cursor, cells); break;
      case Op::choose: {
        const auto branch = static_cast<std::size_t>(cursor.read_long());
        if (branch >= step.programs.size()) fail_invalid("a record is garbled: a union has no such branch");
        if (!step.programs[branch].empty()) run(step.programs[branch], cursor, cells);
        break;
      }
    }
  }
}

}  // namespace icekeel::inline format::avro
