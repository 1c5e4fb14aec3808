"""Data, for two classes, and the steps that tell which labels are positive."""

from collections.abc import Iterator

from xlconf.predictions import MAX_NAME_LENGTH
from xlconf.sheets import inputs
from xlconf.sheets.binary.data_columns import LABEL_SIDES, OUTCOME_WORDS, SIDES, BinaryColumns
from xlconf.sheets.binary.report import BinaryReport
from xlconf.sheets.binary.zone_column import make_zone_rule
from xlconf.sheets.components.calculation import create_section
from xlconf.sheets.components.data_checks import build_cell_checks, build_row_totals
from xlconf.sheets.components.data_table import INCOMPLETE, sum_rows
from xlconf.sheets.components.result_checks import ResultRule, build_is_filled, build_result_checks
from xlconf.sheets.names import (
    CLASSES_OK,
    DIRECTION,
    HIGH_NAME,
    HIGH_SIDE,
    LOW_NAME,
    LOW_SIDE,
    NEGATIVE_NAME,
    OPERATING_CUTOFF,
    OPERATING_OK,
    POSITIVE_NAME,
    TOTAL_AMOUNT,
    TOTAL_NEGATIVES,
    TOTAL_POSITIVES,
)
from xlconf.workbook import (
    ArrayFormula,
    Block,
    Column,
    Content,
    Name,
    Reference,
    Sheet,
    Style,
    guard_errors,
    join_formulas,
    select_first,
)
from xlconf.workbook.references import EntireColumns

CLASS_NAMES = Name("class_names")
_POSITIVE_NUMBER, _HIGH_NUMBER = Name("positive_class"), Name("high_class")


def build_binary_data(report: BinaryReport) -> list[Sheet]:
    data, sheet = report.data, report.data.build_sheet()
    table = sheet.long_tables[0]
    for column, name in data.sheet_columns.items():
        sheet.define_name(name, EntireColumns.from_range(table[column]))
    return [
        sheet,
        *_build_class_sections(report),
        build_row_totals(data, t"{TOTAL_POSITIVES}+{TOTAL_NEGATIVES}"),
        build_cell_checks(data, sheet),
        build_result_checks(data, sheet, list(_list_result_rules(data.pool_samples()))),
    ]


def _list_result_rules(data: BinaryColumns) -> Iterator[ResultRule]:
    if data.valid_score:  # text compares as greater than any number
        scores = data.scores[0].all
        yield ResultRule(data.valid_score, t"({data.valid_score.all}<>{scores})*({scores}<1E+99)")
    for column, score, threshold in data.threshold_predictions:
        expected = t"IF({score.all}>={threshold},{HIGH_SIDE},{LOW_SIDE})"
        # A prediction that was cut without the valid score still reads the row that it came from.
        is_filled = build_is_filled(column, score)
        if data.valid_score and score is data.scores[0]:
            is_filled = t'{data.valid_score.all}<>""'
        agreeing_count = join_formulas(
            "+",
            (
                sum_rows(None, [(score, t"{operator}&{threshold}"), (column, side)])
                for operator, side in ((">=", HIGH_SIDE), ("<", LOW_SIDE))
            ),
        )
        precondition = t"IF(ISNUMBER({threshold}),{agreeing_count}<COUNT({score.all}),FALSE)"
        yield ResultRule(column, t"({is_filled})*({column.all}<>{expected})", precondition)
    yield from _list_operating_rules(data)
    if data.zone:
        yield make_zone_rule(data.zone, data.scores[0])
    derived = [(data.actual, data.status), *([(data.predicted, data.predictions[0])] if data.predicted else [])]
    positive, negative = (t"INDEX({CLASS_NAMES},{number})" for number in (_POSITIVE_NUMBER, t"3-{_POSITIVE_NUMBER}"))
    for label, side in derived:
        opposites = list(zip((positive, negative), SIDES, strict=True))
        is_opposite = (t'EXACT({label.all}&"",{name})*({side.all}={wrong})' for name, wrong in opposites)
        counts = (t'SUMPRODUCT(--({label.all}&""={name}&""),--({side.all}={wrong}))' for name, wrong in opposites)
        precondition = t"IF({CLASSES_OK},{join_formulas('+', counts)}>0,FALSE)"
        yield ResultRule(side, join_formulas("+", is_opposite), precondition)
    if data.predicted:  # a class never abstains
        labels, is_empty = t'{data.predicted.all}&""', t'({data.predictions[0].all}="")'
        is_class = join_formulas("+", (t"EXACT({labels},{name})" for name in (positive, negative)))
        precondition = t'IF({CLASSES_OK},SUMPRODUCT({is_empty}*({data.predicted.all}<>""))>0,FALSE)'
        yield ResultRule(data.predictions[0], t"{is_empty}*({is_class}>0)", precondition)
    # Undoing a cut in LibreOffice does not recalculate the row.
    is_filled = join_formulas("*", (t'({column.all}<>"")' for column in (*data.scores, *data.labels, *data.quantities)))
    status = data.status.all
    yield ResultRule(data.status, t"({status}={INCOMPLETE})*{is_filled}", t"COUNTIF({status},{INCOMPLETE})>0")
    if data.total_amount and data.weight and data.amount:
        total = data.total_amount
        yield ResultRule(total, t'({data.status.all}="Positive")*({total.all}<>{data.weight.all}*{data.amount.all})')


