"""A program written against a release keeps working. No line is ever taken out of surface.txt."""

from tests.released import surface


def test_all_that_was_released_is_still_offered():
    assert sorted(surface.recorded() - surface.present()) == []


def test_nothing_becomes_public_by_accident():
    assert sorted(surface.present() - surface.recorded()) == [], "if meant for good: python -m tests.released.surface"
