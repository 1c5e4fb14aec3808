"""Requirements: each bound of the `require` option, against the live result."""

from string.templatelib import Template

from xlconf.metrics.evaluation import Evaluation
from xlconf.metrics.requirements import FAIL, PASS, RELATIVE_TOLERANCE, RequirementCheck, check_requirements
from xlconf.predictions import MAX_NAME_LENGTH
from xlconf.sheets import inputs
from xlconf.sheets.binary.thresholds import build_risk
from xlconf.sheets.components.data_table import fit_width
from xlconf.sheets.components.metric_rows import build_metric_formula
from xlconf.sheets.components.verdict import (
    MET_COUNT,
    REQUIREMENT_KEYS,
    REQUIREMENT_RESULTS,
    REQUIREMENTS_OK,
    add_verdict_line,
    build_exact_lookup,
)
from xlconf.sheets.context import ReportContext
from xlconf.sheets.names import name_result
from xlconf.workbook import (
    THIS_CELL,
    ArrayFormula,
    Block,
    Column,
    Content,
    Sheet,
    Style,
    build_text_formula,
    guard_errors,
)


def build_requirement_sheets(context: ReportContext[Evaluation]) -> list[Sheet]:
    checks = check_requirements(context.evaluation)
    requirements = [check.requirement for check in checks]
    keys = [requirement.key for requirement in requirements]
    sheet = Sheet("Requirements", [fit_width(*keys, minimum=28), 14, 10, 14, 10, 50], fit_to_page=True)
    sheet.add_title(
        "Does the model meet its requirements?",
        "A result with several values passes only if all of them do, and the worst is shown. An n/a fails.",
        *["The first model and the reference group are not compared with themselves."]
        * any(each.baseline for each in checks),
        *["A decile, grade or band without cases has no rate or test, and is skipped."]
        * any(each.bin_cases_key for each in checks),
    )
    add_verdict_line(sheet)
    sheet.skip_rows()
    value = Column(
        "Value",
        values=[_build_value(context, check) for check in checks],
        style=Style.SCORE,
        name=name_result("requirement_values"),
    )
    bound = Column(
        inputs.REQUIREMENT_BOUNDS.label,
        values=[requirement.bound for requirement in requirements],
        style=inputs.REQUIREMENT_BOUNDS.style | Style.INPUT,
        name=inputs.REQUIREMENT_BOUNDS,
        rule=inputs.REQUIREMENT_BOUNDS.rule,
    )
    result = Column(
        "Result",
        values=[_build_result(value, bound, requirement.sign) for requirement in requirements],
        style=Style.CENTER | Style.BOLD,
        name=REQUIREMENT_RESULTS,
    )
    columns = [
        Column("Key", values=keys, style=Style.LEFT, name=REQUIREMENT_KEYS),
        value,
        Column("Must be", values=[requirement.operator for requirement in requirements], style=Style.CENTER),
        bound,
        result,
        Column("Which value", values=[_build_scope(check, value) for check in checks], style=Style.NOTE | Style.INDENT),
    ]
    table = sheet.add_table(columns, len(checks))
    sheet.define_name(name_result("requirement_bounds"), table[bound])
    sheet.add_highlight(table[value], t"AND(N({THIS_CELL})<>0,ABS(N({THIS_CELL}))<1E-4)", Style.SCIENTIFIC)
    sheet.add_highlight(table[result], t"{THIS_CELL}={PASS}", Style.GOOD)
    sheet.add_highlight(table[result], t"{THIS_CELL}<>{PASS}", Style.BAD)
    sheet.skip_rows()
    are_met = t"{MET_COUNT}={len(checks)}"
    Block(sheet).add_named_row(REQUIREMENTS_OK, "All requirements are met", are_met, Style.BOLD | Style.RIGHT)
    sheet.add_check(
        "Every requirement's bound is a number",
        t"COUNT({inputs.REQUIREMENT_BOUNDS})={len(checks)}",
        "On Requirements, type a number in each.",
    )
    return [sheet]


def _build_value(context: ReportContext[Evaluation], check: RequirementCheck) -> Template:
    if not isinstance(check.source, str):
        variables = check.source.expression.variables
        counts = {key: name_result("operating", key) for key in variables if f"operating_{key}" in context.values}
        return build_metric_formula(check.source, counts | {"risk": build_risk(name_result("operating_threshold"))})
    name = name_result(check.source)
    cells = name.get_item(check.run_number) if check.run_number else name
    if not check.values.ndim:
        return t'IF(ISNUMBER({cells}),{cells},"n/a")'
    worst = t"MIN({cells})" if check.requirement.sign > 0 else t"MAX({cells})"
    used_count = t'SUMPRODUCT(--({cells}<>""))'  # an unused line holds empty text
    if check.baseline:
        used_count = t"{used_count}-1"
    if check.bin_cases_key:
        used_count = t'{used_count}-SUMPRODUCT(({cells}="n/a")*({name_result(check.bin_cases_key)}=0))'
    return guard_errors(t'IF(COUNT({cells})=MAX(1,{used_count}),{worst},"n/a")')


def _build_result(value: Column, bound: Column, sign: int) -> Template:
    """GESTEP compares every digit, as Python does; `>=` merges numbers that are tiny or nearly equal."""
    margin = t"{value}-{bound}" if sign > 0 else t"{bound}-{value}"
    is_met = t"GESTEP({margin},-{RELATIVE_TOLERANCE}*ABS({bound}))=1"
    return t"IF(COUNT({value},{bound})<2,{FAIL},IF({is_met},{PASS},{FAIL}))"


def _build_scope(check: RequirementCheck, value: Column) -> Content:
    if check.names_key is None:
        return check.scope or None
    cells, names = name_result(check.requirement.key), name_result(check.names_key)
    if check.baseline is None:
        return _describe_scope(check, value, build_exact_lookup(value, cells, names))
    baseline_name = name_result(check.baseline.names_key).get_item(check.baseline.index_in_names + 1)
    index = t'MATCH(1,({cells}={value})*(1-EXACT({names}&"",{baseline_name}&"")),0)'
    return ArrayFormula(_describe_scope(check, value, t"INDEX({names},{index})"))


def _describe_scope(check: RequirementCheck, value: Column, label: Template) -> Template:
    name = t"LEFT({label},{MAX_NAME_LENGTH})"
    return build_text_formula(t"{check.scope}: {name}", (t"ISTEXT({value})", t"undefined: {name}"))
