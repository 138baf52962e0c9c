"""The console, in tmux, on the demo and on local tables. Glue and Athena are in lakes/test_console_aws.py."""

import json
import os
import re
import signal

import pyarrow as pa
import pytest

from support.terminal import Terminal, cells


@pytest.fixture
def demo(icekeel):
    with Terminal(icekeel, "--demo") as terminal:
        terminal.shows("shop.clickstream", "Findings")
        yield terminal


def selected(text):
    return re.compile(rf"›[ *]{text}")


def is_framed(screen, width, height):
    """Every line between the header and the status line ends in a border, at the right edge."""
    lines = screen.splitlines()
    return len(lines) == height and all(cells(line) == width and line[-1] in "│┃╮╯┓┛" for line in lines[1:-1])


def test_badges_fill_in_and_health_has_the_findings_the_playbook_and_the_histogram(demo):
    demo.shows(re.compile(r"clickstream +(high|medium)"), re.compile(r"customers +ok"), "small-files")
    demo.press("Enter").type("/playbook").shows("Playbook")
    demo.press("Escape").type("/KiB").shows(re.compile(r"< 128 KiB .* █"))


@pytest.mark.tsan
def test_every_tab_loads_when_it_is_shown(demo):
    demo.press("Enter")
    for tab, *wanted in [
        ("Snapshots", "31 items", "append"),
        ("History", "31 items", "true"),
        ("Manifests", "31 items", "existing"),
        ("Files", "100 items · more available", "country=US"),
        ("Partitions", "8 items", "country=NZ"),
        ("References", "main", "BRANCH"),
        ("Peek", "100 rows · more available", "/item/"),
        ("Schema", "event_id", "identity"),
        ("Storage", "format version", "partitioning"),
        ("Properties", "write.delete.mode"),
        ("Statistics", re.compile(r"country .* 12,240 +0 +BR +US")),
    ]:
        demo.press("Right").shows(f"[{tab}]", *wanted)


def test_pages_load_by_key_and_by_click_and_hold_each_file_once(demo):
    demo.command("tab files").shows("100 items · more available")
    demo.press("l").shows("200 items · more available")
    demo.click("more available").shows("248 items")
    assert "more available" not in demo.screen()
    demo.type("/country=NZ").shows("31 of 248 items")


def test_peek_grows_tenfold_and_follows_the_chosen_snapshot(demo):
    demo.press("j").command("tab peek").shows("shop.customers", "100 rows · more available")
    demo.press("l").shows("1,000 rows · more available")
    demo.press("l").shows("10,000 rows · Peek stops at 10,000")
    demo.press("Escape", "j").command("tab snapshots").shows("shop.orders", "append")
    demo.press("End", "Space").shows("at snapshot")
    demo.command("tab peek").shows("100 rows")
    demo.press("l").shows("1,000 rows")
    demo.press("l").shows("2,000 rows")


def test_enter_drills_from_a_snapshot_to_a_column_chunk_and_escape_comes_back(demo):
    demo.press("j").command("tab snapshots").shows("shop.customers", "append")
    demo.press("Enter").shows("› snapshot", "manifest", "1 item")
    demo.press("Enter").shows(selected("added"), "12,000")
    demo.press("Enter").shows("1 row group")
    demo.press("Enter").shows("4 columns", re.compile(r"customer_id .* 0 +11999"))
    demo.press("Enter").shows("has_bloom_filter")
    demo.press(*["Escape"] * 5).shows("committed (UTC)")


def test_jobs_show_their_runs_and_definitions_without_secrets(demo):
    demo.press("2").shows(re.compile(r"customers-cdc-merge .* FAILED"), "100 items · more available")
    demo.press("F").shows("9 of 100 items · FAILED", "updated concurrently")
    demo.press("F", "F", "F", "F").shows(" 100 items · more")
    demo.press("]").shows("ScriptLocation", re.compile(r"db-password +\(hidden\)"))


def test_crawlers_show_their_state_metrics_and_configuration(demo):
    demo.press("3").shows("Running for", "s3://example-raw/app-logs/")
    demo.press("G").shows("1 of 3 items · FAILED", "Access denied on")
    demo.press("]").shows("MedianRuntimeSeconds")
    demo.press("]").shows("SchemaChangePolicy.UpdateBehavior")


def test_each_source_keeps_its_place_and_a_denial_stays_in_its_pane(demo):
    demo.command("tab files").shows("100 items")
    demo.press("l", "j").shows("200 items")
    demo.press("S").shows("demo-staging", "sandbox.experiments")
    demo.press("2").shows("Jobs are Glue's")
    demo.press("S").shows("glue:GetDatabases", "r tries again", "q quit")
    demo.press("2").shows("glue:GetJobs")
    demo.press("S").shows("demo-production", "[Files]", "200 items")


