// The console's state, with no terminal and no threads: work waits until a test lets it run.

#include <gtest/gtest.h>

#include "base/secret_text.h"
#include "console/content/records.h"
#include "console/demo/sample_glue.h"
#include "console/model/console.h"

namespace icekeel::console {
namespace {

class HeldWork {
 public:
  const Background& background() const { return background_; }
  std::size_t waiting() const { return waiting_.size(); }

  /// Runs the work, and leaves its replies in the queue.
  void run() {
    for (const Background::Action& action : std::exchange(waiting_, {})) action();
  }

  void settle(Pane& pane) {
    for (pane.poll(background_); !waiting_.empty(); pane.poll(background_)) {
      run();
      background_.deliver();
    }
  }

 private:
  std::vector<Background::Action> waiting_;
  Background background_{[this](Background::Action action) { waiting_.push_back(std::move(action)); }};
};

Chunk numbers(int first, int end) {
  std::vector<Json> records;
  for (int n = first; n < end; ++n) records.push_back({{"n", n}});
  return first_page_of({{{"n", "/n"}}, "/n"}, std::move(records));
}

TEST(ConsolePane, APageThatFailedIsAskedForAgainAndTheEarlierOnesStay) {
  HeldWork work;
  bool fails = true;
  Pane pane({"t", [&](const FetchContext&) {
               Chunk chunk = numbers(0, 100);
               chunk.next = [&](const FetchContext&) {
                 if (fails) throw Error(ErrorKind::io, "down");
                 return numbers(100, 130);
               };
               return chunk;
             }});
  work.settle(pane);
  EXPECT_EQ(pane.footer(), "100 items · more available");
  pane.load_more();
  work.settle(pane);
  EXPECT_EQ(pane.footer(), "100 items · r tries again");
  fails = false;
  pane.load_more();
  work.settle(pane);
  EXPECT_EQ(pane.footer(), "130 items");
}

TEST(ConsolePane, ARefreshLoadsAsManyPagesAndFindsTheSelectionAgain) {
  HeldWork work;
  int first = 10;
  Pane pane({"t", [&](const FetchContext&) { return numbers(first, 500); }});
  work.settle(pane);
  pane.load_more();
  work.settle(pane);
  pane.select(150);
  first = 0;
  pane.refresh();
  work.settle(pane);
  EXPECT_EQ(pane.rows(), 200);
  EXPECT_EQ(pane.selected()->key, "160");
}

TEST(ConsolePane, AReplyForAPaneThatIsGoneTouchesNothing) {
  HeldWork work;
  auto pane = std::make_unique<Pane>(Topic{"t", [](const FetchContext& context) {
                                             context.tell("half");
                                             return numbers(0, 1);
                                           }});
  pane->poll(work.background());
  work.run();
  pane.reset();
  EXPECT_TRUE(work.background().deliver());  // The sanitizers catch any access to the destroyed pane.
}

TEST(ConsolePane, BadgesAreAskedOnlyForVisibleRows) {
  HeldWork work;
  int asked = 0;
  Pane pane({.title = "t",
             .fetch = [](const FetchContext&) { return numbers(0, 100); },
             .badge =
                 [&](const Json&, const FetchContext&) {
                   ++asked;
                   return terminal::Span("ok");
                 }});
  pane.fit(40, 5);
  work.settle(pane);
  EXPECT_EQ(asked, 5);
  EXPECT_EQ(pane.item(4).cells.back().text(), "ok");
  EXPECT_EQ(pane.item(5).cells.back().text(), "…");
}

class ConsoleModel : public testing::Test {
 protected:
  static SourcePtr source(const std::string& name) {
    return std::make_shared<const Source>(
        Source{.name = name, .glue_catalog = deny_access, .glue_etl = sample_glue(0)});
  }

  void tick() { console.tick(now_ms += 1000); }

  void settle() {
    for (tick(); work.waiting() > 0; tick()) work.run();
  }

  Pane& list() { return console.workspace().chain().front()->pane(); }

