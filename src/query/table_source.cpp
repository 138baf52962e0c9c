#include "query/table_source.h"

#include <deque>

#include "base/mutex.h"

namespace icekeel::query {
namespace {

/// One pass over a table, which hands file splits, in the table's order, to whichever thread asks next.
class TablePass {
 public:
  struct FileSplit {
    std::shared_ptr<const table::ScanTask> task;
    rows::FilePart part;
    /// The delete loader's hint of the tasks that came with this one.
    std::shared_ptr<void> expected;
  };

  TablePass(const table::Table& table, const Snapshot* snapshot, rows::Selection selection,
            const Resources& resources)
      : table_(table),
        selection_(std::move(selection)),
        events_(resources.events),
        reader_(table, snapshot, selection_.filter(), resources) {}
  TablePass(const TablePass&) = delete;
  TablePass& operator=(const TablePass&) = delete;
  ~TablePass() {
    counts_.pruning = reader_.planner.counts();
    events_.trace(table_.name.text + ": " + describe(counts_));
  }

  std::optional<FileSplit> next_share() {
    const MutexLock lock(mutex_);
    if (waiting_.empty()) {
      std::vector<table::ScanTask> tasks = reader_.planner.next_tasks();
      const auto expected = reader_.deletes.expect(tasks);
      for (table::ScanTask& task : tasks) {
        const int parts = rows::parts_of(task.data.file);
        const auto shared = std::make_shared<const table::ScanTask>(std::move(task));
        for (int part = 0; part < parts; ++part) waiting_.push_back({shared, {part, parts}, expected});
      }
    }
    if (waiting_.empty()) return std::nullopt;
    FileSplit share = std::move(waiting_.front());
    waiting_.pop_front();
    return share;
  }

  std::unique_ptr<rows::FileScan> open(const FileSplit& share) {
    return std::make_unique<rows::FileScan>(table_, *share.task, selection_, reader_.deletes, share.part);
  }

  void count(const rows::FileScan& scan, rows::FilePart part) {
    if (const auto problem = scan.miscount(); problem && part.index == 0) events_.warn(*problem);
    const MutexLock lock(mutex_);
    counts_.add(scan.counts(), part);
  }

 private:
  const table::Table& table_;
  rows::Selection selection_;
  Events events_;
  rows::TableReader reader_;

  Mutex mutex_;
  std::deque<FileSplit> waiting_ GUARDED_BY(mutex_);
  rows::ScanCounts counts_ GUARDED_BY(mutex_);
};

/// One thread's place in a pass. A query with a LIMIT may leave it in the middle of a file.
class Cursor {
 public:
  explicit Cursor(std::shared_ptr<TablePass> pass) : pass_(std::move(pass)) {}
  Cursor(const Cursor&) = delete;
  Cursor& operator=(const Cursor&) = delete;
  ~Cursor() { close(); }

  std::optional<rows::Batch> next() {
    while (true) {
      if (auto batch = scan_ ? scan_->next() : std::nullopt) return batch;
      close();
      share_ = pass_->next_share();
      if (!share_) return std::nullopt;
      scan_ = pass_->open(*share_);
    }
  }

 private:
  void close() {
    if (scan_) pass_->count(*scan_, share_->part);
    scan_.reset();
  }

  std::shared_ptr<TablePass> pass_;
  std::optional<TablePass::FileSplit> share_;
  std::unique_ptr<rows::FileScan> scan_;
};

}  // namespace

RowSource table_source(const table::Table& table, table::TableVersion version, Predicate filter,
                       const Resources& resources) {
  const auto start = [&table, version, filter = std::move(filter),
                      resources](const std::vector<std::size_t>& indexes) {
    std::vector<Field> columns;
    for (const std::size_t index : indexes) columns.push_back(version.schema->fields.at(index));
    const auto pass = with_context(table.name.text, [&] {
      return std::make_shared<TablePass>(table, version.snapshot,
                                         rows::Selection(*version.schema, columns, filter), resources);
    });
    const auto open_cursor = [&table, pass]() -> BatchCursor {
      return [&table, cursor = std::make_shared<Cursor>(pass)] {
        return with_context(table.name.text, [&] { return cursor->next(); });
      };
    };
    return SourcePass{resources.workers.threads(), open_cursor};
  };
  const auto rows = version.snapshot != nullptr ? version.snapshot->summary_count("total-records") : 0;
  return {version.schema->fields, rows, start};
}

}  // namespace icekeel::query
