"""No output repeats a secret, however short it is."""

import pytest


@pytest.mark.parametrize("password", ["q7", "q7/x@y", "q7 and more", "77/q7"])
@pytest.mark.parametrize("scheme", ["s3", "gs"])
def test_a_password_in_a_location_is_refused_and_never_shown(house, scheme, password):
    house.fill("id\n1\n")
    location = f"{scheme}://me:{password}@lake/db/t"
    for command in (
        ["doctor", location, "--json"],
        ["load", "db.t", location],
        ["create", "db.u", "--schema", "id int", "--location", location],
    ):
        done = house.run(*command, status=None)
        assert "keys cannot be part of a location" in done.err
        assert "q7" not in done.out + done.err


def test_a_property_is_shown_without_its_secret(house):
    house.fill("id\n1\n")
    before = house.head()
    properties = ["db.pwd=q7", "source=postgresql://me:q7@host/db", "link=https://host/a?sig=q7"]
    shown = house.run("alter", "db.t", *(word for pair in properties for word in ("--property", pair))).out
    house.fill("id\n2\n")
    shown += house.run("diff", "db.t", before, "main").out + house.run("inspect", "db.t", "properties").out
    assert "q7" not in shown
    assert shown.count("me:(hidden)@host") == 3
