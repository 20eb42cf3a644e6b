"""Runs the tercet command."""

import json
import os
import subprocess


def command(*words, status=0):
    """What it prints: parsed with --json, and its message if the input is at fault."""
    words = [os.environ["TERCET_PROGRAM"], *map(str, words)]
    done = subprocess.run(words, capture_output=True, encoding="utf-8")
    assert done.returncode == status, done.stderr
    if status == 2:
        return done.stderr
    return json.loads(done.stdout) if "--json" in words else done.stdout
