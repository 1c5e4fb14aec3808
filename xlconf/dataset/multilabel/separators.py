"""Asking before cells that look like tag lists are evaluated as a class per combination."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from xlconf.errors import XlconfError
from xlconf.options import format_option
from xlconf.readers import SourceTable
from xlconf.readers.messages import quote_value

NO_SEPARATOR = "none"  # the value of tag_separator that makes each cell one class
SEPARATORS = (",", ";", "|", "\n", "\t")
_AMBIGUOUS_SEPARATORS = ("/", "+", "&", " ")  # common in class names too
_MIN_RECURRING_SHARE = 1 / 3
_MIN_COMBINATIONS_PER_TAG = 1.5


def check_tag_lists(table: SourceTable, header: str, texts: Collection[str], other_texts: Collection[str] = ()) -> None:
    """Raise a question if the distinct `texts` of the column look like tag lists. `other_texts` add evidence."""
    for separator in (*SEPARATORS, *_AMBIGUOUS_SEPARATORS):
        example = next((text for text in texts if separator in text and len(_split_tags(text, separator)) > 1), None)
        if example and _are_tag_lists({_split_tags(text, separator) for text in (*texts, *other_texts)}, separator):
            raise XlconfError(
                f"Column {quote_value(header)} of {table.name} seems to hold lists of tags, such as "
                f"{quote_value(example)}. For a multi-label report, add {format_option('tag_separator', separator)}. "
                f"If each cell is one class, add {format_option('tag_separator', NO_SEPARATOR)}."
            )


def _split_tags(text: str, separator: str) -> tuple[str, ...]:
    return tuple(filter(None, (tag.strip() for tag in text.lower().split(separator))))


def _are_tag_lists(cells: Collection[Sequence[str]], separator: str) -> bool:
    """Tags recur in other cells, alone or at other indexes. The parts of "Salem, OR" keep their index."""
    combinations = [cell for cell in cells if len(cell) > 1]
    single_tags = {cell[0] for cell in cells if len(cell) == 1}
    cell_counts = Counter(tag for cell in cells for tag in set(cell))
    indexes = defaultdict(set)
    for cell in combinations:
        for index, tag in enumerate(cell):
            indexes[tag].add(index)
    recurring = [cell for cell in combinations if all(cell_counts[tag] > 1 for tag in cell)]
    has_moving_tag = any(len(indexes[tag]) > 1 for cell in recurring for tag in cell)
    if separator in _AMBIGUOUS_SEPARATORS:
        is_combinatorial = len(cells) >= _MIN_COMBINATIONS_PER_TAG * len(cell_counts)
        return (has_moving_tag and is_combinatorial) or (len(combinations) > 1 and indexes.keys() <= single_tags)
    has_single_tag = any(not single_tags.isdisjoint(cell) for cell in recurring)
    return len(recurring) >= _MIN_RECURRING_SHARE * len(combinations) and (has_moving_tag or has_single_tag)
