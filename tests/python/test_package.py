"""The Python package, against the built program."""

import json
import os
import runpy
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy
import pandas
import pytest

import millrace

ROOT = Path(__file__).parents[2]
PROGRAM = os.environ["MILLRACE_PROGRAM"]

LOAD = {
    "params": {"size": 4096},
    "tensors": {
        "a": {"shape": ["$size"], "dtype": "i8", "in": "dram"},
        "b": {"shape": ["$size"], "dtype": "i8", "in": "l1:0"},
    },
    "ops": [{"op": "copy", "name": "=load", "from": "a", "to": "b"}],
}


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("load.json").write_text(json.dumps(LOAD))


def stand_in(monkeypatch, script):
    Path("stand-in").write_text(f"#!/bin/sh\n{script}\n")
    Path("stand-in").chmod(0o755)
    monkeypatch.setenv("MILLRACE_PROGRAM", "./stand-in")


def test_a_run_returns_what_the_program_writes():
    words = "run generic load.json --set=l2.size=8MiB --param=size=512 --json=-".split()
    expected = json.loads(subprocess.check_output([PROGRAM, *words]))
    assert millrace.run("generic", "load.json", {"l2.size": "8 MiB"}, {"size": 512}) == expected
    assert expected["memories"]["dram"]["read_bytes"] == 512


def test_a_name_a_path_and_a_dict_give_the_same_run():
    Path("-odd name.json").write_text('{"extends": "generic"}')
    configs = ["generic", "-odd name.json", Path("-odd name.json"), {"extends": "generic"}]
    workloads = ["load.json", Path("load.json"), LOAD, LOAD]
    assert len({millrace.run(*inputs)["time_ns"] for inputs in zip(configs, workloads)}) == 1


def test_a_path_object_is_never_a_shipped_name():
    with pytest.raises(millrace.InputError, match="there is no file"):
        millrace.run(Path("generic"), LOAD)


def test_paths_in_a_dict_are_relative_to_the_working_folder():
    Path("base.json").write_text('{"extends": "generic", "cores": {"count": 3}}')
    Path("generic").mkdir()
    assert millrace.run({"extends": "base.json"}, LOAD)["config"]["cores"]["count"] == 3
    assert millrace.run({"extends": "generic"}, LOAD)["config"]["cores"]["count"] == 4


def test_a_study_finds_a_model_by_its_folder():
    Path("tiny").mkdir()
    Path("tiny/config.json").write_text(
        '{"model_type": "gpt2", "n_layer": 1, "n_embd": 32, "n_head": 2, "vocab_size": 64}'
    )
    study = {"config": "generic", "workloads": ["tiny"], "set": {"params.context": 4}}
    assert millrace.sweep(study, out="out")["model.tokens_per_s"][0] > 0


def test_values_of_every_type_reach_the_program():
    settings = {"cores": {"count": numpy.int64(2)}, "l2": None, "fabric.multicast": True}
    config = millrace.run("generic", LOAD, set=settings, exact=True, out=Path("out"))["config"]
    assert config["cores"]["count"] == 2 and not config.get("l2")
    assert config["fabric"]["multicast"] and config["simulation"]["exact"]
    assert Path("out/report.html").exists()


def test_samples_add_the_spread():
    assert millrace.run("generic", LOAD, samples=2)["spread"]["samples"] == 2


def test_a_refusal_carries_the_message():
    with pytest.raises(millrace.InputError) as refusal:
        millrace.run({"extends": "generic", "cores": {"cont": 2}}, LOAD)
    assert str(refusal.value).startswith("config.json: cores.cont: unknown key 'cont'; did you")
    with pytest.raises(millrace.InputError, match="--jobs"):
        millrace.sweep("l2-dlrm", out="out", jobs=0)


