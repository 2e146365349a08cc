"""What the program's messages become."""


class MillraceError(Exception):
    """The program failed or could not be started. The exception's text is its message."""


class InputError(MillraceError, ValueError):
    """The program refused a config, a workload, a study or an option."""


class SimulationError(MillraceError):
    """The simulation could not finish, or failed its own checks."""


class MillraceWarning(UserWarning):
    """There is a result, but a part of the workload was left out or some points failed."""
