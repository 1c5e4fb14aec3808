"""Which option goes with which yellow cell."""

from collections.abc import Collection, Iterable

from xlconf.options import OPTIONS
from xlconf.options.overrides import FILE_OPTIONS
from xlconf.saved_report.fingerprints import INPUT_PREFIX
from xlconf.sheets import inputs

COST_INPUTS = (inputs.COST_MATRIX.name, inputs.INVALID_COSTS.name, inputs.ABSTENTION_COSTS.name)
# Their cells are not read through the option, which names a file or takes fewer values.
_UNCONVERTED_OPTIONS = (*FILE_OPTIONS, "title", "reference_group")


def _get_option_spelling(input_name: str) -> str:
    return "thresholds" if input_name == inputs.LABEL_THRESHOLDS.name else input_name.removeprefix(INPUT_PREFIX)


def list_options_with_cells(names: Iterable[str]) -> list[str]:
    """The options that the inputs among the defined `names` hold, except `positive`: reading rows needs it."""
    input_names = (name for name in names if name.startswith(INPUT_PREFIX) and name != inputs.POSITIVE.name)
    return [option for option in map(_get_option_spelling, input_names) if option in OPTIONS]


def get_option_name(input_name: str) -> str | None:
    """The option that takes the input's value."""
    return next((name for name in list_options_with_cells([input_name]) if name not in _UNCONVERTED_OPTIONS), None)


def list_overridden_inputs(names: Collection[str], given: Collection[str]) -> set[str]:
    """The inputs among `names` that the options in `given` replace."""
    indirect = {
        inputs.HIGH_SCORE_CLASS.name: ("positive", "lower_is_positive", "score", "probability"),
        inputs.MODEL_THRESHOLDS.name: ("score", "model"),
        inputs.REQUIREMENT_BOUNDS.name: ("require",),
        **dict.fromkeys(COST_INPUTS, ("cost_matrix", "positive")),
        inputs.TUNE_ON.name: ("split",),
        inputs.REPORT_ON.name: ("split",),
        inputs.FAVORABLE.name: ("segment",),
    }
    return {name for name in names if not {_get_option_spelling(name), *indirect.get(name, ())}.isdisjoint(given)}
