"""A result as HTML: what it shows, what it withholds, and how it is saved."""

import sys
from pathlib import Path

import numpy as np
import pytest
from display_samples import (
    MODEL,
    NEGATIVE,
    OPTIONS,
    POSITIVE,
    REGION,
    TABLE,
    get_result,
    get_tabs,
    list_rows,
    parse_fragment,
)
from samples import make_binary_table, make_multiclass_table
from sklearn import metrics

import xlconf
from xlconf import display
from xlconf.renderers.html import page
from xlconf.sheets import context
from xlconf.sheets.binary import rankings

LABELS = frozendict(id=["secret1", "secret2", "secret3"], actual=[1, 0, 1], predicted=[1, 1, 0])


@pytest.fixture
def without_matplotlib(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)


@pytest.fixture(scope="module")
def root():
    return parse_fragment(get_result())


def test_the_summary_has_the_sentence_the_figures_the_matrix_and_the_charts(root):
    is_positive, scores = np.equal(TABLE["actual"], POSITIVE), np.array(TABLE[MODEL])
    tn, fp, fn, tp = metrics.confusion_matrix(is_positive, scores >= 0.4).ravel()
    assert root.find("p[@class='xlconf-banner']").text == repr(get_result()).splitlines()[0]
    tiles = {tile[0].text: tile[1].text for tile in root.find("div[@class='xlconf-tiles']")}
    assert tiles["Recall (sensitivity)"] == f"{tp / (tp + fn):.1%}"
    assert tiles["ROC AUC"] == f"{metrics.roc_auc_score(is_positive, scores):.3f}"
    rows = {row[0]: row[1:] for table in root.findall("div") for row in list_rows(table)}
    assert rows[f"Actual {POSITIVE}"][:2] == [f"TP  {tp}", f"FN  {fn}"]
    assert rows[f"Actual {NEGATIVE}"][:2] == [f"FP  {fp}", f"TN  {tn}"]
    assert rows["Total cost"][0] == f"${fp + 300 * fn:,.2f}"
    chart_texts = [[text.text for text in svg.iter("text")] for svg in root.iter("svg")]
    assert len(chart_texts) == 2
    assert any(text.startswith(f"{MODEL} (AUC") for text in chart_texts[1])


def test_the_other_tabs_are_folded_and_keep_their_conditional_formats(root):
    tabs = get_tabs(root)
    assert {"Inputs", "Thresholds", "Finder", "Curves", "Calibration", "Models", "Segments", "Fairness"} < tabs.keys()
    assert not any("open" in each.attrib for each in tabs.values())
    assert [row[:2] for row in list_rows(tabs["Segments"])[2:4]] == [[REGION, "10"], ["north", "190"]]
    assert [cell.text for cell in tabs["Segments"].iter("td") if "xlconf-bad" in cell.get("class", "")] == ["Too few"]
    assert "xlconf-bad" in next(each for each in root.findall("p") if "Requirements met" in each.text).get("class")
    assert {list_rows(table)[0][0] for table in tabs["Thresholds"].iter("table")} == {"Threshold t"}


def test_a_table_without_a_header_repeats_the_one_above_it(without_matplotlib):
    result = xlconf.evaluate({**LABELS, "new": [1, 0, 0]}, predicted=["predicted", "new"])
    tables = map(list_rows, get_tabs(parse_fragment(result))["Models"].iter("table"))
    header, *_ = next(rows for rows in tables if any(row[0] == "p" for row in rows))
    assert header[:3] == ["Model", "predicted", "new"]


def test_the_page_has_no_input_row_and_no_editing_hint():
    html = get_result().to_html()
    assert [word for word in ("secret", "Yellow", "typed", "http://", "https://") if word in html] == []
    assert get_result().to_html() == html


def test_the_matrix_of_many_classes_is_open():
    table = make_multiclass_table(["ant", "bee", "cat"], probabilities=True)
    matrix = get_tabs(parse_fragment(xlconf.evaluate(table)))["Matrix"]
    assert "open" in matrix.attrib
    counts = [list(map(int, row[1:-2])) for row in list_rows(matrix)[1:-1]]  # without Other and Total
    assert counts == metrics.confusion_matrix(table["actual"], table["predicted"]).tolist()