def test_a_query_runs_only_when_told_and_no_pasted_line_can_tell_it(demo):
    demo.press("Q").shows('SELECT * FROM "shop"."clickstream" LIMIT 5', "Nothing runs until")
    demo.press("Enter").type("-- q").shows("-- q", "Nothing runs until")
    demo.press("C-r").shows("5 rows", "event_id")
    demo.press("Escape", "C-u", "C-u").type("DELETE FROM shop.orders").press("C-r").shows("only reads")


def test_a_paste_is_text_and_never_keys_and_a_draft_is_kept(demo):
    demo.tmux("set-buffer", "SELECT\n\tcount(*) quantity\x12\nFROM\tshop.orders")
    demo.tmux("paste-buffer", "-p")
    demo.press("Q", "C-u").shows("Nothing runs until")
    demo.tmux("paste-buffer", "-p")
    demo.shows("FROM  shop.orders", "Nothing runs until")
    demo.press("C-r").shows("6000")
    demo.press("1").lacks("quantity")
    demo.press("Q").shows("count(*) quantity")


def test_v_queries_the_snapshot_under_the_cursor(demo):
    demo.press("V").shows("Choose a snapshot first")
    demo.press("End").command("tab snapshots").shows("shop.orders", "append")
    oldest = re.search(
        r"› \S+ \S+ +(\d+)", demo.press("End").shows(re.compile(r"append.*\n.*append.*\n.*› 2"))
    )[1]
    demo.press("V").shows(f"FOR VERSION AS OF {oldest} LIMIT 5")
    demo.press("Home").type("SELECT count(*) n FROM (").press(*["Right"] * 9, "End", *["BSpace"] * 8).type(
        ")"
    )
    demo.press("C-r").shows(re.compile(r"› +2000"))


@pytest.mark.tsan
def test_a_query_that_would_run_for_ever_is_cancelled(demo):
    demo.press("Q", "C-u").type("SELECT sum(hash(range)) FROM range(1000000000000000)").press("C-r").shows(
        "loading"
    )
    demo.press("Escape").shows("cancelled")
    demo.press("Escape", "C-u").type("SELECT 6 * 7").press("C-r").shows("42")


def test_the_palette_browses_the_location_and_help_lists_the_keys(demo):
    demo.command("browse").shows("Files of shop.clickstream", selected(".* data/"))
    demo.press("Enter").shows("country=BR/")
    demo.press("Enter").shows(".parquet")
    demo.press("Enter").shows("1 row group")
    demo.press("?").shows("Next source", "Query the snapshot")
    demo.press("x").lacks("Next source")


def test_help_scrolls_in_the_smallest_window(icekeel):
    with Terminal(icekeel, "--demo", size=(40, 12)) as console:
        console.shows("clickstream")
        console.press("?").shows("j and k scroll")
        console.lacks("A click selects")
        console.press(*["j"] * 60).shows("A click selects")
        console.press("k").lacks("A click selects")


def test_the_mouse_selects_opens_and_scrolls(demo):
    demo.click("orders").shows("shop.orders")
    demo.click("Snapshots").shows("[Snapshots]", "append")
    demo.click("append").shows("› snapshot")
    demo.click("2 Jobs").shows("quarterly-export")
    demo.click("quarterly-export", button=65).shows(selected("quarterly-export"))


def test_a_copy_by_osc_52_is_reported_as_sent(demo):
    assert "Copied" not in demo.press("y").shows("Sent to the terminal by OSC 52")
    assert demo.tmux("show-buffer") == '"shop"."clickstream"'


@pytest.mark.parametrize(("status", "channel"), [(0, "xclip"), (1, "tmux")])
def test_a_copy_names_the_program_that_took_it(house, icekeel, status, channel):
    house.fill("id\n1\n", name='db.a"b')
    xclip = icekeel.home / "xclip"
    xclip.write_text(f"#!/bin/sh\ncat >{icekeel.home}/copied; exit {status}\n")
    xclip.chmod(0o755)
    env = {"DISPLAY": "none", "PATH": f"{icekeel.home}:{os.environ['PATH']}"}
    (icekeel.home / "xsel").symlink_to("/bin/false")
    with Terminal(icekeel, "-c", house.folder, env=env, kept=["TMUX"]) as terminal:
        terminal.shows("Findings")
        terminal.press("y").shows(f"Copied with {channel}")
        copied = terminal.tmux("show-buffer") if status else (icekeel.home / "copied").read_text()
    assert copied == '"db"."a""b"'


