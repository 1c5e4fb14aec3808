"""Abstentions and invalid answers: their totals, what Summary says of them, and the list of the invalid ones."""

from string.templatelib import Template
from typing import Any, Protocol

from xlconf.metrics.abstention import ABSTENTION_METRICS, INVALID_RATE
from xlconf.metrics.invalid_answers import LISTED_ANSWER_COUNT
from xlconf.sheets.components.answer_columns import ABSTAIN_KEYS, InvalidAnswerColumns
from xlconf.sheets.components.calculation import create_section
from xlconf.sheets.components.data_table import FIRST_DATA_ROW, DataColumns
from xlconf.sheets.components.groups import GroupLines
from xlconf.sheets.components.largest import make_largest_columns
from xlconf.sheets.components.metric_rows import add_metric_rows, name_rows
from xlconf.sheets.names import ABSTENTIONS, CASES, name_result
from xlconf.workbook import ArrayFormula, Block, Column, Sheet, Style, build_text_formula, guard_errors

COVERAGE, ALL_ROWS_ACCURACY = (name_result(metric.key) for metric in ABSTENTION_METRICS)
INVALID_CASES, INVALID_ANSWER_COUNT = name_result("invalid_cases"), name_result("invalid_answer_count")
_INVALID_ANSWERS, _INVALID_RATE = name_result("invalid_answers"), name_result(INVALID_RATE.key)
_MISSING_MARKERS = ("NA", "N/A", "NaN", "null")  # the reader takes these for an empty prediction


class Report(Protocol):
    @property
    def data(self) -> DataColumns[Any]: ...


def build_answer_sheets(report: Report) -> list[Sheet]:
    """The results for a model that can abstain."""
    data, block = report.data, create_section("Abstentions and invalid answers")
    context, correct_cases = data.context, data.correct_cases
    block.add_named_row(
        ABSTENTIONS,
        "Cases without an answer",
        data.sum_abstentions(data.weight),
        context.count_style,
        cached_values=context.values["abstentions"],
    )
    totals = {"cases": CASES, "correct": correct_cases, "abstentions": ABSTENTIONS, "invalid_cases": INVALID_CASES}
    name_rows(block, add_metric_rows(block, [*ABSTENTION_METRICS, *([INVALID_RATE] if data.invalid else [])], totals))
    if data.invalid is None:
        return [block.sheet]
    _add_invalid_totals(block, data, data.invalid)
    sheets = [block.sheet, _build_abstain_labels(data), *_build_invalid_list(data, data.invalid)]
    return [*sheets, *filter(None, [data.invalid.tally])]


def _add_invalid_totals(block: Block, data: DataColumns[Any], invalid: InvalidAnswerColumns) -> None:
    values, distinct_count = data.context.values, invalid.build_distinct_count(data.select_counted_rows())
    block.add_named_row(
        INVALID_CASES,
        "Cases with an invalid answer",
        guard_errors(t"SUM({invalid.cases.all})"),
        data.context.count_style,
        cached_values=values["invalid_cases"],
    )
    block.add_named_row(
        INVALID_ANSWER_COUNT,
        "Distinct invalid answers",
        ArrayFormula(guard_errors(distinct_count)),
        Style.COUNT,
        cached_values=values["invalid_answer_count"],
    )


def _build_abstain_labels(data: DataColumns[Any]) -> Sheet:
    lookup, predictions = data.context.classes, data.context.predictions
    used_keys = {answer.casefold() for answer in predictions.answers}
    markers = [marker for marker in _MISSING_MARKERS if marker.casefold() not in used_keys]
    keys = [None, *map(lookup.compute_key, (*predictions.abstain_labels, *markers))]
    sheet = create_section("Predicted labels that abstain; the first is the empty one").sheet
    sheet.add_table([Column("Compared as", values=keys, style=Style.LEFT, name=ABSTAIN_KEYS)], len(keys))
    return sheet


