"""Runs a snippet as a program of its own."""

import subprocess
import sys
import textwrap


def start(code, *arguments, **options):
    command = [sys.executable, "-c", textwrap.dedent(code), *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def finish(process):
    """Its output, provided that it ended well and printed no traceback."""
    try:
        output, errors = process.communicate(timeout=180)
    finally:
        process.kill()
    assert process.returncode == 0, errors
    assert "Traceback" not in errors, errors
    return output


def run(code, *arguments, **options):
    return finish(start(code, *arguments, **options))
