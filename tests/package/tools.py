"""Runs the tools that a user of an installation would."""

import os
import subprocess

CMAKE = os.environ.get("CMAKE", "cmake")


def output_of(*command, source=None, **variables):
    process = subprocess.run(
        command, input=source, capture_output=True, text=True, env=os.environ | variables
    )
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout
