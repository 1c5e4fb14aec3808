"""Rows that are not cases are left out and reported, and no case is."""

import numpy as np
import pandas as pd
import pytest
from input_helpers import get_error, load_input, parse_flags

from xlconf.dataset.trim.inspector import RowInspector

SCORED = "a,1,.9 / b,0,.2 / c,0,.4 / d,1,.6"
LABELLED = "cat,cat / dog,dog / fox,cat / fox,fox / dog,cat / cat,cat"


@pytest.mark.parametrize(
    ("text", "row_count", "warning"),
    [
        *(
            (f"id,actual,score / {SCORED} / {row}", 4, "1 total: row 6")
            for row in ("Total,2,2.1", "Yhteensä,2,2.1", "合计,,2.1", ",2,2.1", "Keskiarvo,0.5,0.525", "Total,7,9.5")
        ),
        (f"id,actual,score / All,2,2.1 / {SCORED}", 4, "1 total: row 2"),
        (f"id,actual,score / {SCORED} / Razem,2,2.1 / Min,0,.2 / Max,1,.9", 4, "3 totals: rows 6, 7, 8"),
        (f"id,actual,score / {SCORED} / Итого,2,2.1 / e,1,.7 / f,0,.5 / Итого,1,1.2 / Всего,3,3.3", 6, "rows 6, 9, 10"),
        ("id,actual,score / 1,Yes,2.5 / 2,No,-1.25 / 3,No,0.5 / Toplam,,1.75", 3, "1 total: row 5"),
        ("id;actual;score / a;1;0,9 / b;0;0,2 / c;0;0,4 / Summe;1;1,5", 3, "1 total: row 5"),
        ("id,actual,predicted / a,1,1 / b,1,1 / Total,2,2", 2, "1 total: row 4"),
        (f"actual,predicted / {'1,1 / 0,1 / 1,0 / 1,0 / 0,0 / ' * 3}9,6", 15, "1 total: row 17"),
        ("actual;predicted / 1;1 / 0;1 / 1;0 / 0,67;", 3, "1 total: row 5"),
        *(
            (f"actual,predicted / {LABELLED} / {row}", 6, "row 8")
            for row in ("Total,6", ",6", "Exported on Monday", "Accuracy,0.67", "# the end, at last, really")
        ),
        (f"actual,predicted / {LABELLED} /  / Source,warehouse", 6, "1 footer: row 9"),
        (f"actual,predicted / {LABELLED} / \N{BYTE ORDER MARK}Actual,Predicted / {LABELLED}", 12, "header: row 8"),
        (f"id,actual,score / {SCORED} / id,actual,score / {SCORED}", 8, "1 repeated header: row 6"),
        (f"id,actual,predicted / a,{LABELLED.replace(' / ', ' / x,')} / Totale,6,6", 6, "row 8"),
        (f"actual,predicted / {LABELLED} / -,- / cat,cat", 7, "1 separator: row 8"),
        (f"id,actual,score / {SCORED} /  / AUC,,0.75", 4, "1 footer: row 7"),
        (f"id,actual,score / N total,2,2.1 / {SCORED} / S total,2,2.1 / {SCORED} / E total,1,1.5", 8, "2, 7, 12"),
        (f"actual,predicted / (label),(label) / {LABELLED}", 6, "1 subheader: row 2"),
        (f"id,actual,score / <chr>,<int>,<dbl> / {SCORED}", 4, "1 subheader: row 2"),
        (f"id,actual,score / ,0/1,% / {SCORED}", 4, "1 subheader: row 2"),
        (f"actual,predicted / {LABELLED} / ...,... / {LABELLED} / …,… / cat,cat", 13, "2 separators: rows 8, 15"),
        (f"actual,predicted / {LABELLED} / # fold 2, seed 3 / {LABELLED}", 12, "1 comment: row 8"),
        (f"actual,predicted / {LABELLED} / #cat,dog / {LABELLED}", 12, "1 comment: row 8"),
        (f"actual,predicted / {LABELLED} / Second batch / {LABELLED}", 12, "1 note: row 8"),
    ],
)
def test_a_row_that_is_not_a_case_is_left_out_and_reported(text, row_count, warning):
    predictions = load_input(text)
    assert (len(predictions), predictions.is_complete.all()) == (row_count, True)
    assert warning in predictions.warnings[0]


