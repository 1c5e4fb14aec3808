"""The sentences that lead Summary and Actions, for output that is not a workbook."""

import math
from decimal import ROUND_HALF_UP, Decimal

from xlconf.metrics.binary import BinaryEvaluation
from xlconf.metrics.evaluation import Evaluation, MetricValues
from xlconf.metrics.invalid_answers import MACRO_AVERAGE_RULE, describe_binary_rule
from xlconf.metrics.multilabel import MultilabelEvaluation
from xlconf.metrics.operating_point import compute_baseline_costs, shorten_threshold
from xlconf.metrics.requirements import check_requirements
from xlconf.predictions import MAX_NAME_LENGTH


def describe_results(evaluation: Evaluation) -> list[str]:
    results = _describe_main_results(evaluation)
    if zone := evaluation.options.abstain_between:
        results = [_describe_zone(evaluation.values, zone), f"Without the zone: {results[0]}", *results[1:]]
    return [*results, *_describe_actions(evaluation), *_describe_models(evaluation)]


def _describe_main_results(evaluation: Evaluation) -> list[str]:
    values = evaluation.values
    if isinstance(evaluation, MultilabelEvaluation):
        return _describe_labels(evaluation)
    if not isinstance(evaluation, BinaryEvaluation):
        return _describe_classes(values)
    if not evaluation.operating_point.exists:
        has_limits = evaluation.options.has_limits
        return ["No threshold meets the limits." if has_limits else "With one class only, no threshold is the best."]
    if evaluation.rankings and math.isnan(evaluation.operating_point.threshold):
        return ["Flag nobody: no threshold does better."]
    return [_describe_decision(evaluation), *_describe_answers(evaluation)]


def _describe_classes(values: MetricValues) -> list[str]:
    correct, cases = _format_quantity(values["class_tp"].sum()), _format_quantity(values["cases"])
    accuracy, average = (_format_percent(values[key]) for key in ("accuracy", "macro_f1"))
    reason = f"{MACRO_AVERAGE_RULE} {average}."
    if values["abstentions"]:
        coverage, overall = (_format_percent(values[key]) for key in ("coverage", "overall_accuracy"))
        cases, accuracy = f"{cases} answered", f"{accuracy} at coverage {coverage}, overall accuracy {overall}"
    if values.get("invalid_answer_count"):
        average = f"{_format_percent(values['supported_macro_f1'])} over the classes that occur"
    return [
        f"{correct} of {cases} cases in {len(values['classes']):,} classes are right: "
        f"accuracy {accuracy}, macro F1 {average}.",
        *_describe_invalid_answers(values, reason),
    ]


def _describe_invalid_answers(values: MetricValues, consequence: str) -> list[str]:
    if not values.get("invalid_answers"):
        return []
    cases, rate = _format_quantity(values["invalid_cases"]), _format_percent(values["invalid_rate"])
    return [
        f'Invalid answers, such as "{values["invalid_answers"][0][:MAX_NAME_LENGTH]}": {cases} ({rate}). {consequence}'
    ]


def _describe_answers(evaluation: BinaryEvaluation) -> list[str]:
    """Empty unless a predicted label is an abstention or invalid."""
    values, sentences = evaluation.values, []
    if evaluation.predictions.can_abstain and values["abstentions"]:
        coverage, overall = (_format_percent(values[key]) for key in ("coverage", "overall_accuracy"))
        sentences.append(
            f"Further cases with no answer: {_format_quantity(values['abstentions'])}. Coverage {coverage}, "
            f"overall accuracy {overall}. Every other result is over the answered cases."
        )
    return sentences + _describe_invalid_answers(values, describe_binary_rule(evaluation.predictions))


def _describe_labels(evaluation: MultilabelEvaluation) -> list[str]:
    values = evaluation.values
    correct, cases = _format_quantity(evaluation.totals["correct"]), _format_quantity(values["cases"])
    sentences = [
        f"Over {len(values['labels'])} labels, micro F1 is {_format_percent(values['micro_f1'])} and macro F1 "
        f"{_format_percent(values['macro_f1'])}. {correct} of {cases} cases have every label right."
    ]
    if 0 < (supported_count := (values["label_support"] > 0).sum()) < len(values["labels"]):
        sentences.append(
            f"Macro F1 counts a label that is never true as 0. Over the {supported_count} labels that occur, "
            f"it is {_format_percent(values['supported_macro_f1'])}."
        )
    return sentences


def _describe_zone(values: MetricValues, zone: tuple[float, float]) -> str:
    coverage, decided, overall = (
        _format_percent(values[key]) for key in ("coverage", "decided_accuracy", "overall_accuracy")
    )
    return (
        f"Scores from {zone[0]:.15g} up to {zone[1]:.15g} are indeterminate: coverage {coverage}, "
        f"accuracy {decided} on the decided cases and {overall} on all."
    )


