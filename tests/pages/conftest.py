"""The browser, and the reports that several tests read."""

import json
import os
import shutil
import subprocess

import pytest

from chromium import Chromium
from inputs import NAMES, STUDY, loads


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    if not (shutil.which("chromium") and shutil.which("pdftotext")):
        pytest.skip("there is no chromium or no pdftotext")
    chromium = Chromium(tmp_path_factory.mktemp("browser"))
    yield chromium
    chromium.close()


@pytest.fixture(scope="session")
def report(tmp_path_factory):
    """Runs a command in which each dict stands for a file, and returns its output folder."""

    def run(*words):
        folder = tmp_path_factory.mktemp("report")
        (folder / "loads.json").write_text(json.dumps(loads(["a", "b"])))
        command = [os.environ["MILLRACE_PROGRAM"]]
        for word in words:
            if isinstance(word, dict):
                (folder / "mine.json").write_text(json.dumps(word))
            command.append("mine.json" if isinstance(word, dict) else word)
        subprocess.run([*command, "--out=out"], cwd=folder, check=True)
        return folder / "out"

    return run


@pytest.fixture(scope="session")
def run_folder(report):
    return report("run", "generic", loads(NAMES), "--set=cores.count=8")


@pytest.fixture(scope="session")
def study_folder(report):
    return report("sweep", STUDY)


@pytest.fixture
def run_page(browser, run_folder):
    browser.open(run_folder / "report.html")
    return browser


@pytest.fixture
def study_page(browser, study_folder):
    browser.open(study_folder / "report.html")
    return browser
