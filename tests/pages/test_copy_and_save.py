"""What reaches the clipboard and the folder of downloads."""

import csv
import io
import json
import struct
from xml.etree import ElementTree

from inputs import FORMULAS, MARKUP, NAMES

SVG = "{http://www.w3.org/2000/svg}"
INERT = [f"'{name}" for name in FORMULAS]


def rows_of(text, delimiter="\t"):
    return list(csv.DictReader(io.StringIO(text), delimiter=delimiter))


def copied(page, selector):
    page.evaluate(f"getSelection().selectAllChildren(document.querySelector('{selector}'))")
    page.press("copy")
    return page.paste()


def texts_of(content):
    return [text.text for text in ElementTree.fromstring(content).iter(f"{SVG}text")]


def test_a_selected_table_is_copied_cell_by_cell(run_page):
    text, markup = copied(run_page, "#operations table")
    width = len(run_page.each("#operations th"))
    assert [line.count("\t") + 1 for line in text.splitlines()] == [width] * 26
    assert markup.count("<td>") == 26 * width and "<img" not in markup
    rows = rows_of(text)
    assert [row["Name"] for row in rows[:7]] == [*INERT, MARKUP, 'tab =1,"2" line ']
    assert rows[2]["Moved"] == "192 B" and "dram" in rows[2]["Critical path"]
    assert "Bandwidth (GB/s)" in rows[0]


def test_a_selection_around_tables_keeps_the_text_between_them(run_page):
    lines = copied(run_page, "main")[0].splitlines()
    assert lines[lines.index("Memories") + 1].startswith("Name\tRead\tWritten\tBandwidth (GB/s)\t")
    assert any(line.startswith("1\t'=1+1\tcopy\t") for line in lines)


def test_a_name_alone_is_copied_as_it_is(run_page):
    assert copied(run_page, "#operations td.text")[0].strip() == "=1+1"


def test_the_copy_button_takes_all_rows_in_their_order(run_page):
    run_page.click("#operations thead", "Moved")
    run_page.click("#operations .save", "Copy")
    rows = rows_of(run_page.paste()[0])
    assert len(rows) == len(NAMES) + 1 and rows[-1]["Name"] == "'=1+1"


def test_a_csv_file_has_all_rows_and_digits(run_page, run_folder):
    name, content = run_page.save("#operations", "CSV")
    assert name == "mine-on-generic-with-cores-count-8-Operations.csv"
    rows = rows_of(content.decode("utf-8-sig"), ",")
    assert [row["Name"] for row in rows] == [*INERT, *NAMES[len(INERT):], "product"]
    ops = json.loads((run_folder / "result.json").read_text())["ops"]
    assert [float(row["Energy (pJ)"]) for row in rows] == [op["energy_pj"] for op in ops]


def test_every_chart_and_table_has_its_buttons(browser, run_folder, study_folder):
    for folder in run_folder, study_folder:
        browser.open(folder / "report.html")
        buttons = "node.closest('div:has(> .save), figure:has(> .save)').lastChild.textContent"
        assert all("PNGSVG" in text for text in browser.each("canvas, svg, .bar.large", buttons))
        assert all("CopyCSV" in text for text in browser.each("table", buttons))


def test_a_saved_chart_has_its_titles_legend_and_marks(run_page):
    run_page.choose("#bandwidth-over-time", "Show", "Queue depth, requests")
    content = run_page.save("#bandwidth-over-time", "SVG")[1]
    texts = texts_of(content)
    assert texts[:2] == ["Bandwidth over time", "mine on generic with cores.count=8"]
    assert {"Show: Queue depth, requests", "dram", "l1", "requests in flight"} <= set(texts)
    paths = ElementTree.fromstring(content).iter(f"{SVG}path")
    assert sum(path.get("stroke") == "#7d5bb5" for path in paths) == 3
    diagram = texts_of(run_page.save("#machine", "SVG")[1])
    assert {"Machine", "Core 7", "DRAM", "busy"} <= set(diagram)


def test_a_png_is_the_same_picture_at_twice_the_size(run_page):
    picture = ElementTree.fromstring(run_page.save("#roofline", "SVG")[1])
    content = run_page.save("#roofline", "PNG")[1]
    size = tuple(2 * int(picture.get(side)) for side in ("width", "height"))
    assert content[:4] == b"\x89PNG" and struct.unpack(">II", content[16:24]) == size


def test_names_stay_text_in_a_picture(browser, report):
    workload = {"tensors": {}, "ops": [{"op": "barrier"}]}
    folder = report("run", "generic", workload, f"--set=description={MARKUP}\x01")
    browser.open(folder / "report.html")
    assert MARKUP in texts_of(browser.save("#machine", "SVG")[1])[1]


def test_the_browser_s_own_menu_gets_a_chart_with_its_titles(run_page):
    lines = run_page.evaluate("""
        const canvas = document.querySelector('#roofline canvas');
        canvas.dispatchEvent(new MouseEvent('contextmenu', { bubbles: true }));
        const { height, options } = Chart.getChart(canvas).titleBlock;
        height > 0 && options.text""")
    assert lines == ["Roofline", "mine on generic with cores.count=8"]


def test_a_heat_map_is_both_a_picture_and_a_table(study_page):
    title = ElementTree.fromstring(study_page.save("#heat-map", "SVG")[1])[0].text
    assert title == "Heat map: loads.json: time_ns, at the best of the other keys"
    rows = rows_of(study_page.save("#heat-map", "CSV")[1].decode("utf-8-sig"), ",")
    assert list(rows[0]) == ["cores.count", "fabric.width", "time_ns"] and len(rows) == 6
    lines = copied(study_page, ".heat")[0].splitlines()
    assert lines[0] == "cores.count\t1 B\t2 B\t4 B" and lines[1].endswith("(fabric)")
