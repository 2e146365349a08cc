"""A page says what the result says."""

import csv
import json

import pytest

from inputs import loads, tensor

CURVES = """Object.fromEntries(Chart.getChart(node).data.datasets.map(
    ({ label, data }) => [label, data.map(({ point }) => point.settings)]))"""


def column(page, section, heading):
    index = page.each(f"{section} th span").index(heading)
    return page.each(f"{section} td:nth-child({index + 1})")


def test_among_a_hundred_cores_one_that_only_waits_for_memory_shows(browser, report):
    workload = {
        "tensors": {"far": tensor("dram", 400_000), "near": tensor("l1:70", 400_000)},
        "ops": [{"op": "copy", "from": "far", "to": "near"}],
    }
    folder = report("run", "generic", workload, "--set=cores.count=100", "--set=dram.channels=1")
    browser.open(folder / "report.html")
    fullest = browser.each("#machine svg > g:has(> .box):not(:has(.name))", """{
        const [track, ...bars] = node.querySelectorAll('rect:not(.box)');
        const marks = bars.filter((bar) => bar.getAttribute('fill') !== track.getAttribute('fill'));
        return Math.max(...marks.map((bar) => bar.getBBox().width)) / track.getBBox().width; }""")
    assert fullest[70] > 0.95 and fullest[:70] + fullest[71:] == [0] * 99


def test_shares_within_dram_are_of_dram(run_page, run_folder):
    picture = run_page.save("#energy .panel:last-child", "SVG")[1].decode()
    energy = json.loads((run_folder / "result.json").read_text())["dram_energy_pj"].values()
    assert f">{max(energy) / sum(energy):.0%}<" in picture


def test_a_small_peak_keeps_its_digits_and_the_title_names_the_settings(browser, report):
    settings = ["l2.clock=100MHz", "l2.banks=1", "l2.bank_width=4B"]
    workload = loads(["a"])
    workload["tensors"]["m"]["in"] = "l2"
    browser.open(report("run", "generic", workload, *(f"--set={s}" for s in settings))
                 / "report.html")
    assert browser.each("head title") == [f"mine on generic with {', '.join(settings)} · Millrace"]
    assert "of 0.4 GB/s" in browser.each("#machine")[0]
    assert "peak 0.4 GB/s" in browser.each("#bandwidth-over-time")[0]
    assert ">l2: 0.4 GB/s<" in browser.save("#roofline", "SVG")[1].decode()


def test_with_three_objectives_the_chart_has_the_front_of_the_table(study_page, study_folder):
    with open(study_folder / "results.csv") as file:
        front = [[row["fabric.width"], row["cores.count"], row["l2.banks"]]
                 for row in csv.DictReader(file) if row["pareto"] == "true"]
    for across in "fabric.width", "l2.banks":
        study_page.choose("#pareto-front", "Across", across)
        curves = study_page.each("#pareto-front canvas", CURVES)[0]
        assert sorted(curves["on the front"]) == sorted(front)
        assert sorted(curves["best in these two axes alone"]) != sorted(front)


def test_points_come_by_rank_and_their_keys_stay_in_sight(study_page):
    assert column(study_page, "#points", "rank") == [str(rank) for rank in range(1, 13)]
    places = study_page.evaluate("""(async () => {
        await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
        const scroller = document.querySelector('#points .scroll');
        return [0, 2000].map((left) => {
          scroller.scrollLeft = left;
          const { cells } = scroller.querySelector('tbody tr');
          return [...cells].map((cell) => cell.getBoundingClientRect().x);
        }); })()""")
    assert places[1][:4] == pytest.approx(places[0][:4], abs=4)
    assert places[1][4] == pytest.approx(places[0][4] - 2000, abs=1)


def test_the_table_of_points_begins_with_the_objectives(study_page):
    headings = study_page.each("#points th span")
    assert headings[headings.index("remark") + 1:][:2] == ["time_ns", "energy_pj"]