  HeldWork work;
  std::int64_t now_ms = 0;
  Console console{{source("a"), source("b")}, work.background(), {}, {}};
};

TEST_F(ConsoleModel, ASourceThatStallsGetsOnlySoManyThreadsAndHoldsUpNoOther) {
  console.press("2");
  for (int i = 0; i < 500; ++i) {
    console.press("r");
    tick();
  }
  const std::size_t stalled = work.waiting();
  EXPECT_EQ(stalled, 64);
  console.press("S");
  tick();
  EXPECT_GT(work.waiting(), stalled);
  console.press("S");
  settle();
  EXPECT_EQ(list().status(), Pane::Status::ready);
}

TEST_F(ConsoleModel, ALateReplyFromThePreviousSourceIsDropped) {
  console.press("2");
  tick();
  const Pane& first = list();
  console.press("S");
  settle();
  EXPECT_EQ(first.rows(), 0);
  EXPECT_EQ(list().error()->kind(), ErrorKind::denied);
  console.press("S");
  settle();
  EXPECT_EQ(first.rows(), 4);
}

TEST_F(ConsoleModel, ACursorThatRunsDownAListAsksNothingAboutWhatItPasses) {
  console.press("2");
  settle();
  for (int presses = 0; presses < 3; ++presses) {
    console.press("j");
    console.tick(now_ms += 30);
  }
  EXPECT_EQ(work.waiting(), 0);
  tick();
  EXPECT_EQ(work.waiting(), 1);
}

TEST_F(ConsoleModel, LettersInAFilterAreNotCommands) {
  console.press("2");
  settle();
  for (const Key key : {"/", "q", "u", "Enter"}) console.press(key);
  EXPECT_FALSE(console.has_quit());
  EXPECT_EQ(list().selected()->key, "quarterly-export");
  console.press("Esc");
  EXPECT_EQ(list().rows(), 4);
  EXPECT_EQ(list().selected()->key, "quarterly-export");
}

TEST(ConsoleSecrets, OnlyThePasswordIsHiddenAndTheRestOfItsTextStays) {
  EXPECT_EQ(shown_value("--db_pass", "x"), "(hidden)");
  EXPECT_EQ(
      shown_value("a", R"(pg://u:p@h/db?sig=s&n=1 user=x;password=p {"token": "a b", "n": 1})"),
      R"x(pg://u:(hidden)@h/db?sig=(hidden)&n=1 user=x;password=(hidden) {"token": "(hidden)", "n": 1})x");
  for (const char* text :
       {"The security token is expired (Status Code=403)", "s3://b/tokens/dt=1 as etl@corp?", "a:"})
    EXPECT_EQ(shown_value("ErrorMessage", text), text);
}

TEST(ConsoleField, ItEditsByCharactersAndLines) {
  TextField field("東京\nabc");
  for (const Key key : {"Left", "Left", "Up", "é", "Delete", "Down", "Backspace"}) field.press(key);
  EXPECT_EQ(field.text(), "東é\nac");
}

TEST(ConsoleQuery, NamesAreQuotedWhole) {
  EXPECT_EQ(sample_query({{"a.b", "c"}, "x\"; DROP"}, "7"),
            R"(SELECT * FROM "a.b"."c"."x""; DROP" FOR VERSION AS OF 7 LIMIT 5)");
}

TEST(ConsoleQuery, AthenaIsSentOnlyReadOnlyQueries) {
  for (const char* query :
       {"select 1;", "-- x\n(SELECT 'drop;')", "WITH t AS (SELECT 1) SELECT * FROM t",
        "EXPLAIN ANALYZE SELECT 1", "SHOW TABLES", "EXPLAIN (TYPE IO) SELECT 'a/*/b/*' /* c */", "DESC t"})
    EXPECT_NO_THROW(check_only_reads(query)) << query;
  for (const char* query : {"", "DROP TABLE t", "EXPLAIN ANALYZE DELETE FROM t", "SELECT 1; DROP TABLE t",
                            "WITH t AS (SELECT 1) INSERT INTO u SELECT * FROM t",
                            "UNLOAD (SELECT 1) TO 's3://b'", "/* /* */ DROP TABLE t -- */ SELECT 1"})
    EXPECT_THROW(check_only_reads(query), Error) << query;
}

}  // namespace
}  // namespace icekeel::console
