"""Writes docs/reference.md, or the file named as an argument, from what `hpo --help` prints."""

import os
import re
import subprocess
import sys
from pathlib import Path

DOCS = Path(__file__).resolve().parent
WIDTH = 80
INTRODUCTION = """\
# Command reference

This page is generated from `hpo --help` by `python docs/make_reference.py`. [Running studies](commands.md) explains
budgets, files and output formats.
"""


def help_of(*command: str) -> str:
    return subprocess.check_output(
        [sys.executable, "-m", "hpo_cli", *command, "--help"],
        cwd=DOCS.parent,  # so that it describes this checkout, whichever copy is installed
        env=os.environ | {"COLUMNS": str(WIDTH)},
        encoding="utf-8",
    )


def section(*command: str) -> str:
    return f"## `{' '.join(['hpo', *command])}`\n\n```text\n{help_of(*command).rstrip()}\n```\n"


def reference() -> str:
    commands = re.findall(r"^  (\S+)", help_of().partition("\nCommands:\n")[2], re.MULTILINE)
    return "\n".join([INTRODUCTION, section(), *map(section, commands)])


if __name__ == "__main__":
    output = Path(sys.argv[1]) if len(sys.argv) > 1 else DOCS / "reference.md"
    output.write_text(reference(), encoding="utf-8", newline="\n")
