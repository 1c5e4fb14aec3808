"""Any metric by any grouping, in formulas: one line per group, with room for names that are typed into Data later."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from string.templatelib import Template
from typing import Any

from xlconf.metrics.definitions import Metric
from xlconf.metrics.evaluation import EMPTY_GROUP_NAME
from xlconf.predictions import MAX_NAME_LENGTH, get_names_key
from xlconf.sheets import inputs
from xlconf.sheets.components.calculation import create_section
from xlconf.sheets.components.charts import METRIC_AXIS, build_chart_point
from xlconf.sheets.components.data_table import SPARE_GROUP_COUNT, DataColumns, GroupColumns, fit_width
from xlconf.sheets.components.intervals import BOUND_STYLE, BOUND_TITLES, CONFIDENCE_PERCENT
from xlconf.sheets.components.metric_rows import NO_INTERVAL_WARNING, UNIT_STYLES, Bindings, build_metric_formula
from xlconf.sheets.names import REPORTING_NAME, name_result
from xlconf.workbook import (
    POSITION,
    THIS_CELL,
    ArrayFormula,
    Axis,
    Block,
    Chart,
    Column,
    Content,
    Series,
    Sheet,
    Style,
    WorksheetTable,
    build_text_formula,
    guard_errors,
    join_formulas,
)

DEFAULT_MIN_CASES = 30
_QUESTIONS = frozendict(
    segment="Where do the errors land?",
    split="Does it hold on rows it was not tuned on?",
    period="Is it stable over time?",
)
_COLUMN_WIDTH = 11
_MAX_ONE_PAGE_GROUPS = 10


class GroupLines:
    """The lines of one grouping's tables. A column of any of those tables can use `number` as a criterion."""

    def __init__(self, data: DataColumns[Any], group: GroupColumns) -> None:
        data = data.get_population(group)
        self.data, self.group, self.role, self.kind = data, group, group.role, group.kind
        self.names: list[str] = data.context.values[get_names_key(self.role)]
        self.spare_line_count = group.capacity - len(self.names)
        self._new_names = Column(f"New {self.kind}", style=Style.LEFT)
        self._new_keys = Column(
            "Compared as", group.lookup.build_key(self._new_names), style=Style.LEFT, name=group.new_keys
        )
        new_count = t'SUMPRODUCT(--({self._new_keys.all}<>""))'
        is_empty = group.grouping.codes == group.empty_number - 1
        self._empty_row_count = Column(
            f"Counted rows with no {self.kind}",
            data.sum_counted(None, (group.number, group.empty_number)),
            [int((is_empty & data.rows.is_counted).sum())],
        )
        # After the new names comes the empty group, unless it has a line already or no row is in it.
        line = t"({POSITION}-{len(self.names)})"
        has_empty_line = t"AND({line}={new_count}+1,{self._empty_row_count.all}>0)"
        spare_number = t"IF({line}<={new_count},{POSITION},IF({has_empty_line},{group.empty_number},0))"
        if "" in group.grouping.names:
            spare_number = t"IF({line}<={new_count},{POSITION},0)"
        self.number = Column("Number", values=[*range(1, len(self.names) + 1), *[spare_number] * self.spare_line_count])
        new_name = t"INDEX({self._new_names.all},{line})"
        spare_name = t'IF({self.number}=0,"",IF({self.number}={group.empty_number},{EMPTY_GROUP_NAME},{new_name}))'
        self.name = Column(
            self.kind.capitalize(), values=[*self.names, *[spare_name] * self.spare_line_count], style=Style.LEFT
        )

    def make_column(
        self, title: Content, formula: Template | ArrayFormula, style: Style, key: str | None = None, values: Any = None
    ) -> Column:
        """A column that is blank on unused lines. With `key`, it is the result of that name. `values` may be lazy."""

        def list_line_values() -> list[Any]:
            by_group = values() if callable(values) else values
            return [*("n/a" if value != value else value for value in by_group), *[""] * self.spare_line_count]

        shown = t'IF({self.number}=0,"",{formula.template if isinstance(formula, ArrayFormula) else formula})'
        return Column(
            title,
            ArrayFormula(shown) if isinstance(formula, ArrayFormula) else shown,
            None if values is None else list_line_values,
            style=style,
            name=name_result(self.role, key) if key else None,
            width=_COLUMN_WIDTH,
        )

    def make_bound_columns(self, key: str, formulas: Iterable[Template], style: Style) -> dict[str, Column]:
        """The interval of the result `key`, from the `formulas` of its lower and its upper bound."""
        return {
            f"{key}_{end}": self.make_column(title, formula, style | BOUND_STYLE, f"{key}_{end}")
            for (end, title), formula in zip(BOUND_TITLES.items(), formulas, strict=True)
        }

    def make_metric_column(self, metric: Metric, bindings: Bindings) -> Column:
        formula = build_metric_formula(metric, bindings)
        return self.make_column(metric.title, formula, UNIT_STYLES[metric.unit], metric.key)

    def make_interval_columns(self, metrics: Iterable[Metric], bindings: Bindings) -> dict[str, Column]:
        """Columns by key: each of `metrics`, followed by its bounds."""
        columns = {}
        for metric in metrics:
            columns[metric.key] = self.make_metric_column(metric, bindings)
            bounds = (build_metric_formula(bound, bindings) for bound in metric.bounds)
            columns |= self.make_bound_columns(metric.key, bounds, UNIT_STYLES[metric.unit])
        return columns

    def make_name_column(self) -> Column:
        return Column(self.kind.capitalize(), t"{self.name}", style=Style.LEFT)

    def build_calculation_sheet(self) -> Sheet:
        group, lookup = self.group, self.group.lookup
        sheet = create_section(f"Each {self.kind}, and names typed into Data since").sheet
        numbers = [group.empty_number if label == "" else number for number, label in enumerate(lookup.labels, 1)]
        lookup.add_table(sheet, [lookup.to_cell_value(label) for label in lookup.labels], numbers)
        sheet.skip_rows()
        new_numbers = Column("Number", t"{len(self.names)}+{POSITION}", name=group.new_numbers)
        table = sheet.add_table([self._new_names, self._new_keys, new_numbers], SPARE_GROUP_COUNT)
        self._set_new_names(sheet, table)
        sheet.skip_rows()
        sheet.add_table([self._empty_row_count], 1)
        sheet.skip_rows()
        sheet.add_table([self.name, self.number], group.capacity)
        return sheet

    def _set_new_names(self, sheet: Sheet, table: WorksheetTable) -> None:
        """Each is the first name in Data that is neither one of the input's nor listed above it."""
        group, listed_keys = self.group, table[self._new_keys].list_cells()
        typed, known_numbers = group.input.all, group.known_number.all
        keys = group.lookup.build_key(t'{typed}&""')
        for offset, cell in enumerate(table[self._new_names].list_cells()):
            is_new = join_formulas(
                "*", [t"({known_numbers}=0)", *(t"(1-EXACT({keys},{key}))" for key in ["", *listed_keys[:offset]])]
            )
            name = guard_errors(t'TRIM(INDEX({typed},MATCH(1,{is_new},0))&"")', "")
            formula = ArrayFormula(t'IF(COUNTIF({known_numbers},0)=0,"",{name})')
            sheet.set_cell(cell.top, cell.left, formula, Style.LEFT, cached_value="")

    def create_sheet(self, subtitle: Content) -> Sheet:
        name_width, is_one_page = fit_width(*self.names, minimum=20), len(self.names) <= _MAX_ONE_PAGE_GROUPS
        sheet = Sheet(
            get_names_key(self.role).replace("_", " ").capitalize(),
            [name_width],
            landscape=True,
            fit_to_page=is_one_page,
        )
        sheet.add_title(f"{_QUESTIONS[self.kind]} ({self.group.header[:60]})", subtitle)
        if self.data.sample_criteria:
            sheet.add_line(
                build_text_formula(t'Only "{REPORTING_NAME}" counts here. Splits selects the sample.'), Style.BOLD
            )
        return sheet

    def add_main_table(
        self, sheet: Sheet, cases: Column, size: Template, columns: Sequence[Column], size_note: str
    ) -> None:
        """`size` is the count that the minimum applies to, as `size_note` says."""
        intervals = (
            t"Intervals are at {CONFIDENCE_PERCENT}% confidence. Where two overlap widely, the gap may be chance."
        )
        sheet.add_notes(
            build_text_formula(intervals),
            f"n/a: the {self.kind} has none of the cases that the metric is a share of.",
        )
        hint = f"Up to {SPARE_GROUP_COUNT} new names typed into Data get a line here, but not in the chart."
        sheet.add_line(hint, Style.HINT)
        if self.group is self.data.tab_groups[0]:
            Block(sheet).add_input(replace(inputs.MIN_GROUP_CASES, note=size_note), [DEFAULT_MIN_CASES])
        sheet.add_line(NO_INTERVAL_WARNING, Style.WARNING)
        is_enough = guard_errors(t'IF({size}<{inputs.MIN_GROUP_CASES},"Too few","Yes")')
        verdict = self.make_column("Enough cases?", is_enough, Style.NUMBER)
        names = replace(self.make_name_column(), name=name_result(get_names_key(self.role)))
        table = sheet.add_table([names, cases, verdict, *columns], self.group.capacity)
        sheet.add_highlight(table[verdict], t'{THIS_CELL}="Too few"', Style.BAD)

    @property
    def short_header(self) -> str:
        return self.group.header[:MAX_NAME_LENGTH]

    def add_chart(self, sheet: Sheet, title: Content, columns: Mapping[str, Column]) -> Sheet:
        """Bars for each group of the input, by series title. Returns the section that holds the points."""
        block = create_section(f"Chart points by {self.kind}")
        title_cell = block.add_row("Chart title", [title], Style.LEFT).first
        names = Column(self.kind.capitalize(), t"LEFT({self.name},{MAX_NAME_LENGTH})", style=Style.LEFT)
        points = [Column(label, build_chart_point(column), style=Style.PERCENT) for label, column in columns.items()]
        block.sheet.add_table([names, *points], len(self.names))
        series = [Series(str(column.title), names.all, column.all, "bars") for column in points]
        if not sheet.fit_to_page:  # a page break could otherwise fall inside the chart
            sheet.page_breaks.append(sheet.next_row - 1)
            sheet.skip_rows()
        sheet.add_charts(Chart(title_cell, Axis(self.kind.capitalize()), METRIC_AXIS, series), row_count=16)
        return block.sheet
