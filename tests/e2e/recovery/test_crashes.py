"""Signals, kills and failing disks: a sample of `./dev crash`, and the cases that deserve a name."""

import json
import signal

import pytest

from crash.campaign import Campaign
from crash.durability import assert_durable
from crash.faults import Fault
from crash.lake import TABLE, Variant
from crash.scenarios import BY_NAME, SCENARIOS
from crash.trial import observe

SQLITE, PATH = Variant("sqlite", 2), Variant("path", 3)
either_catalog = pytest.mark.parametrize("variant", [SQLITE, PATH], ids=str)


def is_sync_of_table(call):
    """The receipt is synced too, before anything moves."""
    return call.name == "sync" and ".local" not in call.path.parts and call.path.name != "home"


@pytest.fixture(scope="module")
def campaign(tmp_path_factory):
    return Campaign(tmp_path_factory.mktemp("crashes"), seed=1)


@pytest.fixture
def trial_of(campaign):
    return lambda name, variant=PATH: campaign.trial(BY_NAME[name], variant)


def is_new_data_file(call):
    return call.name == "create" and call.path.suffix == ".parquet"


def is_commit(call):
    if call.name == "remove":
        return call.path.name == "catalog.db-journal"
    return call.name == "rename" and call.new_path.match("v*.metadata.json")


def is_move_to_quarantine(call):
    is_label = call.name == "rename" and call.new_path.name == "README.txt"
    return call.name == "rename" and call.new_path.parent.parent.name == "_quarantine" and not is_label


def calls_after_the_fault(traced):
    return traced.calls[traced.calls.index(traced.hit) + 1 :]


@pytest.mark.parametrize("number", range(len(SCENARIOS)), ids=list(BY_NAME))
def test_a_fault_at_a_random_point_loses_nothing_and_a_second_run_finishes(campaign, number):
    trial, fault, threads = campaign.draw(number)
    assert trial.run(fault, threads) != "missed"


def test_the_campaign_notices_a_lost_file_and_doubled_rows(trial_of):
    trial = trial_of("compact")
    lake = trial.lake
    fault = trial.fault_at("kill", is_new_data_file)
    traced = trial.start(fault)
    lake.lab({"op": "ingest", "table": "t", "rows": 1})
    with pytest.raises(AssertionError, match="neither the old nor the new rows"):
        trial.judge(fault, traced)

    traced = trial.start(fault)
    min(path for path in trial.before.files if path.suffix == ".avro").unlink()
    with pytest.raises((AssertionError, FileNotFoundError)):
        trial.judge(fault, traced)


@either_catalog
def test_a_commit_names_only_synced_files_and_is_synced_before_any_file_leaves(trial_of, variant):
    trial = trial_of("fix", variant)
    calls = trial.start(None).calls
    assert assert_durable(trial.lake, calls, trial.before.files) >= 2

    for is_left_out, complaint in [
        (lambda path: path.suffix == ".parquet", "names what is not synced"),
        (lambda path: path.name == "part=0", "names what is not synced"),
        (lambda path: path.suffix == ".tmp", "named before it was synced"),
        (lambda path: path.name in ("warehouse", "metadata"), "synced"),
    ]:
        fewer = [call for call in calls if not (call.name == "sync" and is_left_out(call.path))]
        with pytest.raises(AssertionError, match=complaint):
            assert_durable(trial.lake, fewer, trial.before.files)


@pytest.mark.parametrize(
    ("kind", "number"),
    [
        ("interrupt", signal.SIGINT),
        ("terminate", signal.SIGTERM),
        ("terminate-twice", signal.SIGTERM),  # As `timeout` does.
        ("hang-up", signal.SIGHUP),
    ],
)
def test_a_signal_stops_a_rewrite_removes_its_files_and_leaves_a_receipt(trial_of, kind, number):
    trial = trial_of("fix")
    traced = trial.start(trial.fault_at(kind, is_new_data_file))

    assert traced.result.status == -number
    assert not any(map(is_new_data_file, calls_after_the_fault(traced)))
    assert trial.lake.files() == trial.before.files
    assert "compact: interrupted" in traced.result.err
    (receipt,) = trial.lake.icekeel.home.rglob("receipts/*.json")
    first, *others = json.loads(receipt.read_text())["steps"]
    assert first["status"] == "failed"
    assert {step["status"] for step in others} == {"skipped"}