def _build_invalid_list(data: DataColumns[Any], invalid: InvalidAnswerColumns) -> list[Sheet]:
    """The list has a tab of its own if the input has an invalid answer, and is otherwise on Workings."""
    assert data.predicted is not None
    context, answers = data.context, data.context.evaluation.invalid_answers
    cases, index = make_largest_columns(invalid.cases.all, answers.cases_by_row, answers.listed_indexes, FIRST_DATA_ROW)
    section = create_section("The commonest invalid answers").sheet
    section.add_table([cases, index], LISTED_ANSWER_COUNT)
    sheet = section
    if context.predictions.invalid_answers:
        sheet = Sheet("Invalid", [70, 12, 20], quotes_rows=True, fit_to_page=True)
        subtitle = (
            t"Answers that are no class: {INVALID_CASES:quantity} in all, {INVALID_ANSWER_COUNT:count} distinct. "
            t"Each counts as wrong. Here are up to {LISTED_ANSWER_COUNT} of the commonest."
        )
        sheet.add_title("Which answers are invalid?", build_text_formula(subtitle))
        sheet.add_line('To see them all, filter Data on "Invalid answer". You can correct them there.', Style.HINT)
    sheet.skip_rows()
    texts = guard_errors(t'IF({index}="","",INDEX({data.predicted.all},{index})&"")', "")
    columns = [
        Column(
            "Answer",
            texts,
            context.values["invalid_answers"],
            style=Style.LEFT,
            name=_INVALID_ANSWERS,
            blank_result="",
        ),
        Column("Cases", t"{cases}", style=context.count_style, name=name_result("invalid_answer_cases")),
        Column("First row in Data", t'IF({index}="","",{index}+{FIRST_DATA_ROW - 1})'),
    ]
    sheet.add_table(columns, LISTED_ANSWER_COUNT)
    return list(dict.fromkeys([sheet, section]))


def add_abstention_rows(block: Block) -> None:
    """The rows that stand beside an accuracy."""
    for metric in ABSTENTION_METRICS:
        block.add_row(metric.title, [t"{name_result(metric.key)}"], Style.PERCENT, note=metric.question)


def make_abstention_columns(lines: GroupLines, cases: Column, correct_cases: object) -> dict[str, Column]:
    """By key: each group's abstentions, coverage and overall accuracy."""
    data, context = lines.data, lines.data.context
    formula = data.sum_abstentions(data.weight, (lines.group.number, lines.number))
    values = context.values[f"{lines.role}_abstentions"]
    abstentions = lines.make_column("No answer", formula, context.count_style, "abstentions", values)
    totals = {"cases": cases, "correct": correct_cases, "abstentions": abstentions}
    return {"abstentions": abstentions} | {
        each.key: lines.make_metric_column(each, totals) for each in ABSTENTION_METRICS
    }


def add_invalid_row(block: Block) -> None:
    block.add_row(INVALID_RATE.title, [t"{_INVALID_RATE}"], Style.PERCENT, note=INVALID_RATE.question)


def describe_coverage() -> Template:
    """A sentence, or empty text if nothing abstains."""
    return build_text_formula(
        t"Further cases with no answer: {ABSTENTIONS:quantity}. Coverage {COVERAGE:percent}, overall accuracy "
        t"{ALL_ROWS_ACCURACY:percent}. Every other result is over the answered cases.",
        (t"{ABSTENTIONS}=0", ""),
    )


def describe_invalid_answers(consequence: Template | str) -> Template:
    """A sentence that ends with the prose `consequence`, or empty text if no answer is invalid."""
    # It quotes no answer, which may be private: the HTML page shows this sentence.
    finding = t"Invalid answers: {INVALID_CASES:quantity} ({_INVALID_RATE:percent}). "
    ending = Template(consequence) if isinstance(consequence, str) else consequence
    return build_text_formula(finding + ending, (t"{INVALID_CASES}=0", ""))
