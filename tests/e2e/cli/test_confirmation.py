"""A yes is for what was shown."""

import os
import pty
import time
from datetime import UTC, datetime

import pytest

from support.advised import answer_prompt


@pytest.mark.parametrize("command", [("drop",), ("upgrade", "--to", "3")])
@pytest.mark.parametrize("is_replaced", [False, True])
def test_a_table_that_takes_the_name_during_the_question_is_left_alone(house, icekeel, command, is_replaced):
    house.fill("id\n1\n")

    def meanwhile():
        if is_replaced:
            house.run("rename", "db.t", "db.old")
        house.fill("id\n2\n", "--location", icekeel.home / "new")

    arguments = (*command, "db.t", "-c", house.folder)
    assert answer_prompt(icekeel, pty.openpty(), "y", *arguments, meanwhile=meanwhile) == is_replaced
    if is_replaced:
        assert (house.load().format_version, house.tuples()) == (2, [(2,)])


def test_the_cut_off_of_orphans_does_not_move_while_the_question_waits(house, icekeel):
    house.fill("id\n1\n")
    old, new = (house.folder / "db/t/data" / name for name in ("old.parquet", "new.parquet"))
    cut_off = time.time() - 3 * 86_400
    for path, modified in ((old, cut_off - 60), (new, cut_off + 1)):
        path.write_bytes(b"1")
        os.utime(path, (modified, modified))
    instant = datetime.fromtimestamp(cut_off, UTC).isoformat()
    arguments = ("orphans", "db.t", "-c", house.folder, "--older-than", instant)
    assert answer_prompt(icekeel, pty.openpty(), "y", *arguments, meanwhile=lambda: time.sleep(2)) == 0
    assert (old.exists(), new.exists()) == (False, True)
