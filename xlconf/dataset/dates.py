"""Parsing text as dates, timestamps, or longer spans such as months and quarters."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date

import pyarrow as pa
import pyarrow.compute as pc

from xlconf.dataset.numbers import MISSING_TEXTS
from xlconf.options import DATE_ORDERS

# A time of day at the end of a text, in the syntax that Python, RE2, Rust and Java share.
TIME_SUFFIX = (
    r"(?i)(?:T|,? +|:)\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?"
    "(?:[ \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}]?[AP]M)?"
    r" ?(?:Z|UTC|GMT|[CEMP][SD]T|CES?T)?(?:[-+]\d\d(?::?\d\d)?)?$"
)
MONTH_NAMES = (  # English, German, French, Spanish, Portuguese, Italian and Dutch
    "january januar jänner janvier enero janeiro gennaio januari",
    "february februar février febrero fevereiro febbraio februari",
    "march märz mrz mars marzo março maart mrt",
    "april avril abril aprile",
    "may mai mayo maio maggio mei",
    "june juni juin junio junho giugno",
    "july juli juillet julio julho luglio",
    "august août agosto augustus",
    "september septembre septiembre setembro settembre",
    "october oktober octobre octubre outubro ottobre",
    "november novembre noviembre novembro",
    "december dezember décembre diciembre dezembro dicembre",
)

_YEAR_FIRST = r"\d{4}[-/.]\d\d?[-/.]\d\d?"
_YEAR_LAST = r"(\d\d?[-/. ](\d\d?|[A-Za-z]{3,9})|[A-Za-z]{3,9} \d\d?,?)[-/. ]\d{4}"
_TIME = r"[T ](?P<hour>\d\d?)(?P<rest>:\d\d[\d:.]*)(?: ?(?P<meridiem>[AP])M|Z|[-+][\d:]+)?"
_TIMESTAMP_PATTERN = rf"^(?:{_YEAR_FIRST}|{_YEAR_LAST.replace('(', '(?:')})(?:{_TIME})?$"
_SAMPLE_ROW_COUNT = 100
_CENTURY_PIVOT = 69  # as in strptime, 68 is 2068 and 69 is 1969
_THURSDAY = 4  # the day that decides which year, and here which month, an ISO week belongs to

_FIELDS = frozendict(
    Y=r"(?P<year>\d{4})",
    C=r"(?P<year>(?:19|20|21)\d\d)",  # where only its range tells a year from another number
    y=r"(?P<year>\d\d)",
    m=r"(?P<month>\d\d?)",
    mm=r"(?P<month>\d\d)",
    b=r"(?P<month>[^\W\d_]{3,})\.?",
    d=r"(?P<day>\d\d?)(?:st|nd|rd|th)?",
    dd=r"(?P<day>\d\d)",
    q=r"(?P<quarter>[1-4])",
    w=r"(?P<week>\d\d?)",
    _=r"(?:[-/.,_ ] ?| de )",
)
_WEEKDAY_PREFIX = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
_MONTHS_BY_PREFIX = frozendict(
    {
        name[:length]: month
        for month, names in enumerate(MONTH_NAMES, 1)
        for name in names.split()
        for length in range(3, len(name) + 1)
        if name[:length] != "jui"  # juin or juillet
    }
)


@dataclass(frozen=True)
class _Format:
    template: str  # a regular expression with the keys of `_FIELDS` in braces
    unit: str = "day"
    orders: tuple[str, ...] = DATE_ORDERS  # the values of `date_order` under which the format applies


_FORMATS = tuple(
    (re.compile(each.template.format_map(_FIELDS)), each)
    for each in (
        _Format("{Y}{_}{m}{_}{d}[.]?"),
        _Format("{Y}{_}{b}{_}{d}"),
        _Format("{Y}[年년] ?{m}[月월] ?{d}[日일]"),
        _Format(r"{C}{mm}{dd}(?:t?[0-2]\d[0-5]\d[0-5]\dz?)?"),
        _Format("{d}{_}?{b}{_}?{Y}"),
        _Format("{d}{_}?{b}{_}?{y}"),
        _Format("{b}{_}{d}{_}{Y}"),
        _Format("{b}{_}{d}{_}{y}"),
        _Format("{d}{_}{m}{_}{Y}", orders=("dmy",)),
        _Format("{d}{_}{m}{_}{y}", orders=("dmy",)),
        _Format("{m}{_}{d}{_}{Y}", orders=("mdy",)),
        _Format("{m}{_}{d}{_}{y}", orders=("mdy",)),
        _Format("{y}{_}{m}{_}{d}", orders=("ymd",)),
        _Format("{C}{_}?w{w}", "week"),
        _Format(r"\d\d\d\d-\d\d-\d\d/{Y}-{mm}-{dd}", "week"),  # a weekly Period of pandas
        _Format("{C}(?:[-/_ ]|{_}?m){m}", "month"),
        _Format("{C}[.]?{mm}", "month"),  # not 2026.1, which may be 2026.10 stored as a number
        _Format("{Y}[年년] ?{m}[月월]", "month"),
        _Format("{m}{_}{C}", "month"),
        _Format("{b}{_}?{Y}", "month"),
        _Format("{Y}{_}?{b}", "month"),
        _Format("{b}(?:-| ?'){y}", "month"),  # not "Jan 26", which may be a day
        _Format("{C}{_}?q{q}", "quarter"),
        _Format("q{q}{_}?{C}", "quarter"),
        _Format("q{q}(?:{_}| ?'){y}", "quarter"),
        _Format("{q}q{_}?{C}", "quarter"),
        _Format("{q}q{y}", "quarter"),
        _Format("{C}", "year"),
    )
)


@dataclass(frozen=True)
class DateSpan:
    """A day, week, month, quarter or year."""

    day: date  # a day within the span
    unit: str


type SpansByOrder = Mapping[str, DateSpan]


def parse_date_span(text: str) -> SpansByOrder:
    """What `text`, which has no time of day, means under each date order that can read it."""
    text = _WEEKDAY_PREFIX.sub("", " ".join(text.lower().split()))
    spans: dict[str, DateSpan] = {}
    for pattern, date_format in _FORMATS:
        if match := pattern.fullmatch(text):
            with suppress(ValueError):
                span = DateSpan(_build_date(match.groupdict()), date_format.unit)
                spans = dict.fromkeys(date_format.orders, span) | spans
        if len(spans) == len(DATE_ORDERS):
            break
    return spans


def list_date_orders(values: Collection[SpansByOrder]) -> list[str]:
    """The date orders that read all of `values`. Of those that give the same dates, only the first is listed."""
    days = {
        order: [spans[order].day for spans in values]
        for order in DATE_ORDERS
        if all(order in spans for spans in values)
    }
    orders = [order for order in days if order == next(first for first in days if days[first] == days[order])]
    if "ymd" in orders[1:]:
        # 31/01/26 also reads as 2031-01-26. That is rare, so it competes only if it puts the dates closer together.
        ranges = {order: max(days[order]) - min(days[order]) for order in orders}
        if min(ranges, key=ranges.__getitem__) != "ymd":
            orders.remove("ymd")
    return orders


def parse_dates(texts: pa.Array) -> pa.Array | None:
    """date32, or timestamps in wall time. None unless every filled cell is a full date with exactly one reading."""
    if not _are_timestamps(clear_missing_texts(texts.drop_null()[:_SAMPLE_ROW_COUNT])):
        return None
    texts = clear_missing_texts(texts)
    if (dates := _parse_iso_dates(texts)) is not None:
        return dates if dates.null_count < len(dates) else None
    encoded = texts.dictionary_encode()
    dates = _parse_local_dates(encoded.dictionary) if _are_timestamps(encoded.dictionary) else None
    return None if dates is None else dates.take(encoded.indices)


def clear_missing_texts(texts: pa.Array, markers: Sequence[str] = MISSING_TEXTS) -> pa.Array:
    """The trimmed texts, with null for each of the lowercase `markers`."""
    trimmed = pc.utf8_trim_whitespace(texts)
    return pc.if_else(pc.is_in(pc.ascii_lower(trimmed), pa.array(markers)), None, trimmed)


def _build_date(fields: Mapping[str, str]) -> date:
    """Raises ValueError if there is no such date."""
    year = int(fields["year"])
    if len(fields["year"]) == 2:
        year += 2000 if year < _CENTURY_PIVOT else 1900
    if "week" in fields:
        return date.fromisocalendar(year, int(fields["week"]), _THURSDAY)
    if "quarter" in fields:
        return date(year, 3 * int(fields["quarter"]) - 2, 1)
    month = fields.get("month", "1")
    return date(year, _MONTHS_BY_PREFIX.get(month) or int(month), int(fields.get("day", 1)))


def _are_timestamps(texts: pa.Array) -> bool:
    return bool(pc.all(pc.match_substring_regex(texts, _TIMESTAMP_PATTERN), min_count=0).as_py())


def _parse_iso_dates(texts: pa.Array) -> pa.Array | None:
    for data_type in (pa.date32(), pa.timestamp("us"), pa.timestamp("ns")):
        with suppress(pa.ArrowInvalid):
            texts[:_SAMPLE_ROW_COUNT].cast(data_type)  # Arrow is slow to reject a long column
            return texts.cast(data_type)
    return None


def _parse_local_dates(texts: pa.Array) -> pa.Array | None:
    """Rewrite the texts in ISO form for Arrow to parse. Only the distinct days pass through Python."""
    texts = texts.cast(pa.string())
    days = pc.replace_substring_regex(texts, f"{_TIME}$", "").dictionary_encode()
    values = list(map(parse_date_span, days.dictionary.to_pylist()))
    if len(orders := list_date_orders(values)) != 1:
        return None
    dates = pa.array([spans[orders[0]].day for spans in values], pa.date32()).take(days.indices)
    times = pc.extract_regex(texts, f"{_TIME}$")
    if times.null_count == len(times):
        return dates
    hour_texts, rests, meridiems = times.flatten()
    hours = hour_texts.cast(pa.int32())
    is_12_hour = pc.not_equal(meridiems, "")
    if pc.any(pc.and_(is_12_hour, pc.greater(hours, 12))).as_py():
        return None
    hours = pc.if_else(pc.and_(is_12_hour, pc.equal(hours, 12)), 0, hours)
    hours = pc.if_else(pc.equal(meridiems, "P"), pc.add(hours, 12), hours)
    clock_texts = pc.binary_join_element_wise(pc.utf8_lpad(hours.cast(pa.string()), 2, "0"), rests, "")
    return _parse_iso_dates(pc.binary_join_element_wise(dates.cast(pa.string()), clock_texts.fill_null("00:00"), " "))