def _describe_models(evaluation: Evaluation) -> list[str]:
    """Each model after the first against that one, if they give labels."""
    values, lines = evaluation.values, []
    for index, name in enumerate(evaluation.predictions.compared_labels, 1):
        gained, lost, paired = (
            _format_quantity(values[f"model_{key}"][index]) for key in ("gained", "lost", "paired_cases")
        )
        lines.append(
            f'"{name[:MAX_NAME_LENGTH]}" gains {gained} and loses {lost} of the {paired} cases that it and the first '
            "model both answer."
        )
        if unpaired := values["model_newly_answered"][index] + values["model_newly_abstained"][index]:
            first_accuracy, accuracy = map(_format_percent, values["model_overall_accuracy"][[0, index]])
            lines.append(
                f"Further cases that only one of them answers: {_format_fixed(unpaired, 0)}. "
                f'Over all cases "{name[:MAX_NAME_LENGTH]}" is right in {accuracy}, the first in {first_accuracy}.'
            )
    return lines


def describe_verdict(evaluation: Evaluation) -> str:
    checks = check_requirements(evaluation)
    failed_keys = [check.requirement.key for check in checks if not check.is_met]
    tally = f"Requirements met: {len(checks) - len(failed_keys)} of {len(checks)}."
    return f"{tally} The first that fails is {failed_keys[0]}." if failed_keys else tally


def _describe_flags(evaluation: BinaryEvaluation, flagged: float, total: float) -> str:
    predictions, share = evaluation.predictions, f"{_format_quantity(flagged)} of {_format_quantity(total)}"
    if not predictions.scores:
        return f"The model flags {share}"
    threshold = shorten_threshold(evaluation.operating_point.flaggable_scores, evaluation.operating_point.threshold)
    return f"Flag {share} {'at' if predictions.score_sign > 0 else 'below'} {threshold:.15g}"


def _describe_decision(evaluation: BinaryEvaluation) -> str:
    values, options, counts = evaluation.values, evaluation.options, evaluation.operating_counts
    flagged, name = float(counts["tp"] + counts["fp"]), values["positive"][:MAX_NAME_LENGTH]
    action = _describe_flags(evaluation, flagged, values["cases"])
    if math.isnan(values["operating_recall"]):
        return f'{action}: no case is "{name}".'
    ending = f", and {_format_percent(values['operating_precision'])} of the flags are right" if flagged else ""
    if options.has_costs:
        costs, savings = compute_baseline_costs(counts, options.costs), values["savings"]
        policy, size = min(costs, key=costs.__getitem__), round(abs(savings), 2)
        amount = options.currency_prefix + _format_fixed(abs(savings), 0 if size >= 1000 else 2)
        ending = f" and saves {amount} against" if savings >= 0 else f" but costs {amount} more than"
        ending += f" flagging {policy}"
    return f'{action}: this catches {_format_percent(values["operating_recall"])} of the "{name}" cases{ending}.'


def _describe_actions(evaluation: Evaluation) -> list[str]:
    """Empty without unlabeled rows, or without a zone or a threshold to decide them."""
    values, unlabeled = evaluation.values, evaluation.predictions.unlabeled
    if unlabeled is None or not isinstance(evaluation, BinaryEvaluation):
        return []
    count, row_count, remark = values["action_count"], len(unlabeled.scores), ""
    if evaluation.options.abstain_between:
        action = f"Flag {_format_quantity(count)} of {row_count:,} outside the zone"
        remark = f" No decision for {_format_quantity(values['action_indeterminate'])}."
    elif math.isnan(evaluation.operating_point.threshold):
        return []
    else:
        action = _describe_flags(evaluation, count, row_count)
    if values["action_hits"] > 0:
        name = values["positive"][:MAX_NAME_LENGTH]
        action += f': expect about {_format_fixed(values["action_hits"], 0)} of them to be "{name}"'
    return [f"Unlabeled rows: {action}.{remark}"]


def _format_fixed(value: float, decimals: int) -> str:
    """As the worksheet function FIXED does: a half rounds up."""
    rounded = Decimal(f"{value:.15g}").scaleb(decimals).to_integral_value(ROUND_HALF_UP).scaleb(-decimals)
    return f"{rounded:,.{decimals}f}"


def _format_quantity(value: float) -> str:
    return _format_fixed(value, 0 if float(f"{value:.15g}").is_integer() else 2)


def _format_percent(value: float) -> str:
    return "n/a" if math.isnan(value) else f"{_format_fixed(100 * value, 1)}%"
