"""Reports as Chromium prints them on A4."""

import re
import subprocess

import pytest

from inputs import loads

# A4 is 595 points wide, and the margins are 34.
PRINTED_AREA = ["-x", "32", "-y", "0", "-W", "532", "-H", "842"]


@pytest.fixture
def printed(browser, tmp_path):
    """Prints the open page, and returns the text that lies within the margins."""

    def text():
        browser.print_on_a4(tmp_path / "page.pdf")
        words = ["pdftotext", "-raw", *PRINTED_AREA, tmp_path / "page.pdf", "-"]
        return squeezed(subprocess.check_output(words, text=True))

    return text


def squeezed(text):
    return re.sub(r"\s", "", text)


def missing(texts, paper):
    return [text for text in texts if squeezed(text) not in paper]


def test_a_run_keeps_its_diagram_rows_columns_and_legends(run_page, printed):
    on_screen = run_page.each("main", "node.innerText")
    assert "load31." not in on_screen[0]
    paper = printed()
    assert missing(["Core 7", "8 × hbm2-2000", "Show Bandwidth", "peak (dashed)"], paper) == []
    assert missing([f"load{i}." for i in range(32)], paper) == []
    assert missing(run_page.each("th span") + run_page.each("#parts td"), paper) == []
    assert "Previous" not in paper and "CSV" not in paper
    assert run_page.each("main", "node.innerText") == on_screen


def test_charts_are_drawn_again_at_the_size_that_they_get(run_page, printed):
    assert "Intensity(MAC/B)" in printed()
    run_page.evaluate("dispatchEvent(new Event('beforeprint'))")
    scales = run_page.each("svg.paper", "[node.getScreenCTM().a, node.getScreenCTM().d]")
    assert len(scales) == len(run_page.each("canvas"))
    assert scales == [pytest.approx([1, 1], rel=0.01)] * len(scales)


def test_a_study_keeps_its_metric_and_every_column_with_its_keys(study_page, printed):
    study_page.choose("#heat-map", "Metric", "energy_pj")
    paper = printed()
    heat_map = paper[paper.index("Heatmap"):paper.index("Paretofront")]
    assert "Metricenergy_pj" in heat_map and "energy_pj:" in heat_map
    assert missing(study_page.each("#points :is(th span, td)"), paper) == []
    parts = int(re.search(r"part1of(\d+?)workload", paper)[1])
    assert parts > 2 and paper.count("loads.json4B28") == parts


def test_a_wide_heat_map_keeps_its_cells(browser, report, printed):
    sweep = {"dma.packet": [f"{64 * i} B" for i in range(1, 15)]}
    study = {"config": "generic", "workloads": ["loads.json"], "sweep": sweep}
    browser.open(report("sweep", study) / "report.html")
    paper = printed()
    assert missing(sweep["dma.packet"], paper[paper.index("Heatmap"):paper.index("Pareto")]) == []


def test_rows_that_are_left_out_are_counted(browser, report, printed):
    names = [f"{'ab'[i < 30]}{i}" for i in range(1100)]
    browser.open(report("run", "generic", loads(names, step=1)) / "report.html")
    browser.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert "the first 1,000 of 1,101 rows" in browser.each("#operations .paper")[0]
    browser.evaluate("""
        const filter = document.querySelector('#operations input');
        filter.value = 'b2';
        filter.dispatchEvent(new Event('input'));""")
    assert missing(['11 of 1,101 rows match "b2"', "b29"], printed()) == []
