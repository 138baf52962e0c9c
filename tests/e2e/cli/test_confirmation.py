"""A yes is for the table that was shown."""

import pty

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