def test_a_warning_of_the_program_is_a_warning_here():
    with pytest.warns(millrace.MillraceWarning, match="query_block") as caught:
        millrace.run("generic", "bert-base", params={"query_block": 8, "context": 8})
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    "script, message",
    [
        ("printf 'millrace: 3%% took 10 s\\nmillrace: stalled\\n  on a\\n' >&2; exit 3",
         "stalled\n  on a"),
        ("kill -9 $$", "the program was ended by signal 9"),
    ],
)
def test_an_unfinished_run_is_another_error(monkeypatch, script, message):
    stand_in(monkeypatch, script)
    with pytest.raises(millrace.SimulationError) as failure:
        millrace.run("generic", LOAD)
    assert str(failure.value) == message


def test_a_missing_program_is_named(monkeypatch):
    monkeypatch.setenv("MILLRACE_PROGRAM", "./absent")
    with pytest.raises(millrace.MillraceError, match="MILLRACE_PROGRAM is './absent'"):
        millrace.run("generic", LOAD)


def test_an_interrupt_lets_the_program_clean_up(monkeypatch):
    stand_in(monkeypatch, "trap 'touch ended; exit' TERM; touch begun; while sleep 0.1; do :; done")
    script = (
        "import millrace, signal; signal.signal(signal.SIGINT, signal.default_int_handler); "
        "millrace.run('generic', 'resnet50')"
    )
    with subprocess.Popen([sys.executable, "-c", script]) as caller:
        while not Path("begun").exists():
            assert caller.poll() is None
            time.sleep(0.05)
        time.sleep(0.2)
        caller.send_signal(signal.SIGINT)
    assert Path("ended").exists()


def test_parts_of_a_result_are_frames():
    result = millrace.run("generic", LOAD)
    assert millrace.frame(result)[["name", "bytes"]].values.tolist() == [["=load", 4096]]
    memories = millrace.frame(result, "memories")
    assert memories.loc["l1", "write_bytes"] == 4096
    latency = result["memories"]["dram"]["read_latency_ns"]["p99"]
    assert memories.loc["dram", "read_latency_ns.p99"] == latency
    path = millrace.frame(result, "critical_path_ns")["critical_path_ns"]
    assert path.sum() == pytest.approx(result["time_ns"])
    with pytest.raises(ValueError, match="single value"):
        millrace.frame(result, "time_ns")


def test_a_sweep_is_a_frame_with_the_columns_of_its_table_and_resumes():
    study = {
        "config": "generic",
        "workloads": [{"workload": "load.json", "name": "=load"}],
        "sweep": {"params.size": numpy.array([256, 512]), "dram.channels": range(1, 3)},
    }
    points = millrace.sweep(study, out="out", jobs=1)
    assert list(points.columns) == list(pandas.read_csv("out/results.csv").columns)
    assert points["memories.dram.read_bytes"].tolist() == [256, 256, 512, 512]
    assert set(points["workload"]) == {"=load"}

    stored = Path("out", points["result"][0])
    written = stored.stat().st_mtime_ns
    assert millrace.sweep(study, out="out").equals(points)
    assert stored.stat().st_mtime_ns == written


def test_a_failed_point_keeps_its_row():
    study = {"config": "generic", "workloads": "load.json", "sweep": {"params.size": [64, 2**30]}}
    Path("study.json").write_text(json.dumps(study))
    with pytest.warns(millrace.MillraceWarning, match="1 point failed"):
        points = millrace.sweep("study.json", out="out")
    assert points["status"].tolist() == ["ok", "failed"]
    assert "'b'" in points["reason"][1] and pandas.isna(points["time_ns"][1])


def test_the_package_has_the_version_of_the_program():
    version = subprocess.check_output([PROGRAM, "--version"], text=True).split()[1]
    assert f'version = "{version}"' in (ROOT / "scripts/python/pyproject.toml").read_text()


def test_the_example_draws_its_plot(monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "agg")
    example = runpy.run_path(str(ROOT / "docs/example/dram_channels.py"))
    assert example["times"].loc[1, 8] == pytest.approx(example["result"]["time_ns"] / 1000)
    assert Path("dram_channels.png").read_bytes().startswith(b"\x89PNG")