@pytest.mark.tsan
def test_a_refresh_shows_new_commits_and_a_retry_a_repaired_table_and_nothing_is_written(house, icekeel):
    house.fill("id\n1\n")
    (manifest,) = (path for path in house.folder.rglob("*.avro") if not path.name.startswith("snap-"))
    manifest.rename(icekeel.home / "aside")
    with Terminal(icekeel, "-c", house.folder) as terminal:
        terminal.shows(re.compile(r"› t +error"))
        terminal.command("tab files").shows("[Files]", "r tries again")
        (icekeel.home / "aside").rename(manifest)
        terminal.press("r").shows(selected("data"), selected("t +ok"))
        terminal.command("tab snapshots").shows("append")
        house.fill("id\n2\n")
        before = house.files()
        terminal.press("r").shows("2 items")
        assert terminal.press("q").ended() == 0
    assert house.files() == before


def test_frames_stay_whole_at_every_size_with_wide_characters(icekeel):
    with Terminal(icekeel, "--demo", size=(80, 24)) as terminal:
        terminal.shows("Findings")
        terminal.press("j").command("tab peek").shows("東京", "서울")
        for width, height in [(80, 24), (200, 60), (41, 13), (121, 24)]:
            terminal.resize(width, height)
            for key in "><":
                terminal.press(key).until(lambda s, size=(width, height): is_framed(s, *size), "fitted")
        terminal.resize(30, 8)
        terminal.shows("The window must be")
        assert terminal.press("q").ended() == 0


@pytest.mark.parametrize("env", [{}, {"NO_COLOR": "1"}], ids=["colour", "none"])
def test_colour_is_used_unless_it_is_refused(icekeel, env):
    with Terminal(icekeel, "--demo", env=env) as terminal:
        terminal.shows(selected("clickstream"), "[Health]", "small-files")
        assert bool(re.search(r"\x1b\[(\d+;)*[39][0-7]m", terminal.screen("-e"))) == (not env)


def test_escape_sequences_in_names_and_values_are_shown_and_not_obeyed(house, icekeel):
    attack = "\x1b]2;owned\x07\x1b[2J\u202e"
    house.fill(pa.table({attack: [attack]}), "--property", f"note={attack}", "--partition-by", f'"{attack}"')
    with Terminal(icekeel, "-c", house.folder, size=(200, 40)) as terminal:
        terminal.shows("Findings")
        for tab in ("peek", "schema", "properties", "partitions", "statistics"):
            assert is_framed(
                terminal.command(f"tab {tab}").shows(f"[{tab.title()}]", r"\x1b]2;owned"), 200, 40
            )
        terminal.press("Enter", "Enter").shows(r"\x1b]2;owned")
        assert "owned" not in terminal.state("pane_title")


def test_every_configured_catalog_and_aws_profile_is_a_source(house, icekeel):
    house.fill("id\n1\n")
    catalogs = {"default": {"uri": f"sqlite:///{house.folder}/catalog.db"}, "broken": {"type": "sql"}}
    (icekeel.home / ".pyiceberg.yaml").write_text(json.dumps({"catalog": catalogs}))
    (icekeel.home / ".aws").mkdir()
    (icekeel.home / ".aws/config").write_text("[profile data]\nregion = eu-west-1\n")
    with Terminal(icekeel, "--regions", "ap-south-1") as terminal:
        terminal.shows("default  source 1 of 6", "db.t")
        terminal.press("S").shows("broken", "has no usable")
        terminal.type(":source:").shows("glue us-east-1", "glue data eu-west-1", "glue data ap-south-1")


@pytest.mark.parametrize("name", ["SIGTERM", "SIGINT", "SIGHUP", "SIGQUIT", "SIGSEGV", "SIGABRT"])
def test_the_terminal_is_restored_after_a_signal(demo, name):
    number = getattr(signal, name)
    demo.signal(number)
    assert demo.ended() == 128 + number
    assert name in ("SIGQUIT", "SIGSEGV", "SIGABRT") or not list(demo.temporary.iterdir())


@pytest.mark.parametrize("key", ["q", "C-c"])
def test_quitting_restores_the_terminal_and_removes_the_demo(demo, key):
    assert demo.press(key).ended() == 0
    assert not list(demo.temporary.iterdir())


def test_a_wrong_catalog_or_no_terminal_is_an_ordinary_error(icekeel):
    assert "needs a terminal" in icekeel.run("console", "--demo", status=2).err
    with Terminal(icekeel, "-c", "nowhere") as terminal:
        assert terminal.ended() == 1
        terminal.shows("catalog 'nowhere' is not")
