"""Numbers as people write them, with a decimal point or comma and grouped thousands.

The `thousands` option of pandas does not check the groups: it would read 1,5 as 15.
"""

import math
import re

_NUMBER = re.compile(r"[-+\u2212]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?")
# For each decimal mark, a number whose thousands are grouped by the other mark.
_GROUPED = {
    ".": re.compile(r"[-+]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d*)?"),
    ",": re.compile(r"[-+]?[1-9]\d{0,2}(?:\.\d{3})+(?:,\d*)?"),
}
_GROUP_SPACE = re.compile(r"(?<=\d)[ '\u202f\u2019](?=\d{3}(?!\d))")
_MISSING = ("", "na", "nan", "n/a", "#n/a", "<na>", "null", "\\n", "none", "-", "?")
_TRUTH_VALUES = {"false": 0.0, "true": 1.0}


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text))


def is_value(text: str) -> bool:
    """Whether `text` is a number, True or False, and not a date such as 31.01.2024."""
    text = normalize(text)
    return not (math.isnan(to_float(text, ".")) and math.isnan(to_float(text, ",")))


def is_missing(text: str) -> bool:
    return text.casefold() in _MISSING


def normalize(text: str) -> str:
    """The number with an ASCII minus, and without spaces or apostrophes between its thousands."""
    return _GROUP_SPACE.sub("", text.replace("\u2212", "-"))


def has_decimal_comma(text: str) -> bool:
    return "," in text and not _GROUPED["."].fullmatch(text)


def has_decimal_point(text: str) -> bool:
    return "." in text and not _GROUPED[","].fullmatch(text)


def to_float(text: str, decimal: str) -> float:
    """NaN if `text` is no number. True and False, as pandas writes them, are 1 and 0."""
    if _GROUPED[decimal].fullmatch(text):
        text = text.replace("." if decimal == "," else ",", "")
    try:
        return float(text.replace(decimal, "."))
    except ValueError:
        return _TRUTH_VALUES.get(text.casefold(), math.nan)
