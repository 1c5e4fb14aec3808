"""A new report on new rows, with the old one's options, inputs, history, sheets and columns."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import pyarrow as pa

from xlconf.metrics.evaluation import Evaluation
from xlconf.metrics.history import History
from xlconf.options import format_option
from xlconf.renderers.xlsx.package import Parts, render_parts
from xlconf.saved_report import added_columns
from xlconf.saved_report.added_columns import CarriedColumn
from xlconf.saved_report.calculator import Calculator
from xlconf.saved_report.carried_inputs import list_changed_inputs, set_input_formulas, translate_input_formulas
from xlconf.saved_report.edits import format_value, list_edits
from xlconf.saved_report.fingerprints import hash_text
from xlconf.saved_report.input_options import get_option_name, list_overridden_inputs
from xlconf.saved_report.inputs import InputError, InputValues
from xlconf.saved_report.loading import LoadedReport, iterate_inputs, load_report, replace_values
from xlconf.saved_report.new_rows import NewRows
from xlconf.saved_report.own_sheets import SheetCopier
from xlconf.saved_report.own_values import calculate_own_sheets
from xlconf.saved_report.own_workbook import copy_own_content, list_dropped_objects, name_own_sheets
from xlconf.saved_report.package_editor import PackageEditor
from xlconf.saved_report.range_map import RangeMap
from xlconf.saved_report.reference_map import ReferenceMap
from xlconf.saved_report.report import SavedReport
from xlconf.saved_report.writing import compile_report
from xlconf.sheets.inputs import TITLE
from xlconf.sheets.losses import LOSSES_TAB, Loss
from xlconf.workbook import Column


class RefreshedReport(NamedTuple):
    evaluation: Evaluation
    losses: list[Loss]
    parts: Parts


class _Draft(NamedTuple):
    evaluation: Evaluation
    losses: list[Loss]
    finish_parts: Callable[[], Parts]  # calculates the analyst's formulas, which only the last draft needs


def refresh_report(
    report: SavedReport, data: object, given: Mapping[str, Any], omitted: Collection[str], source_name: str | None
) -> RefreshedReport:
    """`given` has the caller's options by name, and `omitted` the stored ones to drop."""
    loaded = _load_previous_run(report, given)
    overridden = list_overridden_inputs(loaded.inputs, [*given, *omitted])
    if source_name and hash_text(format_value(loaded.inputs.get(TITLE.name, [None])[0])) == report.stored.default_title:
        overridden.add(TITLE.name)  # it is still the old input's name
    values = {name: cells for name, cells in loaded.inputs.items() if name not in overridden}
    refresher = _Refresher(loaded, NewRows(report, data, given, omitted), source_name)
    draft, _ = iterate_inputs(values, refresher.build_draft, report.name)
    return RefreshedReport(draft.evaluation, draft.losses, draft.finish_parts())


def _load_previous_run(report: SavedReport, given: Mapping[str, Any]) -> LoadedReport:
    """As the analyst left it, except that an option in `given` stands in for an input that is not usable."""
    replacements: dict[str, Any] = {}
    while True:
        try:
            return load_report(report, replacements)
        except InputError as error:
            name = get_option_name(error.input_name)
            if name is None or name not in given or name in replacements:
                raise
            replacements[name] = given[name]


@dataclass(frozen=True)
class _Refresher:
    loaded: LoadedReport
    new_rows: NewRows
    source_name: str | None
    _listed_losses: list[Loss] = field(default_factory=list)  # those of the last draft

    @property
    def report(self) -> SavedReport:
        return self.loaded.reader.report

    @cached_property
    def history(self) -> History:
        old, stored = self.loaded.evaluation, self.report.stored
        history = stored.history or History((), stored.date)
        return history.add_run(old.predictions, old.values, int(not old.fractional_weight_count))

    @cached_property
    def columns(self) -> list[added_columns.AddedColumn]:
        return added_columns.find_added_columns(self.report)

    @cached_property
    def known_losses(self) -> list[Loss]:
        """Those that do not depend on the new report."""
        losses = list_edits(self.report, [column.number for column in self.columns])
        losses += list_dropped_objects(self.report, name_own_sheets(self.report, ()))
        if "unlabeled" in self.report.stored.file_options and not self.new_rows.mentions_option("unlabeled"):
            losses.append(Loss("Actions", "", f"The tab needs new rows. Give them with {format_option('unlabeled')}."))
        return losses

    def build_draft(self, values: InputValues) -> tuple[_Draft, InputValues]:
        """The report for `values`, and what the inputs' formulas give in it."""
        evaluation = replace(self.new_rows.evaluate_inputs(values), history=self.history)
        expected = self._listed_losses or self.known_losses
        draft, calculated = self._compose_draft(evaluation, values, expected)
        if draft.losses != expected:  # the report lists them, which moves its cells
            draft, calculated = self._compose_draft(evaluation, values, draft.losses)
        self._listed_losses[:] = draft.losses
        return draft, calculated

    def _carry_columns(
        self, references: ReferenceMap, evaluation: Evaluation, columns: list[Column]
    ) -> list[CarriedColumn]:
        if not columns:  # decoding a long column of ids is not free
            return []
        ids = evaluation.predictions.ids
        new_ids = None if ids is None else ids.cast(pa.large_string())
        carrier = added_columns.ColumnCarrier(references, self.loaded.reader.ids, new_ids)
        return list(map(carrier.carry_column, self.columns, columns, strict=True))

    def _compose_draft(
        self, evaluation: Evaluation, values: InputValues, listed_losses: list[Loss]
    ) -> tuple[_Draft, InputValues]:
        report, workbook = self.report, compile_report(evaluation, self.source_name, listed_losses)
        titles = added_columns.reserve_titles(workbook, self.columns)
        columns = [added_columns.make_column(each, titles[each.number]) for each in self.columns]
        layout = added_columns.set_added_columns(workbook, [CarriedColumn(each) for each in columns])
        sheet_names = name_own_sheets(report, [*workbook.sheets, LOSSES_TAB])
        references = ReferenceMap(RangeMap(report, self.loaded.calculator, layout, titles), sheet_names)
        carried = self._carry_columns(references, evaluation, columns)
        formulas, input_losses = translate_input_formulas(references, values)

        def render_workbook(columns: list[CarriedColumn]) -> SheetCopier:
            complete = added_columns.set_added_columns(set_input_formulas(workbook, formulas.values()), columns)
            copier = SheetCopier(references, PackageEditor(render_parts(complete, is_replaceable=False)))
            copy_own_content(copier)
            return copier

        def finish_parts() -> Parts:
            verified = replace(calculator, excluded_cells=added_columns.list_unverified_cells(workbook, carried))
            own_values, verified = calculate_own_sheets(report, sheet_names, verified)
            final = copier
            if input_losses or any(each.formula for each in carried):
                final = render_workbook(added_columns.calculate_columns(workbook, carried, verified))
            final.set_cached_values(own_values)
            return final.editor.parts

        copier = render_workbook(carried)
        calculator = Calculator(copier.editor.open_package(), workbook.sheets)
        results = calculator.calculate_cells(each.cell for each in formulas.values())
        input_losses += [formulas.pop(key).make_loss() for key in list(formulas) if formulas[key].cell not in results]
        losses = [*self.known_losses, *list_changed_inputs(report, workbook, values), *input_losses]
        losses += [*(*each.losses for each in carried), *dict.fromkeys(copier.losses)]  # series share ranges
        calculated = replace_values(report, values, {key: results[each.cell] for key, each in formulas.items()})
        return _Draft(evaluation, losses, finish_parts), calculated
