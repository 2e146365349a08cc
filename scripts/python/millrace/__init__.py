"""Runs the Millrace simulator, and returns its results as dicts and pandas frames."""

from ._commands import frame, run, sweep
from ._errors import InputError, MillraceError, MillraceWarning, SimulationError

__all__ = [
    "InputError",
    "MillraceError",
    "MillraceWarning",
    "SimulationError",
    "frame",
    "run",
    "sweep",
]
