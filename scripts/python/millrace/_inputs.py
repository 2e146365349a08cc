"""Turns Python's values into the program's arguments and files."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

Folder: TypeAlias = str | os.PathLike[str]
Source: TypeAlias = str | os.PathLike[str] | Mapping[str, Any]

# In a config, a trace or a study, these keys may hold paths that are relative to its file.
_PATH_KEYS = {"extends", "device", "file", "config", "workload", "workloads"}


def _is_input(path: str) -> bool:
    """Tells a file, or a model's folder, from a shipped name."""
    return os.path.isfile(path) or os.path.isfile(os.path.join(path, "config.json"))


def _plain(value: Any, key: str = "") -> Any:
    """Returns the value in JSON's types, with each path made absolute."""
    if hasattr(value, "tolist"):  # NumPy's and pandas' numbers and arrays have this.
        value = value.tolist()
    if isinstance(value, Mapping):
        return {name: _plain(member, name) for name, member in value.items()}
    if isinstance(value, (list, tuple, range)):
        return [_plain(item, key) for item in value]
    is_path_key = key.rpartition(".")[2] in _PATH_KEYS
    names_an_input = is_path_key and isinstance(value, str) and _is_input(value)
    if names_an_input or isinstance(value, os.PathLike):
        return str(Path(value).absolute())
    return value


def argument(source: Source, file: Path) -> str:
    """Returns the name or path to give the program. A dict is first written to `file`."""
    if isinstance(source, Mapping):
        file.write_text(json.dumps(_plain(source), indent=2))
        return str(file)
    # A path object never stands for a shipped name.
    return source if isinstance(source, str) else str(Path(source).absolute())


def assignments(flag: str, values: Mapping[str, Any] | None) -> list[str]:
    """Returns an option such as `--set=KEY=VALUE` for each item."""
    return [
        f"{flag}={key}={value if isinstance(value, str) else json.dumps(value)}"
        for key, value in _plain(values or {}).items()
    ]


def options(**values: Folder | int | None) -> list[str]:
    """Returns `--NAME` for each value that is True, and `--NAME=VALUE` for any other given."""
    return [
        f"--{name}" if value is True else f"--{name}={_plain(value)}"
        for name, value in values.items()
        if value is not None and value is not False
    ]
