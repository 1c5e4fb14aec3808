"""What each result column of Data must satisfy, for many classes."""

from collections.abc import Iterator
from string.templatelib import Template

from xlconf.sheets.components.result_checks import ResultRule, make_filled_rule, make_lookup_rules, make_range_rule
from xlconf.sheets.multiclass.data_columns import CLASS_NUMBERS, MulticlassColumns
from xlconf.workbook import Column


def list_result_rules(data: MulticlassColumns) -> Iterator[ResultRule]:
    actual, predicted, size = data.actual_number.all, data.predicted_number.all, data.class_capacity
    cell, lookup = data.cell.all, data.context.classes
    is_counted, keys = t"({cell}>0)", [lookup.keys.get_item(index + 1) for index in range(size)]
    for column, label in zip((data.actual_number, data.predicted_number), data.labels, strict=False):
        yield from make_lookup_rules(column, label, lookup, keys)
    yield ResultRule(data.status, t'{is_counted}*(({data.status.all}="Right")<>({actual}={predicted}))')
    yield make_range_rule(data.cell, size * (size + 1))
    expected = t"({predicted}>0)*(({actual}-1)*{size}+{predicted})+({predicted}=0)*({size**2}+{actual})"
    yield ResultRule(data.cell, t"{is_counted}*({cell}<>{expected})")
    if invalid := data.invalid:
        yield ResultRule(invalid.key, t'({invalid.key.all}="")*({cell}>{size**2})')
    partitions = [(data.group_codes[each.role], data.get_population(each), each.number.all) for each in data.groups]
    for codes, population, group_number in [*partitions, *([(data.class_codes, data, 1)] if data.class_codes else [])]:
        has_code, offset = t"({population.select_counted_rows()})*({group_number}>0)", t"({group_number}-1)*{size}"
        for key, number in (("actual", actual), ("predicted", predicted)):
            yield ResultRule(codes[key], t"{codes[key].all}<>{has_code}*({number}>0)*({offset}+{number})")
        correct = codes["correct"]
        yield ResultRule(correct, t"{correct.all}<>({actual}={predicted})*{codes['actual'].all}")
    if data.most_probable:
        yield make_range_rule(data.most_probable, size)
        yield from _list_probability_rules(data, data.most_probable, t'{is_counted}*({data.most_probable.all}<>"")')


def _list_probability_rules(
    data: MulticlassColumns, most_probable: Column, is_counted: Template
) -> Iterator[ResultRule]:
    """A rule that reads every probability has a precondition that a copy of an adjacent formula meets."""
    own, probabilities = data.actual_probability.all, data.probability_span.all
    log_loss, brier, rank = (data.row_metrics[key] for key in ("log_loss", "brier", "rank"))
    for metric in (log_loss, brier):
        yield make_filled_rule(metric, data.actual_probability, t"COUNT({own})")
    yield ResultRule(rank, t'({rank.all}="")*({own}<>"")')
    differs = t"({CLASS_NUMBERS}={data.actual_number.all})*({probabilities}<>{own})*{is_counted}"
    yield ResultRule(
        data.actual_probability, t"ROW({own})=MAX({differs}*ROW({own}))", t"OR(MIN({own})=0,MAX({own})>=1)"
    )
    yield ResultRule(log_loss, t"({own}>1E-15)*(ABS({log_loss.all}+LN({own}))>1E-9)")
    are_all_counted = t"COUNT({probabilities})={data.class_capacity}*COUNT({own})"
    squares = t"IF({are_all_counted},SUMSQ({probabilities}),SUMPRODUCT({is_counted}*{probabilities}^2))"
    total = t"{squares}-2*SUM({own})+COUNT({own})"
    yield ResultRule(
        brier,
        t"{is_counted}*(({brier.all}={log_loss.all})+({brier.all}={rank.all})>0)*({brier.all}<>2*(1-{own})^2)",
        t"ABS({total}-SUM({brier.all}))>1E-9*COUNT({own})",
    )
    yield ResultRule(rank, t"{is_counted}*(({rank.all}<1)+({rank.all}<>INT({rank.all}))>0)")
    if disagreements := data.row_metrics.get("disagreements"):
        expected = t"{is_counted}*({data.predicted_number.all}<>{most_probable.all})"
        yield ResultRule(disagreements, t"{disagreements.all}<>{expected}")
