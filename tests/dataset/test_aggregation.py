"""Counts in place of rows: the same metrics, from whichever engine does the counting."""

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest
from aggregation_helpers import (
    GROUPING_OPTIONS,
    compute_workbook_metrics,
    find_differences,
    make_continuous_frame,
    make_grouped_frame,
)

import xlconf
from xlconf.dataset import aggregation, load_predictions_for_workbook, pipeline
from xlconf.dataset.groupings import engine as engine_groupings
from xlconf.options import Options
from xlconf.readers import engine

COUNT_KEYS = ("tp", "fp", "fn", "tn", "rows", "skipped_rows", "cost")


def make_binary_table(row_count=40, digit_count=1):
    random = np.random.default_rng(0)
    is_positive = random.random(row_count) < 0.4
    scores = (1 / (1 + np.exp(0.6 - 1.4 * is_positive - random.normal(size=(2, row_count))))).round(digit_count)
    return {
        "actual": np.where(is_positive, "Yes", "No").tolist(),
        "score": scores[0].tolist(),
        "second": scores[1].tolist(),
        "weight": random.integers(0, 4, row_count).tolist(),
        "share": random.random(row_count).round(2).tolist(),
        "amount": random.integers(1, 900, row_count).tolist(),
        "region": random.choice(["north", "A*", ""], row_count).tolist(),
    }


def make_multiclass_table(labels, row_count):
    """The probabilities are tenths, so that classes tie for first place."""
    random = np.random.default_rng(0)
    actual = random.integers(len(labels), size=row_count)
    tenths = np.array([random.multinomial(10, (1 + 3 * np.eye(len(labels))[n]) / (len(labels) + 3)) for n in actual])
    table = {"actual": [labels[n] for n in actual], "region": random.choice(["n", "s"], row_count).tolist()}
    return table | {f"p{n}": (tenths[:, n] / 10).tolist() for n in range(len(labels))}


@pytest.fixture
def zero_size_limits(monkeypatch):
    monkeypatch.setattr(engine, "LARGE_TEXT_BYTES", 0)
    monkeypatch.setattr(engine, "LARGE_PARQUET_ROWS", 0)


@pytest.fixture(params=["pandas", "polars", "duckdb", "csv", "parquet"])
def store_table(request, tmp_path, zero_size_limits):
    def store_table(table):
        frame, path = pd.DataFrame(table), tmp_path / f"rows[1].{request.param}"
        if request.param in ("csv", "parquet"):
            getattr(frame, f"to_{request.param}")(path, index=False)
            return path
        return {
            "pandas": lambda: frame,
            "polars": lambda: pl.from_pandas(frame).lazy(),
            "duckdb": lambda: duckdb.from_df(frame),
        }[request.param]()

    return store_table


@pytest.mark.parametrize("weight", [None, "weight", "share"])
def test_few_distinct_scores_give_the_exact_metrics(store_table, weight):
    table = make_binary_table(500)
    table["score"][0] = table["actual"][1] = table["amount"][2] = None
    table["actual"][3] = " YES"
    options = {
        "actual": "actual",
        "score": ["score", "second"],
        "segment": "region",
        "amount": "amount",
        "weight": weight,
    }
    assert not find_differences(
        compute_workbook_metrics(store_table(table), group=True, **options), xlconf.evaluate(table, **options).to_dict()
    )


@pytest.mark.parametrize("date_format", [None, "%m/%d/%Y %I:%M %p"])
def test_groupings_give_the_exact_metrics(store_table, date_format, monkeypatch):
    monkeypatch.setattr(engine_groupings, "MAX_DISTINCT_VALUES", 1990)  # fewer than the incomes and the timestamps
    table = make_grouped_frame(4000 if date_format is None else 1000)
    if date_format:
        table["date"] = table["date"].dt.strftime(date_format)
    options = GROUPING_OPTIONS | {"score": ["score", "second"], "weight": "w"}
    assert not find_differences(
        compute_workbook_metrics(store_table(table), group=True, **options), xlconf.evaluate(table, **options).to_dict()
    )


def test_counts_merge_the_dates_of_a_period_and_keep_unlabeled_rows(store_table):
    table = make_grouped_frame()
    counts = load_predictions_for_workbook(
        store_table(table), Options(score=("score",), period="date", pool=True, group=True)
    )
    periods = counts.groupings["period"]
    assert len(counts) <= 2 * 11 * len(periods.names)
    assert counts.count_input_rows(periods.codes == periods.names.index("2026-12")) == table["actual"].isna().sum()