@pytest.mark.parametrize(
    ("table", "options", "expected_tab"),
    [
        (LABELS, {}, "Metrics"),
        ({**LABELS, "actual": ["a", "b", "c"], "predicted": ["a", "b", "b"]}, {}, "Classes"),
        ({**LABELS, "actual": ["a;b", "b", "a"], "predicted": ["a", "a;b", "b"]}, {"tag_separator": ";"}, "Labels"),
        ({**LABELS, "actual": ["a", "b", "c"], "predicted": ["a", "b", "secret"]}, {}, "Matrix"),
        ({**LABELS, "predicted": ["1", "0", "secret"]}, {"positive": 1}, "Metrics"),
        ({**LABELS, "sure": [0.9, 0.6, 0.7]}, {"confidence_column": "sure", "min_confidence": 0.65}, "Coverage"),
        ({**LABELS, "new": ["1", "0", "secret"]}, {"predicted": ["predicted", "new"], "positive": 1}, "Models"),
        (make_binary_table(), {"group": True, "weight": "share", "amount": "amount"}, "Curves"),
    ],
)
def test_each_kind_of_report_has_tables_without_matplotlib(without_matplotlib, table, options, expected_tab):
    result = xlconf.evaluate(table, **options)
    root = parse_fragment(result)
    assert root.findtext("p[@class='xlconf-banner']") == repr(result).splitlines()[0]
    assert len(root.find("div[@class='xlconf-tiles']")) == 5
    assert list_rows(get_tabs(root)[expected_tab])
    assert root.find(".//svg") is None
    assert [text for text in ("secret", "your own") if text in result.to_html()] == []
    with pytest.raises(xlconf.XlconfError, match=r"xlconf\[plot\]"):
        result.plot("roc")


def test_neither_the_row_limit_of_a_sheet_nor_a_later_change_to_the_data_matters(without_matplotlib, monkeypatch):
    table = {header: np.array(values) for header, values in make_binary_table().items()}
    expected, result = xlconf.evaluate(table).to_html(), xlconf.evaluate(table)
    table["score"][:] = 1 - table["score"]
    monkeypatch.setattr(context, "MAX_DATA_ROWS", 10)
    assert result.to_html() == expected


def test_what_does_not_fit_is_named(without_matplotlib, monkeypatch):
    table = make_multiclass_table([f"class {number}" for number in range(53)])
    result = xlconf.evaluate(table)
    wrong_count = sum(int(row[2]) for row in list_rows(get_tabs(parse_fragment(result))["Confusions"])[1:])
    assert wrong_count == np.not_equal(table["actual"], table["predicted"]).sum()
    result = xlconf.evaluate(table, ordinal=True, classes=table["actual"][:53])
    assert "too wide for the page" in "".join(get_tabs(parse_fragment(result))["Matrix"].itertext())
    monkeypatch.setattr(page, "MAX_CONTENT_BYTES", 10_000)
    assert "no room for this tab" in get_tabs(parse_fragment(result))["Classes"].findtext("p")


def test_a_page_replaces_only_an_unmodified_page(without_matplotlib, invoke_command):
    source, target = Path("scores.csv"), Path("page.html")
    source.write_text("actual,score\n1,0.9\n0,0.6\n1,0.2\n")
    invoke_command("metrics", source, "--html", target)
    assert "<title>scores</title>" in target.read_text()
    invoke_command("build", source, "--html", target, "--title", "R&D", "--layout", "classic")
    assert "<title>R&amp;D</title>" in target.read_text()
    edited = target.read_text().replace("R&amp;D", "Approved")
    target.write_text(edited)
    with pytest.raises(xlconf.XlconfError, match=r"may hold someone's work.*--force"):
        invoke_command("build", source, "-o", "other.xlsx", "--html", target)
    assert (target.read_text(), Path("other.xlsx").exists()) == (edited, False)
    invoke_command("metrics", source, "--html", target, "--force")
    assert "Approved" not in target.read_text()
    for path, message in ((source, "is the input"), ("page.txt", "ends in .html"), ("no/page.html", "no directory")):
        with pytest.raises(xlconf.XlconfError, match=message):
            invoke_command("metrics", source, "--html", path, "--force")
    assert sorted(path.name for path in Path().iterdir()) == ["page.html", "scores-report.xlsx", "scores.csv"]


def test_a_display_sorts_no_rows_for_a_group_or_a_further_model(monkeypatch, without_matplotlib):
    sorted_tables = []
    for ranking in (rankings.ModelRanking, rankings.GroupRanking):

        def record_sort(self, sort_rows=ranking.sort_rows):
            sorted_tables.append(self.prefix)
            return sort_rows(self)

        monkeypatch.setattr(ranking, "sort_rows", record_sort)
    result = xlconf.evaluate(TABLE, **OPTIONS)
    tabs = get_tabs(parse_fragment(result))
    assert sorted_tables == ["ranked"]
    # The same page when every formula is calculated.
    monkeypatch.setattr(display, "_list_known_values", lambda _: {})
    calculated = get_tabs(parse_fragment(xlconf.evaluate(TABLE, **OPTIONS)))
    assert list(map(list_rows, tabs.values())) == list(map(list_rows, calculated.values()))
    assert "by_segment" in sorted_tables


def test_evaluate_takes_the_title_of_the_display(without_matplotlib):
    assert parse_fragment(xlconf.evaluate(LABELS, title="<Q3>")).findtext("h2") == "<Q3>"
