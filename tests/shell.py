"""Reads a command line as this system's shell does."""

import json
import subprocess
import sys


def words_of(line):
    """The arguments that the program named first would be given."""
    echo = f'"{sys.executable}" -c "import json, sys; print(json.dumps(sys.argv[2:]))" {line}'
    return json.loads(subprocess.check_output(echo, shell=True))