def test_groupings_with_many_classes(store_table):
    table = make_multiclass_table(["cat", "dog", "eel"], 200) | {"date": [202601, 202602] * 100, "one": ["a"] * 200}
    options = {"probability": {"cat": "p0", "dog": "p1", "eel": "p2"}, "period": "date", "segment": "one"}
    options |= {"split": "region", "tune_on": "n", "report_on": "s"}
    assert not find_differences(
        compute_workbook_metrics(store_table(table), group=True, **options),
        xlconf.evaluate(table, **options).to_dict(),
        ("matrix", "periods", "period_accuracy", "split_accuracy", "segment_cases"),
    )


def test_many_scores_go_to_a_grid_that_keeps_the_counts(store_table):
    table, thresholds = make_continuous_frame(), [0.3, 0.123456789, 0.5]
    metrics, exact = (
        compute_workbook_metrics(store_table(table), group=True, thresholds=thresholds),
        xlconf.evaluate(table, thresholds=thresholds),
    )
    assert not find_differences(metrics, exact.to_dict(), COUNT_KEYS)
    assert 0 < abs(metrics["auc"] - exact["auc"]) <= metrics["auc_error_bound"] < 1e-4
    assert xlconf.evaluate(table, thresholds=metrics["chosen_threshold"])["tp"] == [metrics["chosen_tp"]]
    assert metrics["log_loss"] is None


@pytest.mark.parametrize(
    "transform",
    [
        lambda x: 1 / (1 + np.exp(9 - 2 * x)),
        lambda x: 40 * x,
        lambda x: np.exp(4 * x),
        lambda x: (1 / (1 + np.exp(-x))).astype("f4"),
    ],
    ids=["near zero", "both signs", "long tail", "float32"],
)
@pytest.mark.parametrize("lower", [False, True])
def test_the_grid_suits_the_scores(transform, lower):
    table = make_continuous_frame(transform=transform)
    metrics = compute_workbook_metrics(pl.from_pandas(table).lazy(), lower_is_positive=lower)
    exact = xlconf.evaluate(table, thresholds=metrics["thresholds"], lower_is_positive=lower)
    assert not find_differences(metrics, exact.to_dict(), COUNT_KEYS)
    assert abs(metrics["auc"] - exact["auc"]) <= metrics["auc_error_bound"] < 1e-4


def test_many_classes_keep_their_matrix(store_table):
    table = make_multiclass_table(["cat", "dog", "eel"], 300)
    options = {"probability": {"cat": "p0", "dog": "p1", "eel": "p2"}, "segment": "region"}
    for positive, keys in (
        (None, ("matrix", "classes", "macro_f1", "segment_accuracy")),
        ("dog", (*COUNT_KEYS, "auc")),
    ):
        exact = xlconf.evaluate(table, positive=positive, **options).to_dict()
        assert not find_differences(
            compute_workbook_metrics(store_table(table), group=True, positive=positive, **options), exact, keys
        )


def test_a_vector_of_probabilities_stays_in_its_engine():
    table = make_binary_table(digit_count=2)
    labels, vectors = [int(label == "Yes") for label in table["actual"]], [[1 - p, p] for p in table["score"]]
    lazy = pl.LazyFrame({"label": labels, "probability": vectors})
    exact = xlconf.evaluate({"label": labels, "score": table["score"]}).to_dict()
    assert not find_differences(compute_workbook_metrics(lazy), exact)
    assert not find_differences(xlconf.evaluate(lazy).to_dict(), exact)


def test_rows_past_a_sheet_are_grouped_and_metrics_stay_exact(monkeypatch):
    monkeypatch.setattr(pipeline, "MAX_DATA_ROWS", 50_000)
    table = make_continuous_frame()
    assert "auc_error_bound" in compute_workbook_metrics(table)
    assert xlconf.evaluate(table, group=True).to_dict() == xlconf.evaluate(table).to_dict()


def test_a_messy_large_file_goes_to_the_ordinary_reader(tmp_path, zero_size_limits):
    path = tmp_path / "messy.csv"
    path.write_text("actual,score\n1,90%\n0,20%\n1,high\n")
    with pytest.raises(xlconf.XlconfError, match=r"row 4, column 'score': 'high'"):
        compute_workbook_metrics(path, group=True)
    path.write_text("Results\n\nactual;score\n1;0,9\n0;0,2\n")
    assert compute_workbook_metrics(path, group=True)["tp"] == [1, 1, 1]


