"""Finds the program, runs it, and turns its messages into warnings and exceptions."""

import json
import os
import re
import shutil
import subprocess
import warnings
from pathlib import Path
from typing import Any

from ._errors import InputError, MillraceError, MillraceWarning, SimulationError

_SOME_POINTS_FAILED = 1
_ERRORS = {2: InputError, 3: SimulationError}

# The program of the same prefix or checkout is of the same version as the package.
_OWN_PROGRAMS = {
    "lib/python3/dist-packages/millrace": "bin/millrace",
    "scripts/python/millrace": "build/millrace",
}


def _find_program() -> str:
    if chosen := os.environ.get("MILLRACE_PROGRAM"):
        if found := shutil.which(chosen):
            return found
        raise MillraceError(f"MILLRACE_PROGRAM is '{chosen}', which is not a program")
    package = str(Path(__file__).resolve().parent)
    own = [
        package.removesuffix(place) + program
        for place, program in _OWN_PROGRAMS.items()
        if package.endswith(f"/{place}")
    ]
    for candidate in [*own, "millrace"]:
        if found := shutil.which(candidate):
            return found
    raise MillraceError(
        "the program `millrace` is not on the PATH; install it, or set MILLRACE_PROGRAM to its path"
    )


def _execute(words: list[str]) -> tuple[int, str, str]:
    with subprocess.Popen(
        [_find_program(), *words],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
    ) as process:
        try:
            output, log = process.communicate()
        except BaseException:
            # Unlike a kill, this lets the program end its own child processes.
            process.terminate()
            process.wait()
            raise
    return process.returncode, output, log


def call(command: str, flags: list[str], inputs: list[str], scratch: str) -> dict[str, Any]:
    """Returns a command's JSON. Messages name the files in `scratch` without that folder."""
    status, output, log = _execute([command, "--json=-", *flags, "--", *inputs])
    log = log.replace(scratch + os.sep, "")
    for warning in re.findall(r"^millrace: warning: (.*)", log, re.MULTILINE):
        warnings.warn(warning, MillraceWarning, stacklevel=3)
    # Progress and warnings come before the message that ends the program.
    message = re.split(r"^millrace: ", log, flags=re.MULTILINE)[-1].strip()
    if status == _SOME_POINTS_FAILED and output:
        warnings.warn(message, MillraceWarning, stacklevel=3)
    elif status < 0:
        raise SimulationError(f"the program was ended by signal {-status}\n{log}".strip())
    elif status != 0:
        raise _ERRORS.get(status, MillraceError)(message)
    document: dict[str, Any] = json.loads(output)
    return document
