"""The progress bar, on a run that is slow because its input is held back."""

import contextlib
import os
import pty
import subprocess
import time

import pytest
from program import BANNER, command


@pytest.mark.parametrize("open_channel", [pty.openpty, os.pipe])
def test_the_bar_appears_only_on_a_terminal(open_channel):
    ours, theirs = open_channel()
    process = subprocess.Popen(
        command("info", "-"), stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=theirs
    )
    os.close(theirs)
    process.stdin.write(f"{BANNER}1 1 200001\n".encode() + b"1 1 1\n" * 200_000)  # More than a pipe holds.
    time.sleep(0.4)
    assert b"1 x 1" in process.communicate(b"1 1 1\n", timeout=60)[0]
    shown = b""
    with contextlib.suppress(OSError):  # A terminal ends with an error.
        while more := os.read(ours, 4096):
            shown += more
    os.close(ours)
    if open_channel is os.pipe:
        assert shown == b""
    else:
        *_, bar, wiped, rest = shown.decode().split("\r")
        assert bar.startswith("reading ")
        assert (wiped, rest) == (" " * len(bar), "")
