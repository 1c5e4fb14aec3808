"""What Summary and Models say of each model against the first."""

from string.templatelib import Template

from xlconf.metrics.label_comparison import GROUP_MODEL_METRICS, MACRO_TITLES, choose_macro_key
from xlconf.predictions import MAX_NAME_LENGTH
from xlconf.sheets.components.model_columns import ComparisonColumns
from xlconf.sheets.components.model_comparison import build_significance_sentence
from xlconf.sheets.label_models.counts import MODELS
from xlconf.sheets.names import name_result
from xlconf.workbook import POSITION, Column, Sheet, Style, build_text_formula


def build_model_name(number: object) -> Template:
    return t"LEFT(INDEX({MODELS},{number}),{MAX_NAME_LENGTH})"


def add_verdicts(sheet: Sheet, model_count: int) -> None:
    for number in range(2, model_count + 1):
        gained, lost, paired, p = (
            name_result("model", key).get_item(number) for key in ("gained", "lost", "paired_cases", "mcnemar_p")
        )
        name = build_model_name(number)
        finding = t'"{name}" gains {gained:quantity} and loses {lost:quantity} of the {paired:quantity} cases that '
        finding += t"it and the first model both answer"
        no_pairs = (t"{paired}=0", t'"{name}" and the first model answer no case in common.')
        sheet.add_line(build_significance_sentence(finding, p, no_pairs), Style.BOLD)
        first_accuracy, accuracy = (name_result("model_overall_accuracy").get_item(each) for each in (1, number))
        answered, abstained = (name_result("model_newly", key).get_item(number) for key in ("answered", "abstained"))
        caveat = t"Further cases that only one of them answers: {t'{answered}+{abstained}':count}. "
        caveat += t'Over all cases "{name}" is right in {accuracy:percent}, the first in {first_accuracy:percent}.'
        sheet.add_line(build_text_formula(caveat, (t"{answered}+{abstained}=0", "")))


def add_model_summary(sheet: Sheet, columns: ComparisonColumns) -> None:
    macro_key, model_count = choose_macro_key(columns.data.context.predictions), len(columns.models)
    titles = {metric.key: metric.title for metric in GROUP_MODEL_METRICS} | {macro_key: MACRO_TITLES[macro_key]}
    results = (
        Column(title, t"{name_result('model', key).get_item(POSITION)}", style=Style.PERCENT)
        for key, title in titles.items()
    )
    sheet.add_table(
        [Column("Model", build_model_name(POSITION), style=Style.LEFT | Style.SHRINK), *results], model_count
    )
    add_verdicts(sheet, model_count)
    sheet.add_notes("Models has the comparison in full. The rest of this page is about the first model.")
    sheet.add_spacer()
