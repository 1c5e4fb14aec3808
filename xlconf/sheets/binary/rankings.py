"""The two uses of the ranking component: by one model's score, and by the main score within each group."""

from copy import copy
from functools import cached_property, partial
from string.templatelib import Template

import numpy as np

from xlconf.metrics.drift import COMPARED_KINDS, compute_scored_weights
from xlconf.metrics.expression import Expression
from xlconf.metrics.ranking import SortedRows
from xlconf.predictions import Floats, Integers
from xlconf.sheets.binary.data_columns import SIDES, BinaryColumns
from xlconf.sheets.binary.ranked_table import LAST_KEY, MID_FP, MID_TP, WIDE_GAP, RankedTable, shift_down
from xlconf.sheets.components.data_table import Criterion, GroupColumns
from xlconf.sheets.names import DIRECTION, TUNING_NUMBER
from xlconf.workbook import CELL_ABOVE, CELL_BELOW, Column, guard_errors, join_formulas

_MIN_KEY_DIGITS = 7  # enough for a sheet's rows; a result that is only displayed can have more


class ModelRanking(RankedTable):
    """The key is the score, negated if high scores are positive. Any other model sorts the main model's rows."""

    differenced_keys = ("negatives", "positives", "flagged", "tp")

    def __init__(self, data: BinaryColumns, model_index: int, main: ModelRanking | None) -> None:
        context = data.context
        self.model_index, self.header = model_index, list(context.predictions.scores)[model_index]
        self.ranking = context.evaluation.rankings[model_index]
        super().__init__(data, f"ranked{model_index + 1}" if main else "ranked", main)
        self.sample_criteria: list[Criterion] = []  # beyond those of `data.status`
        self.add_count_columns()
        self.amount: Column | None = None
        if main is None:
            self._add_amount_column()
        if main is None and data.tab_groups:
            formula = t"{CELL_ABOVE}+({self.gap.above}<>0)"
            self.add_column("Distinct score number", formula, lambda: np.insert(self.rows.tie_numbers, 0, 0), "tie")
        if len(data.scores) > 1:
            self._add_placement_columns(main)
        self.tuning = self._add_tuning_columns(data.split) if main is None and data.split else self

    def sort_rows(self) -> SortedRows:
        context = self.data.context
        scored = context.evaluation.sorted_rows[self.model_index]
        spare_rows = np.arange(len(scored.order), context.row_capacity)
        keys = np.append(np.nan_to_num(scored.keys, nan=LAST_KEY), np.full(len(spare_rows), LAST_KEY))
        return SortedRows(np.append(scored.order, spare_rows), keys).sort_ties()

    def add_count_columns(self) -> None:
        super().add_count_columns()
        self.flagged = self.add_tie_total("Flagged, whole ties only", "flagged", self.negatives, self.positives)

    def build_is_side(self, side: str) -> Template:
        filters = [t"{self.read_data(column)}={value}" for column, value in self.sample_criteria]
        is_side = super().build_is_side(side)
        return t"AND({join_formulas(',', [is_side, *filters])})" if filters else is_side

    def _add_amount_column(self) -> None:
        if self.data.total_amount and (amounts := self.predictions.positive_amounts) is not None:
            amount, is_positive = self.read_data(self.data.total_amount), self.build_is_side("Positive")
            self.amount = self.add_running_total("Amount caught so far", is_positive, amount, lambda: amounts, "amount")

    def _add_tuning_columns(self, split: GroupColumns) -> ModelRanking:
        """A view with this table's order and the running totals of the tuning sample."""
        view, evaluation = copy(self), self.data.context.evaluation
        view.title_prefix, view.rows = "Tuning: ", self.rows
        view.prefix, view.predictions, view.ranking = "tuning", evaluation.tuning_predictions, evaluation.tuning_ranking
        view.data, view.sample_criteria = self.data.pool_samples(), [(split.number, TUNING_NUMBER)]
        view.add_count_columns()
        view._add_amount_column()
        return view

    def build_key(self, data_row: object, parent_position: Column) -> Template:
        score = t"INDEX({self.data.sheet_columns[self.data.scores[self.model_index]]},{data_row})"
        return t"IF(ISNUMBER({score}),-{DIRECTION}*{score},{LAST_KEY})"

    def _add_placement_columns(self, main: ModelRanking | None) -> None:
        """DeLong's placements: the cases of the other class that each row is ranked correctly against."""
        bindings = self._bind_totals(self.tp, self.tp.above, self.flagged, self.flagged.above)
        # Passed up from the tie's end. Looking it up would make an edit in LibreOffice take quadratic time.
        self.mid_fp, self.mid_tp = fp, tp = [
            self.add_column(
                f"{title}, halfway through this tie",
                t"IF({self.gap},{midpoint.to_formula(bindings)},{CELL_BELOW})",
                partial(self._compute_tie_midpoints, midpoint),
                key,
            )
            for title, key, midpoint in (("False positives", "mid_fp", MID_FP), ("True positives", "mid_tp", MID_TP))
        ]
        if main:
            main_fp, main_tp = (t"INDEX({each.name},{self.source})" for each in (main.mid_fp, main.mid_tp))
            self.add_column(
                "Pairs ranked correctly, minus the first model's",
                t"IF({self.build_is_side('Positive')},{main_fp}-{fp},{tp}-{main_tp})",
                partial(self._compute_placement_differences, main),
                "difference",
            )

    def _compute_tie_midpoints(self, midpoint: Expression) -> Floats:
        tie_ends = np.flatnonzero(self.rows.is_tie_end)[np.insert(self.rows.tie_numbers, 0, 0)]
        return np.asarray(midpoint.evaluate(self.term_variables)[tie_ends])

    def _compute_placement_differences(self, main: ModelRanking) -> Floats:
        indexes = np.maximum(self.source.values - 1, 0)
        differences: Floats = np.where(
            self.arrange_values(self.predictions.is_counted & self.predictions.is_positive),
            main.mid_fp.values[indexes] - self.mid_fp.values,
            self.mid_tp.values - main.mid_tp.values[indexes],
        )
        return differences

    @staticmethod
    def _bind_totals(tp: object, tp_before: object, flagged: object, flagged_before: object) -> dict[str, object]:
        fp, fp_before = t"({flagged}-{tp})", t"({flagged_before}-{tp_before})"
        return {"tp": tp, "tp_before": tp_before, "fp": fp, "fp_before": fp_before}

    @property
    def term_bindings(self) -> dict[str, object]:
        return self._bind_totals(*map(self.get_name, ("tp", "tp_before", "flagged", "flagged_before")))

    @cached_property
    def term_variables(self) -> dict[str, Floats]:
        """The values of `term_bindings`."""
        tp, fp = self.tp.values, self.flagged.values - self.tp.values
        return {"tp": tp, "tp_before": shift_down(tp), "fp": fp, "fp_before": shift_down(fp)}

    def build_row_cases(self, key: str) -> Template:
        """What each row adds to the total `key`."""
        return t"{self.get_name(key)}-{self.get_name(f'{key}_before')}"

    def get_score(self, position: int) -> float:
        return float(-self.predictions.score_sign * self.key.values[position - 1])

    def find_positions(self, thresholds: Floats) -> Integers:
        """The last row that each threshold flags, as MATCH finds it."""
        return np.searchsorted(self.key.values, -self.predictions.score_sign * thresholds, side="right")

    def find_candidate(self, threshold_index: int) -> int:
        """The first row that offers the ranking's threshold of that index."""
        tie_end = int(self.find_positions(self.ranking.scores[threshold_index - 1])) if threshold_index else 1
        return tie_end + int(np.argmax(self.gap.values.codes[tie_end - 1 :] == WIDE_GAP))


