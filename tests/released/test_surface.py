"""No documented name changes by accident. One that is taken out needs its upgrade step in the changelog."""

from tests.released import surface


def test_the_documented_names_are_those_that_were_recorded():
    assert sorted(surface.present() ^ surface.recorded()) == [], "if that is meant: python -m tests.released.surface"