@pytest.mark.parametrize(
    "text",
    [
        "actual,predicted / 0,0 / 1,1 / 2,2 / 3,3",
        "actual,predicted / 0,0 / 1,1 / 1,1 / 2,2",
        "actual,predicted / 1,1 / 2,2 / 1,2 / 3,3 / other,other",
        "actual,predicted / 0,0 / 1,1 / 2,2 / 1,2 / 3+,2",
        f"actual,predicted / {LABELLED} / eel,eel",
        f"actual,predicted / .,. / {LABELLED} / .,.",
        "actual,predicted / a,a / b,b / ,c",
        "actual,predicted / a,a / b,c / b,b / c,",
        "actual,predicted / good,average / poor,poor / average,good / average,average",
        "actual,predicted / date,date / total,total / vendor,date / total,",
        "actual,predicted / #news,#news / #sport,#news / #art,#sport",
        "actual,predicted / ...,... / NN,... / VB,VB / ...,VB",
        "actual,predicted / +,+ / -,- / *,+ / ***,***",
        f"company,actual,score / {SCORED} / Total,1,.7",
        f"name,actual,score / {SCORED} / Max,1,.9",
        f"text,actual,score / {SCORED} / # 1 fan,1,.3 / Mean girls,1,.5",
        "id,actual,score / a,1,.2 / b,0,.3 / c,0,.1 / d,1,.6",
        "id,actual,score / 1,1,.9 / 2,0,.2 / 3,0,.4 / 3b,1,.7 / 5,,",
        "id,region,actual,predicted / a,E,3,3 / b,,1,1 / c,,2,2 / d,N,3,3 / e,S,6,6",
        "name,actual,predicted / Ann,2,2 / Bo,1,1 / Total,3,3 / Cy,1,4 / Di,5,5",
        "cost,actual,predicted / ,average,poor / 2.5,poor,poor / 1.5,good,good",
        "actual,score / 1,1 / 0,2 / 0,3 / 1,6",
        "name,actual,score / Gus,1,0.9 / Di,1,1.0 / Kim,,0.9",
        "name,actual,predicted / Di,1,1 / Oz,0,0 / Cy,2,2 / Gus,1,1 / Ned,,2",
        f"actual,predicted / {LABELLED} / eel,owl / {LABELLED} / hen,cat",
    ],
)
def test_a_case_that_resembles_another_kind_of_row_is_kept(text):
    assert len(load_input(text)) == text.count(" / ")


@pytest.mark.parametrize("seed", range(6))
def test_no_row_of_a_random_clean_table_is_left_out(seed):
    random = np.random.default_rng(seed)
    for row_count in random.integers(4, 30, 25):
        scores = [random.random(row_count), random.normal(size=row_count), random.exponential(3, row_count)][seed % 3]
        frame = pd.DataFrame({"id": random.permutation(row_count), "children": random.poisson(0.7, row_count)})
        frame = frame.assign(actual=random.integers(2, size=row_count), score=scores.round(seed // 3 + 1))
        assert len(load_input(frame.to_csv(index=False).encode())) == row_count, frame


def test_the_total_of_a_long_frame_is_left_out():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"actual": random.integers(2, size=5000), "score": random.normal(size=5000)})
    frame.loc[len(frame)] = frame.sum()
    assert load_input(frame).warnings == ("Left out 1 total: row 5001.",)


def test_a_total_adds_no_segment():
    text = "id,region,actual,score / 1,N,1,.9 / 2,N,0,.2 / 3,S,1,.7 / Total,,,1.8"
    assert load_input(text, segment="region").groupings["segment"].names == ("N", "S")


def test_a_doubtful_first_row_is_refused_by_number():
    text = f"actual,predicted / true class,model class / {LABELLED}"
    assert "row 2 may be a header or a note" in get_error(text)
    assert len(load_input(text, classes="true class")) == 7
    assert "row 8 may be a header or a note" in get_error(f"actual,predicted / {LABELLED} / Total,Total")


def test_a_repeated_header_in_another_order_is_refused():
    assert "row 8 repeats the header" in get_error(f"actual,predicted / {LABELLED} / predicted,actual / {LABELLED}")


def test_rows_keep_their_numbers_after_trimming():
    assert "row 8, column 'score'" in get_error(f"id,actual,score / {SCORED} / ...,...,... /  / e,1,high / f,0,.1")


