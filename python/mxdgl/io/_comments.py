"""Comment lines. A row can look like one: a name may be a hashtag, or a spreadsheet's #N/A."""

import re
from collections.abc import Mapping

from mxdgl.io._fields import is_number, split
from mxdgl.io._layout import Layout


def take_comments(text: bytes, markers: str) -> tuple[bytes, dict[int, str]]:
    """The text with their lines emptied, so that line numbers stay, and each by its number."""
    comments: dict[int, str] = {}
    starts = [marker.encode() for marker in markers]
    if not any(start in text for start in starts):
        return text, comments
    text, line, last = b"\n" + text, 0, 0

    def note(found: re.Match[bytes]) -> bytes:
        nonlocal line, last
        line, last = line + text.count(b"\n", last, found.end()), found.end()
        comments[line] = found[0].decode().strip()
        return b"\n"

    pattern = b"\n[ \t]*(?:%s)[^\n]*" % b"|".join(map(re.escape, starts))
    return re.sub(pattern, note, text)[1:], comments


def find_possible_row(comments: Mapping[int, str], layout: Layout, names: list[str]) -> int | None:
    """The line of a comment that could be a row too. `names` are some of the first column's."""
    has_numbers = bool(names) and all(map(is_number, names))
    for line, text in comments.items():
        fields = split(text[1:], layout.delimiter)
        if not re.match(r".[^\s#%]", text) or fields == layout.headings:
            continue
        is_row = len(fields) == layout.width and (line >= layout.first_line or not layout.headings)
        if has_numbers:
            is_row = is_row and not is_number(fields[0]) and is_number(fields[1])
        if is_row or not (names or layout.headings):
            return line
    return None