def _list_operating_rules(data: BinaryColumns) -> Iterator[ResultRule]:
    is_flag = t'({data.predictions[0].all}="Positive")'
    if column := data.predicted_class:
        is_high = t"({data.scores[0].all}>={OPERATING_CUTOFF})"
        is_flag = t"({is_high}*{DIRECTION}+({DIRECTION}<0))"
        yield ResultRule(column, t'({column.all}<>"")*({column.all}<>IF({is_high},{HIGH_NAME},{LOW_NAME}))')
    status, words = data.status.all, join_formulas(",", ("", "", *OUTCOME_WORDS))
    expected = t'CHOOSE(1+{is_flag}+2*({status}="Negative")+4*({status}="Positive"),{words})'
    yield ResultRule(data.outcome, t"{data.outcome.all}<>{expected}", t"{OPERATING_OK}")


def _build_class_sections(report: BinaryReport) -> list[Sheet]:
    predictions, lookup, block = report.predictions, report.classes, create_section("The two classes")
    names: list[Content]
    if lookup.is_editable:
        labels = names = [t'{inputs.POSITIVE}&""', t'{_add_other_label(report, block)}&""']
        numbers = [1, 2]
    else:
        names = [lookup.to_cell_value(name) for name in predictions.classes]
        labels = [*map(lookup.to_cell_value, predictions.labels), *names[1:] * (len(predictions.labels) > 2)]
        numbers = [1 if index == predictions.positive_index else 2 for index in range(len(labels))]
    block.add_named_row(CLASS_NAMES, "Classes", names, Style.RIGHT)
    _add_class_choice(report, block)
    _add_totals(report, block)

    section = create_section("Labels").sheet
    title_row, table = section.next_row, lookup.add_table(section, labels, numbers)
    number = table.columns[-1]
    side = t"IF(OR({number}=0,{_POSITIVE_NUMBER}=0),0,IF({number}={_POSITIVE_NUMBER},1,2))"
    section.next_row = title_row
    section.add_table(
        [Column("1 is positive", side, name=LABEL_SIDES)], table.cells.row_count, left=table.cells.right + 1
    )
    return [block.sheet, section]