class GroupRanking(RankedTable):
    """The key is the group's number and then the main model's rank. Running totals continue from group to group."""

    differenced_keys = ("tp", "fp")

    def __init__(self, data: BinaryColumns, group: GroupColumns, main: ModelRanking) -> None:
        self.group, self.main = group, main
        self._key_base = 10 ** max(_MIN_KEY_DIGITS, len(str(data.context.row_capacity + 2)))
        super().__init__(data.get_population(group), f"by_{group.role}", main)
        self.add_count_columns()
        self.fp = self.add_tie_total("False positives, whole ties only", "fp", self.negatives)
        if group.role in COMPARED_KINDS:
            self._add_comparison_columns()

    def sort_rows(self) -> SortedRows:
        numbers = self.pad_values(self.group.grouping.codes.astype(np.int64) + 1, self.group.empty_number)
        keys = numbers * self._key_base + self.main.rows.tie_numbers[self.main.positions - 2]
        return SortedRows.from_keys(keys.astype(np.float64))

    def _add_comparison_columns(self) -> None:
        """Running totals for expected positives and PSI."""
        data, predictions = self.data, self.predictions
        score, weight = self.read_data(data.scores[0]), self.read_weight()
        self.expected = self.add_running_total(
            "Sum of scores so far",
            t"OR({join_formulas(',', map(self.build_is_side, SIDES))})",
            t"{weight}*{score}",
            lambda: np.nan_to_num(predictions.sample_weights * predictions.main_scores),
            "expected",
        )
        filters = (t"{self.read_data(column)}={value}" for column, value in data.sample_criteria)
        is_scored = t"AND({join_formulas(',', [t'ISNUMBER({score})', *filters])})"
        term = guard_errors(t"IF({is_scored},MAX(0,N({weight})),0)", 0)
        self.scored = self.add_column(
            "Scored cases so far",
            t"{CELL_ABOVE}+{term}",
            lambda: self.rows.accumulate_values(self.pad_values(compute_scored_weights(predictions))),
            "scored",
        )

    def build_position(self, number: object, tie_number: object = None) -> Template:
        """The last row of the group `number` whose distinct score number is at most `tie_number`; by default, any."""
        limit = self._key_base - 1 if tie_number is None else tie_number
        return t"MATCH({number}*{self._key_base}+{limit}+0.5,{self.get_name('key')},1)"

    @cached_property
    def group_bounds(self) -> Integers:
        """The index of the row before the first group, and then of each group's last row."""
        numbers = np.arange(len(self.group.grouping.names) + 1)
        return np.asarray(np.searchsorted(self.key.values, (numbers + 1) * self._key_base) - 1)

    def build_key(self, data_row: object, parent_position: Column) -> Template:
        number = t"N(INDEX({self.data.sheet_columns[self.group.number]},{data_row}))"
        return t"{guard_errors(number, 0)}*{self._key_base}+INDEX({self.main.get_name('tie')},{parent_position})"
