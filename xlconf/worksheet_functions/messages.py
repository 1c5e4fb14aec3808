"""The error messages that a function returns instead of a result. Both forms use the same text."""

from xlconf.predictions import MAX_CLASSES

PREFIX = "xlconf: "

ERROR_CELL = "A range holds an error value."
NOT_A_VECTOR = "Each range must be one column or one row."
UNEQUAL_LENGTHS = "The two ranges differ in length."
NO_PAIRS = "No pair has both sides filled."
NO_SCORES = "A range holds no number."
AMBIGUOUS_HEADER = "The first row may be a header. Start below it, or move it down if it is data."
TOO_MANY_LABELS = f"Over {MAX_CLASSES} labels. Scores must be numbers, with a threshold."
NOT_A_SCORE = "A score is not a number."
NOT_LABELS = "predicted lacks the labels of actual. Spell them alike; for scores, give a threshold."
DIFFERENT_ENCODINGS = "actual and predicted number two classes differently. Number them alike."
OFFSET_LABELS = "actual and predicted seem to be offset by one. Number the classes alike."
SENTINEL_LABEL = (
    "A label such as -100 or 999 may mark rows to ignore. Empty those cells, or rename it if it is a class."
)
STRAY_TITLE = "One row holds a title, such as actual or total. Leave it out of both ranges."
STRAY_END_ROW = "The first or last row may be a header or a total. Leave it out, or move it if it is data."
ONLY_CASE_DIFFERS = "Some labels differ only by letter case. Spell them alike or apart."
NOT_TWO_CLASSES = "A score tells two classes apart, but actual has more."
UNKNOWN_POSITIVE = "positive is not one of the labels."
POSITIVE_REQUIRED = "Which class is positive? Give positive."
AVERAGE_REQUIRED = "Give positive for one class, or average for all."
THRESHOLDS_REQUIRED = "The scores are not probabilities. Give thresholds."
SCALE_REQUIRED = "The labels are not consecutive integers. Give scale: every class, in order."
INVALID_SCALE = "scale must list each label once."
NO_FEASIBLE_THRESHOLD = "No threshold meets the limits and gives the objective a value."
