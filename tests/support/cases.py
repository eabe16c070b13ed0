from pathlib import Path


def cases(name):
    """The (input, expected) pairs in a fixture file."""
    lines = (Path(__file__).parents[1] / "fixtures" / name).read_text(encoding="utf-8").splitlines()
    return [tuple(line.split(" => ")) for line in lines if line and not line.startswith("#")]