def _add_class_choice(report: BinaryReport, block: Block) -> None:
    lookup = report.classes
    block.add_named_row(_POSITIVE_NUMBER, "Number of the positive class", lookup.build_lookup(inputs.POSITIVE))
    positive, other = t"INDEX({CLASS_NAMES},{_POSITIVE_NUMBER})", t"INDEX({CLASS_NAMES},3-{_POSITIVE_NUMBER})"
    for name, label, text in (
        (POSITIVE_NAME, "Its name", positive),
        (NEGATIVE_NAME, "The other's name", t'IF({other}="","other",{other})'),
    ):
        block.add_named_row(name, label, t'LEFT(IF({_POSITIVE_NUMBER}=0,"?",{text}),{MAX_NAME_LENGTH})')
    are_known = t"{_POSITIVE_NUMBER}>0"
    if report.predictions.scores:
        high_number = lookup.build_lookup(inputs.HIGH_SCORE_CLASS)
        if lookup.is_editable:
            high_number = t"IF(ISBLANK({inputs.HIGH_SCORE_CLASS}),{_POSITIVE_NUMBER},{high_number})"
        block.add_named_row(_HIGH_NUMBER, "Number of the class that high scores point to", high_number)
        block.add_named_row(
            DIRECTION, "Direction: 1 if high scores are positive", t"IF({_HIGH_NUMBER}={_POSITIVE_NUMBER},1,-1)"
        )
        block.add_named_row(HIGH_SIDE, "Prediction at or above a threshold", t'IF({DIRECTION}=1,"Positive","Negative")')
        block.add_named_row(LOW_SIDE, "Prediction below a threshold", t'IF({DIRECTION}=1,"Negative","Positive")')
        for name, label, names in (
            (HIGH_NAME, "The class at or above it", (POSITIVE_NAME, NEGATIVE_NAME)),
            (LOW_NAME, "The class below it", (NEGATIVE_NAME, POSITIVE_NAME)),
        ):
            block.add_named_row(name, label, t"IF({DIRECTION}=1,{names[0]},{names[1]})")
        are_known = t"AND({are_known},{_HIGH_NUMBER}>0)"
    block.add_named_row(CLASSES_OK, "The chosen classes are known", are_known)
    block.sheet.add_check(
        "The classes chosen on Summary occur in Data", CLASSES_OK, "On Summary, choose one of the two classes."
    )


def _add_totals(report: BinaryReport, block: Block) -> None:
    data, predictions = report.data, report.predictions
    for name, side, weights in zip(
        (TOTAL_NEGATIVES, TOTAL_POSITIVES),
        SIDES,
        (predictions.negative_weights, predictions.positive_weights),
        strict=True,
    ):
        cases = data.sum_cases((data.status, side))
        block.add_named_row(name, f"{side} cases", cases, report.count_style, cached_values=weights.sum())
    if predictions.positive_amounts is not None:
        total, cached_value = (
            sum_rows(data.total_amount, [(data.status, "Positive")]),
            predictions.positive_amounts.sum(),
        )
        block.add_named_row(
            TOTAL_AMOUNT, "Amount of all positive cases", total, Style.MONEY, cached_values=cached_value
        )


def _add_other_label(report: BinaryReport, block: Block) -> Reference:
    """In a template, the negative class is whichever other label comes first in Data."""
    lookup, actual = report.classes, report.data.actual.all
    key, true, false = (lookup.build_key(each) for each in (inputs.POSITIVE, t'TRUE&""', t'FALSE&""'))
    equivalents = (("1", true), ("0", false), (true, "1"), (false, "0"))
    synonym = select_first(((t"{key}={spelling}", other) for spelling, other in equivalents), "")
    synonym_row = block.add_row("Another spelling of the positive label", synonym)
    keys = lookup.build_key(t'{actual}&""')
    position = t'MATCH(1,({keys}<>"")*({keys}<>{key})*({keys}<>{synonym_row.first}),0)'
    formula = ArrayFormula(guard_errors(t'INDEX({actual},{position})&""', ""))
    cached_value = "" if report.predictions.is_positive.all() else report.predictions.classes[1]
    return block.add_row("First other label in Data", formula, cached_values=cached_value).first