@pytest.mark.parametrize(
    ("text", "row_number", "suggestion"),
    [
        ("actual,predicted / 4,4 / 2,2 / 3,3 / 9,9", 5, "--class 9"),
        ("actual,predicted / 1,1 / 0,1 / 1,0 / 1,0 / 0,0 / 3,2", 7, "--class 3"),
        ("name,actual,predicted / Ned,5,5 / Ed,2,2 / Jo,0,0 / Max,2,2 / Oz,1,1", 2, "--class 5"),
        ("visits,actual,predicted / 1,6,6 / 0,3,3 / 1,0,0 / 1,9,9 / 0,3,6 / 1,2,2 / 3,5,5", 8, "--class 5"),
        ("id,score,actual / 1,1.0,0 / 2,2.3,1 / 3,2.0,0 / 4,1.0,0 / 5,3.0,0 / 6,1.9,1", 7, "--class 1"),
    ],
)
def test_a_case_that_equals_a_total_is_refused_by_row_number(text, row_number, suggestion):
    message = get_error(text)
    assert f"row {row_number} may be a total or a case" in message
    assert suggestion in message
    assert len(load_input(text, **parse_flags(suggestion))) == text.count(" / ")


@pytest.mark.parametrize("row", ["y_true,y_pred", "Tatsächlich,Vorhersage", "***,***"])
def test_a_row_of_unique_labels_between_two_parts_is_refused(row):
    assert "row 8 may be a header or a note" in get_error(f"actual,predicted / {LABELLED} / {row} / {LABELLED}")


@pytest.mark.parametrize("labels", [(0, 1), (False, True), ("No", "Yes")])
def test_regular_columns_need_no_row_inspection(monkeypatch, labels):
    monkeypatch.delattr(RowInspector, "suspect_rows")
    table = {"id": np.arange(40), "actual": np.repeat(labels, 20), "score": np.linspace(0.01, 0.99, 40)}
    assert len(load_input(table)) == 40


def test_logits_and_weights_are_inspected_by_row_only_if_one_is_out_of_range(monkeypatch):
    rng = np.random.default_rng(0)
    table = {"actual": np.tile(["No", "Yes"], 50), "score": rng.normal(1, size=100), "w": rng.integers(1, 5, 100)}
    with_total = {
        header: np.append(cells, "No" if header == "actual" else cells.sum()) for header, cells in table.items()
    }
    assert load_input(with_total, weight="w").warnings == ("Left out 1 total: row 101.",)
    monkeypatch.delattr(RowInspector, "suspect_texts")
    assert len(load_input(table, weight="w")) == 100


@pytest.mark.parametrize("last_row", [(2, 2.1), (0.5, 0.525)], ids=["sum", "mean"])
def test_a_summary_in_typed_arrays_is_removed(last_row):
    actual, score = np.array([(1, 0.9), (0, 0.2), (0, 0.4), (1, 0.6), last_row]).T
    assert load_input({"actual": actual, "score": score}).warnings == ("Left out 1 total: row 5.",)


@pytest.mark.parametrize(
    ("cases", "row"),
    [
        *((LABELLED, row) for row in ("usw.,usw.", "etc,etc", "Etc.,", "and so on,and so on", "jne...,jne...")),
        (f"{LABELLED} / eel,owl", "lsp.,lsp."),
        ("1,1 / 0,1 / 0,0", "usw.,usw."),
    ],
)
def test_a_continuation_row_is_refused_by_number(row, cases):
    text = f"actual,predicted / {cases} / {row} / {cases}"
    assert f"row {cases.count(' / ') + 3} may stand for omitted rows" in get_error(text)
    assert row.split(",")[0] in load_input(text, classes=row.split(",")[0]).labels


def test_repeated_continuation_rows_are_refused():
    assert "row 8 may stand for" in get_error(
        "actual,predicted" + f" / {LABELLED} / usw.,usw." * 2 + f" / {LABELLED}" * 3
    )


@pytest.mark.parametrize(
    "rows",
    [
        *("etc,etc / cat,etc", "misc.,misc. / misc.,dog", "adj.,adj. / adv.,adv."),
        *("U.S.,U.S. / U.S.,U.S.", "Misc.,Misc. / cat,dog"),
    ],
)
def test_an_abbreviation_that_labels_cases_is_a_class(rows):
    assert len(load_input(f"actual,predicted / {LABELLED} / {rows} / {LABELLED}")) == 14
