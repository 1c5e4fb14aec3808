"""`Result.plot`, against scikit-learn and against the charts in the saved workbook."""

import io
from xml.etree import ElementTree
from zipfile import ZipFile

import matplotlib.pyplot as plt
import numpy as np
import pytest
from display_samples import MODEL, NEGATIVE, OPTIONS, POSITIVE, TABLE, get_result
from matplotlib.figure import Figure
from sklearn import metrics

import xlconf


def list_plotted_values(axes):
    series = [
        *([bar.get_height() for bar in bars] for bars in axes.containers),
        *(each.get_ydata() for each in axes.lines),
    ]
    return tuple(round(value, 9) for values in series for value in values if not np.isnan(value))


def list_saved_values(xml):
    """Without the invisible series that carry the points' labels."""
    series = [each for each in ElementTree.fromstring(xml).iterfind(".//{*}ser") if each.find("{*}dLbls") is None]
    points = [*each.iterfind(f"{{*}}{tag}//{{*}}v") for each in series for tag in ("val", "yVal")]
    return tuple(round(float(point.text), 9) for point in points)


def test_each_chart_of_the_workbook_is_plotted_with_its_values():
    xlconf.build(TABLE, target := io.BytesIO(), **OPTIONS)
    with ZipFile(target) as archive:
        saved = {list_saved_values(archive.read(name)) for name in archive.namelist() if "charts/chart" in name}
    result = get_result()
    plotted = {name: list_plotted_values(result.plot(name, Figure().add_subplot())) for name in result.chart_names}
    assert sorted(plotted.values()) == sorted(saved)
    assert {"roc", "precision_recall", "calibration", "models_roc", "segments"} < plotted.keys()


def test_the_roc_curve_is_drawn_on_a_new_figure():
    plt.switch_backend("agg")
    axes = get_result().plot("roc")
    assert axes is plt.gca()
    plt.close(axes.figure)
    fpr, recall, _ = metrics.roc_curve(np.equal(TABLE["actual"], POSITIVE), TABLE[MODEL], drop_intermediate=False)
    points = {tuple(point) for point in axes.lines[0].get_xydata().round(9)}
    assert {(0, 0), (1, 1)} < points <= set(zip(fpr.round(9), recall.round(9), strict=True))
    assert axes.get_legend().get_texts()[0].get_text().startswith(MODEL)


@pytest.mark.filterwarnings("ignore:Glyph")
def test_a_label_is_never_parsed_as_math():
    axes = get_result().plot("scores", Figure().add_subplot())
    axes.figure.draw_without_rendering()  # as math, NEGATIVE raises
    assert [text.get_text() for text in axes.get_legend().get_texts()] == [POSITIVE, NEGATIVE]


def test_ticks_that_the_number_format_cannot_tell_apart_get_more_digits():
    axes = get_result().plot("cost", Figure().add_subplot())
    assert axes.yaxis.get_major_formatter().format_ticks([0, 0.5, 1]) == ["0", "0.5", "1"]


def test_an_unknown_name_lists_the_choices():
    with pytest.raises(xlconf.XlconfError, match=r"no chart 'ROC'\. Choose from 'cost', 'roc'"):
        get_result().plot("ROC")


def test_the_legend_of_a_new_figure_covers_no_bar():
    plt.switch_backend("agg")
    axes = get_result().plot("segments")
    axes.figure.draw_without_rendering()
    plt.close(axes.figure)
    legend = axes.get_legend().get_window_extent()
    assert axes.bbox.x1 <= legend.x0 < legend.x1 <= axes.figure.bbox.x1


def test_an_operating_point_at_a_threshold_is_labelled_once():
    result = xlconf.evaluate(TABLE, score=MODEL, positive=POSITIVE, thresholds=[0.4, 0.6])
    assert [text.get_text() for text in result.plot("roc", Figure().add_subplot()).texts] == ["0.4", "0.6"]