def test_what_cannot_be_grouped_is_refused(monkeypatch):
    with pytest.raises(xlconf.XlconfError, match="weight is negative"):
        compute_workbook_metrics(
            pl.LazyFrame({"actual": [1, 1, 0], "score": [0.5, 0.5, 0.1], "w": [3, -1, 1]}), weight="w"
        )
    with pytest.raises(xlconf.XlconfError, match="high"):
        compute_workbook_metrics(pl.LazyFrame({"actual": [1, 0, 1], "score": ["0.5", "0.1", "high"]}), score="score")
    monkeypatch.setattr(aggregation, "MAX_DATA_ROWS", 20)
    with pytest.raises(xlconf.XlconfError, match="a workbook for each model"):
        compute_workbook_metrics(make_binary_table(digit_count=5), score=["score", "second"], group=True)


def test_fractional_weights_are_counted_before_they_add_up_to_integers():
    table = {"actual": [1, 1, 0, 0] * 2, "predicted": [1] * 4 + [0] * 4, "w": [0.5] * 8}
    predictions = load_predictions_for_workbook(table, Options(weight="w", group=True))
    assert (predictions.weights.tolist(), predictions.aggregated_fractional_weights) == ([1] * 4, 8)


@pytest.mark.parametrize("where", [["region=NORTH"], ["region!=north"], ["region="], ["weight!=0.0", "region!="]])
def test_where_selects_the_same_rows_in_every_engine(store_table, where):
    table = make_binary_table(300)
    metrics = compute_workbook_metrics(store_table(table), group=True, where=where, score="score")
    assert metrics["rows"] < 300
    assert not find_differences(metrics, xlconf.evaluate(table, where=where, score="score").to_dict())


def test_the_models_threshold_is_found_in_every_engine(store_table):
    table = make_continuous_frame(30_000).dropna().assign(predicted=lambda frame: (frame["score"] >= 0.137) * 1)
    metrics = compute_workbook_metrics(store_table(table), group=True)
    assert metrics["thresholds"][0] == 0.137
    assert metrics["tp"][0] == (table["actual"] & table["predicted"]).sum()


def test_test_rows_beyond_the_sample_get_the_question(store_table, monkeypatch):
    monkeypatch.setattr(engine, "SAMPLE_ROW_COUNT", 20)
    table = make_binary_table(100) | {"region": ["train"] * 80 + ["test"] * 20}
    with pytest.raises(xlconf.XlconfError, match="where='region=test'"):
        compute_workbook_metrics(store_table(table), group=True, score="score")


@pytest.mark.parametrize(("row", "position"), [("Total,1500,1500\n", 3000), ("id,actual,predicted\n", 500)])
def test_rows_that_are_not_cases_are_left_out_of_a_large_file(tmp_path, zero_size_limits, monkeypatch, row, position):
    monkeypatch.setattr(engine, "_SAMPLE_BYTES", 1000)
    lines = [f"{n},{n % 2},{n // 2 % 2}\n" for n in range(3000)]
    lines.insert(position, row)
    (path := tmp_path / "rows.csv").write_text("".join(["id,actual,predicted\n", *lines]))
    predictions = load_predictions_for_workbook(path, Options(group=True))
    assert (predictions.labels, predictions.row_counts.sum()) == (("0", "1"), 3000)


def test_a_lazy_frame_is_not_joined():
    with pytest.raises(xlconf.XlconfError, match="Join the tables in their engine"):
        xlconf.evaluate(pl.LazyFrame({"id": [1], "score": [0.5]}), join={"id": [1], "actual": [1]})


def make_zoned_frame(zone):
    """Two rows on each side of midnight at the end of January, in `zone`."""
    times = pd.to_datetime(["2026-01-31 23:30", "2026-02-01 00:30"] * 2).tz_localize(zone)
    return pd.DataFrame({"actual": [1, 1, 0, 0], "score": [0.9, 0.4, 0.6, 0.1], 'the "time"': times})


@pytest.mark.parametrize(("zone", "is_counted_by_engine"), [("Asia/Tokyo", True), ("UTC", True), ("-09:30", False)])
def test_periods_follow_the_zone_of_the_column(tmp_path, zero_size_limits, monkeypatch, zone, is_counted_by_engine):
    make_zoned_frame(zone).to_parquet(path := tmp_path / "rows.parquet")
    sources = [path]
    if is_counted_by_engine:
        monkeypatch.delattr(pipeline, "_load_into_memory")
        sources.append(pl.scan_parquet(path))
    for source in sources:
        metrics = compute_workbook_metrics(source, period='the "time"', period_unit="month", group=True)
        assert (metrics["periods"], metrics["period_cases"]) == (["2026-01", "2026-02"], [2, 2])


def test_a_timestamp_whose_zone_the_engine_dropped_is_refused():
    with pytest.raises(xlconf.XlconfError, match="without the time zone"):
        compute_workbook_metrics(duckdb.from_df(make_zoned_frame("Asia/Tokyo")), period='the "time"')
