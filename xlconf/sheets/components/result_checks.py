"""Compares Data's results with its inputs, which finds a formula that another formula has replaced.

FORMULATEXT would find every such formula, but takes LibreOffice 0.5 s per column of 100,000 rows after each edit.
Each rule has its own cell, so that an edit evaluates only the rules that read a changed column.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from string.templatelib import Template
from typing import Any

from xlconf.sheets.components.calculation import create_section
from xlconf.sheets.components.data_checks import build_address
from xlconf.sheets.components.data_table import (
    ABSTAINED,
    INCOMPLETE,
    NEGATIVE_WEIGHT,
    NOT_A_NUMBER,
    OTHER_SAMPLE,
    UNKNOWN_LABEL,
    DataColumns,
)
from xlconf.sheets.components.labels import LabelLookup
from xlconf.sheets.names import REPORTING_NUMBER
from xlconf.workbook import ArrayFormula, Column, Sheet, guard_errors, join_formulas

_MAX_CHOICES = 254


@dataclass(frozen=True)
class ResultRule:
    column: Column
    fault: Template  # an array formula that is 1 in the rows where `column` is wrong; error values are ignored
    precondition: Template | None = None  # a cheaper test, which is true or an error if there is a fault
    label: tuple[Column, LabelLookup] | None = None  # confirms a fault by looking up that row's label


def make_range_rule(number: Column, maximum: int) -> ResultRule:
    """`number` is empty or at most `maximum`. Text compares as greater than any number."""
    cells = number.all
    return ResultRule(
        number, t'({cells}>{maximum})*({cells}<>"")', t'OR(MAX({cells})>{maximum},COUNTIF({cells},"?*")>0)'
    )


def build_is_filled(result: Column, score: Column) -> Template:
    """True in the rows where `result` has a value or `score` is a number. Text compares as greater than any number."""
    return t'({result.all}<>"")+({score.all}<>"")*({score.all}<1E+99)>0'


def make_filled_rule(number: Column, source: Column, required_count: Template) -> ResultRule:
    """`number` has a value wherever `source` has. That holds if it has `required_count` numbers."""
    return ResultRule(number, t'({number.all}="")*({source.all}<>"")', t"COUNT({number.all})<{required_count}")


def make_lookup_rules(number: Column, label: Column, lookup: LabelLookup, keys: Sequence[object]) -> list[ResultRule]:
    """`number` is the index of `label` in `keys`. Past the values that CHOOSE takes, only its range is checked."""
    if len(keys) > _MAX_CHOICES:
        return [make_range_rule(number, len(keys))]
    fault = t'{label.all}&""<>CHOOSE({number.all},{join_formulas(",", keys)})&""'
    return [make_range_rule(number, len(keys)), ResultRule(number, fault, label=(label, lookup))]


def build_result_checks(data: DataColumns[Any], data_sheet: Sheet, rules: Sequence[ResultRule]) -> Sheet:
    block = create_section("Results in Data that disagree with its inputs", 3)
    block.add_header("Column", ["Suspected row index", "Faulty row index", "Column number"])
    top = block.sheet.next_row
    for rule in (*rules, *_list_common_rules(data.pool_samples()), *_list_sample_rules(data)):
        index = t"MATCH(1,--({rule.fault}),0)"
        if rule.precondition:
            index = t"IF({guard_errors(rule.precondition, True)},{index},0)"
        suspected = block.sheet.get_range(block.sheet.next_row, block.left)
        faulty = t"{suspected}"
        if rule.label:  # another spelling of a label, such as TRUE for 1, differs from its key too
            label, lookup = rule.label
            number = lookup.build_lookup(t"INDEX({label.all},{suspected})")
            is_right = t"INDEX({rule.column.all},{suspected})={number}"
            faulty = guard_errors(t"IF({suspected}=0,0,IF({is_right},0,{suspected}))", 0)
        column_number = data_sheet.long_tables[0][rule.column].left
        block.add_row(rule.column.title, [ArrayFormula(guard_errors(index, 0)), faulty, column_number], cached_values=0)
    indexes = block.sheet.get_range(top, block.left + 1, block.sheet.next_row - top)
    first = t"MATCH(MAX({indexes}),{indexes},0)"
    block.sheet.add_check(
        "Data's results agree with its inputs",
        t"MAX({indexes})=0",
        "If a formula in that row was overwritten, copy the white cells of another row over that row's. "
        "If it followed a cut in LibreOffice, save, reopen and press Ctrl+Shift+F9.",
        build_address(t"MAX({indexes})+1", t"INDEX({indexes.get_column(1)},{first})"),
    )
    return block.sheet


def _list_sample_rules(data: DataColumns[Any]) -> Iterator[ResultRule]:
    if data.split:
        status, pooled = data.status.all, data.pooled_status.all
        is_counted = data.pool_samples().select_counted_rows()
        is_other = t"({is_counted})*({data.split.number.all}<>{REPORTING_NUMBER})"
        yield ResultRule(data.status, t"{status}<>IF({is_other},{OTHER_SAMPLE},{pooled})")
    if (ranked := data.ranked_confidence) and (data.confidence or not data.predicted):  # else it may have no source
        confidence = (data.confidence or data.probabilities[0]).all
        is_ranked = t'({data.select_counted_rows()})*({confidence}<>"")*({confidence}<1E+99)'
        yield ResultRule(ranked, t'({ranked.all}="")*{is_ranked}')


def _list_common_rules(data: DataColumns[Any]) -> Iterator[ResultRule]:
    status = data.status.all
    words = (*data.counted_statuses, INCOMPLETE, ABSTAINED, UNKNOWN_LABEL, NOT_A_NUMBER, NEGATIVE_WEIGHT)
    # Only the frequent statuses are counted; a rare one just starts the search.
    known_count = join_formulas("+", (t"COUNTIF({status},{word})" for word in words[: 3 + data.rows.can_abstain]))
    is_unknown = join_formulas("*", (t"({status}<>{word})" for word in ("", *words)))
    yield ResultRule(data.status, is_unknown, t"{known_count}+COUNTBLANK({status})<ROWS({status})")
    # Once a whole row has been cut, a later cut can make LibreOffice's formulas read another row.
    actual = data.actual.all
    yield ResultRule(data.status, t'({status}="")*({actual}<>"")')
    is_counted = data.select_counted_rows()
    yield ResultRule(data.status, t'({is_counted})*({actual}="")', t"{data.sum_counted(None, (data.actual, '='))}>0")
    if data.answered_status is not data.pooled_status:
        answered = data.answered_status.all
        yield ResultRule(data.status, t"({status}<>{answered})*({status}<>{ABSTAINED})")
    if data.models:
        yield from data.models.list_result_rules()
    if invalid := data.invalid:
        first_row, cases = invalid.first_row.all, invalid.cases.all
        yield ResultRule(
            invalid.first_row, t'(({invalid.key.all}="")*({first_row}<>0))+({first_row}>ROW({first_row}))>0'
        )
        yield ResultRule(invalid.first_row, t'({invalid.key.all}<>"")*({first_row}="")')
        counted_row = invalid.counted_row.all
        yield ResultRule(invalid.counted_row, t"({counted_row}<>0)*({counted_row}<>{first_row})")
        yield ResultRule(invalid.cases, t"({cases}<>0)*({first_row}<>ROW({first_row}))")
    for group in data.groups:
        known, number = group.known_number.all, group.number.all
        keys: list[object] = [group.lookup.keys.get_item(index + 1) for index in range(len(group.grouping.names))]
        keys += [""] * (group.capacity - len(keys))
        yield from make_lookup_rules(group.known_number, group.input, group.lookup, keys)
        yield make_range_rule(group.number, group.capacity)
        yield make_filled_rule(group.number, data.actual, t"ROWS({number})")
        yield ResultRule(group.number, t"({known}>0)*({number}<>{known})")