def test_a_signal_ends_the_process_at_once_while_there_is_nothing_to_clean_up(trial_of):
    traced = trial_of("fix").start(Fault("interrupt", at=20))
    assert traced.result.status == -signal.SIGINT
    assert traced.calls[-1] is traced.hit


@either_catalog
def test_a_signal_during_a_commit_lets_it_end_and_be_reported(trial_of, variant):
    trial = trial_of("delete-merge", variant)
    fault = trial.fault_at("interrupt", is_commit)
    traced = trial.start(fault)
    assert traced.result.json["status"] == "done"
    assert trial.judge(fault, traced) == "finished"


def test_a_signal_stops_the_moves_to_quarantine_and_the_receipt_counts_those_made(trial_of):
    trial = trial_of("expire-elsewhere")
    fault = trial.fault_at("interrupt", is_move_to_quarantine)
    traced = trial.start(fault)
    assert traced.result.json["steps"][0]["actual"]["objects_quarantined"] == 1
    assert trial.judge(fault, traced) == "partly done"


def test_an_interrupted_export_leaves_no_draft(trial_of):
    lake = trial_of("compact").lake
    lake.restore("start")
    folder = lake.sandbox / "exports"
    folder.mkdir()
    traced = lake.trace(["scan", TABLE, "--out", folder / "rows.csv"], Fault("interrupt", 1, "changes"))
    assert traced.hit.path.parent == folder
    assert traced.result.status == -signal.SIGINT
    assert list(folder.iterdir()) == []


@pytest.mark.parametrize(("variant", "file"), [(SQLITE, "catalog.db*"), (PATH, "metadata/.*.tmp")])
def test_a_disk_that_fills_at_the_commit_is_given_back_what_was_written(trial_of, variant, file):
    trial = trial_of("compact", variant)
    traced = trial.start(
        trial.fault_at("full-disk", lambda call: call.name == "write" and call.path.match(file))
    )
    assert traced.result.status == 1
    assert "Free some space" in traced.result.err
    assert trial.lake.files() == trial.before.files


def test_orphans_takes_the_temporary_file_of_a_killed_commit_and_no_other_hidden_one(trial_of):
    trial = trial_of("compact")
    lake = trial.lake
    temporary = trial.start(trial.fault_at("kill", is_commit)).hit.path
    hidden = temporary.with_name(".notes.tmp")
    hidden.touch()

    lake.run("orphans", TABLE)
    assert temporary.exists()
    lake.run("orphans", TABLE, "--older-than", "0s", "--unsafe-recent", "--no-quarantine")
    assert {path for path in lake.files() - trial.before.files if "_quarantine" not in path.parts} == {hidden}
    assert observe(lake).contents == trial.before.contents


def test_no_metadata_version_leaves_before_an_older_one_that_could_not_be_moved(trial_of):
    trial = trial_of("expire-elsewhere")
    fault = trial.fault_at("io-error", is_move_to_quarantine)
    traced = trial.start(fault)
    assert traced.hit.path.name == "v1.metadata.json"
    assert not any(path.match("v*.metadata.json") for path in trial.before.files - trial.lake.files())
    assert trial.judge(fault, traced) == "partly done"


def test_a_revival_syncs_the_files_that_a_killed_one_moved_back(trial_of):
    trial = trial_of("quarantine-restore-snapshot-moved")
    killed = trial.start(trial.fault_at("kill", is_sync_of_table))
    again = trial.lake.trace(trial.arguments)
    assert assert_durable(trial.lake, killed.calls[:-1] + again.calls, set()) == 1


def test_a_restore_that_was_killed_after_its_last_move_is_finished_by_the_next(trial_of):
    trial = trial_of("quarantine-restore")
    assert trial.run(trial.fault_at("kill", is_sync_of_table)) == "partly done"


def test_fix_searches_a_healthy_table_for_orphans_only_while_it_owes_the_search(trial_of):
    trial = trial_of("fix")
    lake = trial.lake
    calls = trial.clean.numbered("calls")
    listing = next(i for i, call in enumerate(calls, 1) if (call.name, call.path.name) == ("list", "data"))
    trial.start(Fault("kill", listing))
    lake.run("expire", TABLE)

    assert [step["action"] for step in lake.run("fix", TABLE).json["steps"]] == ["orphans"]
    assert trial.unfinished(observe(lake)) is None
    assert lake.run("fix", TABLE).json["steps"] == []
