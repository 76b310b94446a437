"""A program written against a release keeps working: its names, positions and flags all still exist."""

import json
from pathlib import Path

import pytest

from tests import interface

RELEASES = sorted((Path(__file__).parent / "saved").glob("interface-*.json"))


def breaks(released, present):
    """Why a call with the released parameters might now fail."""
    positional = [name.rstrip("=") for name in released if not name.startswith("*")]
    if [name.rstrip("=") for name in present[: len(positional)]] != positional:
        yield "a position moved"
    was_optional, is_optional = (
        {name.strip("*="): name.endswith("=") for name in listed} for listed in (released, present)
    )
    if set(was_optional) - set(is_optional):
        yield "a parameter went"
    if any(was_optional.get(name, True) and not optional for name, optional in is_optional.items()):
        yield "a parameter is newly required"


@pytest.mark.parametrize("file", RELEASES, ids=lambda file: file.stem)
def test_all_that_was_released_is_still_there(file):
    released, names, flags = json.loads(file.read_text()), interface.names(), interface.flags()
    assert set(released) - set(names) - set(flags) == set()
    assert [
        (name, *why)
        for name in names
        if name in released and (why := list(breaks(released[name], names[name])))
    ] == []
    assert [
        (name, flag) for name in flags for flag in released.get(name, []) if flag not in flags[name]
    ] == []


@pytest.mark.parametrize(
    "present, n_breaks",
    [("a b= c= *k=", 0), ("a b= k=", 0), ("b= a *k=", 1), ("a b=", 1), ("a b *k=", 1), ("a *b= *k=", 1)],
)
def test_that_check_tells_a_break_from_an_addition(present, n_breaks):
    assert len(list(breaks(["a", "b=", "*k="], present.split()))) == n_breaks
