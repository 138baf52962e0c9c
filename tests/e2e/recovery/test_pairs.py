"""Commands paused against each other: a sample of `./dev crash --pairs`, and the pairs that risk the most."""

import pytest

from crash.campaign import STORES, PairCampaign
from crash.lake import Variant
from crash.pairs import BY_NAME, Player
from crash.sandboxes import TABLE, Pause

pytestmark = pytest.mark.xdist_group("pairs")
VARIANTS = {"disk": Variant("path", 3), "minio": Variant("sqlite", 2)}


@pytest.fixture(scope="module")
def campaign(tmp_path_factory):
    with PairCampaign(tmp_path_factory.mktemp("pairs"), seed=1) as running:
        yield running


def part_way(stage, command, share):
    return Pause(max(1, round(stage.count_points(command)["changes"] * share)), "changes")


@pytest.mark.parametrize("number", range(6))
def test_a_seeded_pair_leaves_every_ref_with_its_rows(campaign, number):
    store, _, first, second, rng = campaign.draw(number)
    assert campaign.run(store, VARIANTS[store], first, second, rng) != "missed"


@pytest.mark.parametrize("store", STORES)
@pytest.mark.parametrize("share", [0.3, 0.6])
@pytest.mark.parametrize("names", [("expire", "recover-due"), ("purge", "recover")], ids="-".join)
def test_a_snapshot_that_is_restored_during_a_cleanup_is_whole_or_refused(campaign, store, share, names):
    stage = campaign.stage(store, VARIANTS[store])
    cleanup, restorer = (BY_NAME[name] for name in names)
    pauses = part_way(stage, cleanup, share), part_way(stage, restorer, 0.25)
    assert stage.run(cleanup, restorer, *pauses) != "missed"


def test_the_judge_notices_a_lost_file_and_a_commit_that_nobody_reported(campaign):
    stage = campaign.stage("disk", VARIANTS["disk"])
    stage.sandbox.restore(stage.start)
    load = Player(stage, "first", BY_NAME["load"], None)
    load.play()
    stage.judge([load])

    stage.sandbox.run("load", TABLE, stage.fields["feed"])
    with pytest.raises(AssertionError, match="main has the ids"):
        stage.judge([load])

    table = stage.sandbox.table()
    (task, *_) = table.scan(snapshot_id=table.refs()["kept"].snapshot_id).plan_files()
    stage.sandbox.remove(task.file.file_path)
    with pytest.raises(FileNotFoundError):
        stage.judge([load])
