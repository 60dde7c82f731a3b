# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The project's C++ files, what they include, and how a build compiles them."""

import json
import re
import shlex
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


@cache
def includes_of(file: Path) -> list[str]:
    """The names in a file's #include lines."""
    return re.findall(r'^\s*#\s*include\s*[<"](.+?)[>"]', file.read_text(), re.MULTILINE)


@cache
def commands_of(build: Path) -> dict[Path, list[str]]:
    """The command, less its files, for each file that a build compiles."""
    database = build / "compile_commands.json"
    if not database.exists():
        raise SystemExit(f"{build} is not configured: run scripts/test first")
    commands = {}
    for entry in json.loads(database.read_text()):
        words = shlex.split(entry["command"])
        commands[Path(entry["file"])] = words[: words.index("-o")]
    return commands


def compiler_for(builds: list[Path], folder: str) -> list[str] | None:
    """The command of the first build that compiles something in `folder`."""
    for build in builds:
        for file, command in commands_of(build).items():
            if file.is_relative_to(ROOT / folder):
                return command
    return None
