"""Iceberg's sink in a Kafka Connect worker. Its checkpoint is its place in the control topic."""

import pytest

from engines.kafka import Connect, running_broker


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    with running_broker(tmp_path_factory.mktemp("broker")) as address:
        yield address


@pytest.fixture
def lake(open_lake):
    return open_lake()


@pytest.fixture
def connect(tmp_path, lake, broker):
    return Connect(tmp_path / "connect", lake, broker)


def write_some_commits(connect, lake):
    for _ in range(3):
        connect.commit(lake.new_rows("connect"))


def resume_and_write(connect, lake):
    with connect.running():
        connect.commit(lake.new_rows("resumed"))


@pytest.mark.parametrize("point", ["after-commit", "before-commit"])
def test_killed_while_the_control_topic_names_its_last_files(connect, lake, point):
    with connect.running():
        write_some_commits(connect, lake)
        connect.hold_at(point)
        connect.produce(lake.new_rows("last"))
        connect.wait_until_held(1)
    assert len(lake.snapshots()) == (4 if point == "after-commit" else 3)
    history = lake.history()

    lake.pass_nights()
    held = lake.held_of(history)
    resume_and_write(connect, lake)

    lake.assert_every_row_is_there_once()
    assert held == []


def test_left_running_with_an_empty_topic(connect, lake):
    with connect.running():
        write_some_commits(connect, lake)
        history = lake.history()
        lake.pass_nights()
        held = lake.held_of(history)
    resume_and_write(connect, lake)

    lake.assert_every_row_is_there_once()
    assert held == []
