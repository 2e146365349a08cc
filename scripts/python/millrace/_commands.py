"""The package's functions. They import pandas only to make a frame, as that is slow."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from ._inputs import Folder, Source, argument, assignments, options
from ._program import call

if TYPE_CHECKING:
    import pandas


def run(
    config: Source,
    workload: Source,
    set: Mapping[str, Any] | None = None,
    params: Mapping[str, Any] | None = None,
    *,
    out: Folder | None = None,
    exact: bool = False,
    samples: int | None = None,
) -> dict[str, Any]:
    """Simulates a workload, and returns what `millrace run --json` writes.

    `config` and `workload` are each a shipped name, a path, or a dict with a file's content.
    `set` overrides config keys, and `params` sets the workload's parameters. The other arguments
    are the program's options of the same names.
    """
    flags = assignments("--set", set) + assignments("--param", params)
    flags += options(out=out, exact=exact, samples=samples)
    with TemporaryDirectory(prefix="millrace-") as scratch:
        inputs = [
            argument(config, Path(scratch, "config.json")),
            argument(workload, Path(scratch, "workload.json")),
        ]
        return call("run", flags, inputs, scratch)


def sweep(
    study: Source,
    out: Folder,
    set: Mapping[str, Any] | None = None,
    params: Mapping[str, Any] | None = None,
    *,
    jobs: int | None = None,
    exact: bool = False,
    samples: int | None = None,
) -> pandas.DataFrame:
    """Runs a study, and returns a row for each point with the columns of `results.csv`.

    `study` is a shipped name, a path, or a dict with a file's content. The folder `out` gets the
    report and each point's result, which a later call reuses. A point that fails gives a
    `MillraceWarning`, and its row has the `status` "failed" and a `reason`.
    """
    import pandas

    flags = assignments("--set", set) + assignments("--param", params)
    flags += options(out=out, jobs=jobs, exact=exact, samples=samples)
    with TemporaryDirectory(prefix="millrace-") as scratch:
        table = call("sweep", flags, [argument(study, Path(scratch, "study.json"))], scratch)
    return pandas.DataFrame(table["points"])


def frame(result: Mapping[str, Any], part: str = "ops") -> pandas.DataFrame:
    """Returns a part of a run's result, such as "ops", "memories" or "links", as a table.

    Rows that have names are indexed by them. A nested figure gets a column such as
    `read_latency_ns.p99`.
    """
    import pandas

    rows = result[part]
    if isinstance(rows, list):
        return pandas.json_normalize(rows)
    if not isinstance(rows, Mapping):
        raise ValueError(f"'{part}' is a single value, not a table")
    figures = [row if isinstance(row, Mapping) else {part: row} for row in rows.values()]
    return pandas.json_normalize(figures).set_index(pandas.Index(list(rows), name="name"))