def test_one_key_cannot_be_both_the_axis_and_the_curves(study_page):
    study_page.choose("#curves", "A curve for each", "fabric.width")
    assert study_page.each("#curves select", "node.value")[1:] == ["cores.count", "fabric.width"]
    curves = study_page.each("#curves canvas", CURVES)[0]
    assert [len(points) for points in curves.values()] == [2, 2, 2]


def test_a_comparison_counts_lone_operations_apart_and_sorts_by_time(browser, report):
    # A load's size, and with it its time, goes by its place in the list.
    first, second = (
        report("run", "generic", loads(names.split(), step=4096), "--set=fabric.width=1B")
        for names in ("same grows shrinks gone", "same shrinks new newer grows")
    )
    browser.open(report("compare", first, second) / "report.html")
    note = browser.each("#operations .note")[0]
    assert note.startswith("Of 4 operations in both, ") and "Only in A: 1. Only in B: 2." in note
    assert column(browser, "#operations", "Name")[:2] == ["grows", "shrinks"]
    for first_name in "grows", "shrinks":
        browser.click("#operations thead", "Duration B − A")
        assert column(browser, "#operations", "Name")[0] == first_name
    assert column(browser, "#operations", "Only in")[-3:] == ["A", "B", "B"]


def test_a_point_that_breaks_a_budget_is_marked_and_off_the_front(browser, report):
    # At a byte a nanosecond, the product takes 1 us to load and another to store.
    study = {
        "config": "generic",
        "workloads": ["loads.json"],
        "sweep": {"fabric.width": ["1 B", "32 B", "64 B"]},
        "objectives": {"fabric.width": "min", "time_ns": "min"},
        "budgets": [{"metric": "time_ns", "max": "1.5 us"}],
    }
    browser.open(report("sweep", study) / "report.html")
    assert column(browser, "#points", "rank") == ["1", "2", "–"]
    assert "outside the budgets" in column(browser, "#points", "remark")[2]
    assert "over its budget" in browser.each("#outside-the-budgets td")[1]
    assert ["budget" in cell for cell in browser.each(".heat td")] == [True, False, False]
    curves, front = browser.each("canvas", CURVES)
    assert curves["outside the budgets"] == front["outside the budgets"] == [["1 B"]]
    assert ["32 B"] in front["on the front"] and ["1 B"] not in front["on the front"]


def test_pages_say_what_lies_within_the_scatter(browser, report):
    workload = loads(["a", "b"], step=200_000)
    plain, later, narrow = (
        report("run", "generic", workload, "--samples=4", f"--set={setting}")
        for setting in ("fabric.latency=8cycles", "fabric.latency=9cycles", "fabric.width=8B")
    )
    browser.open(plain / "report.html")
    assert "over 4 samples" in browser.each(".tile")[1]
    for other, verdict in (later, "within"), (narrow, "beyond"):
        browser.open(report("compare", plain, other) / "report.html")
        assert ("within the scatter" in browser.each(".tile")[0]) == (verdict == "within")
        assert column(browser, "#time-and-energy", "Scatter")[0] == verdict

    # The host's latency is of no matter to these loads.
    sweep = {"host.latency": ["100 ns", "200 ns"]}
    study = {"config": "generic", "workloads": ["loads.json"], "sweep": sweep}
    browser.open(report("sweep", study, "--samples=2") / "report.html")
    remarks = ["baseline", "ties with the best, within the baseline's scatter"]
    assert column(browser, "#points", "remark") == remarks
    assert "1 other within its scatter" in browser.each(".tile")[1]


def test_benchmarks_name_their_limit_and_are_compared_with_units(browser, report):
    narrow, wide = (
        report("bench", "generic", "transfer-size/l2/64KiB", f"--set=fabric.width={width}B")
        for width in (1, 2)
    )
    browser.open(narrow / "report.html")
    assert column(browser, "#all-points", "Limited by") == ["fabric"]
    browser.open(report("compare", narrow, wide) / "report.html")
    assert column(browser, "#traffic", "A")[0].endswith(" GB/s")
