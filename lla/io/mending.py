"""Mending what two common programs do to a delimited file."""

import re

from lla.io.headers import known_names
from lla.io.separators import NO_SEPARATOR, filled_rows, find_separator, split_cells

_WHOLE_LINE = re.compile(r'(?m)^"[^"\n]*(?:""[^"\n]*)*"$')


def has_wrapped_rows(top: str) -> bool:
    r"""Tell whether whole rows stand in quotation marks, below a header of several names.

    Excel saves a file so after opening it with another separator, all in one column.

    >>> has_wrapped_rows('id,text\n"1,Buses"\n'), has_wrapped_rows('text\n"Bus,tram"\n')
    (True, False)
    """
    if not _WHOLE_LINE.search(top):
        return False
    inner = unwrapped(top)
    if (separator := find_separator(inner)) == NO_SEPARATOR:
        return False
    header, *rows = filled_rows(inner, separator)
    is_named = len(header) > 1 and known_names(header) and not (header[1] or "").startswith(" ")
    # The last row may be cut short.
    is_even = all(len(row) == len(header) for row in rows[:-1] or rows)
    return bool(is_named) and is_even and any(len(row) == 1 for row in filled_rows(top, separator))


def unwrapped(text: str) -> str:
    """Take the quotation marks off each line that they enclose whole."""
    return split_cells(text, NO_SEPARATOR)["cell"].fill_null("").str.join("\n").item()


def lacks_first_name(top: str, separator: str) -> bool:
    r"""Tell whether the header skips the column of row numbers, as R's `write.table` does.

    >>> lacks_first_name('"text"\t"votes"\n"1"\t"Trees"\t3\n', "\t")
    True
    """
    if not re.match(rf'".*"\n"\d+"{re.escape(separator)}', top):
        return False
    header, *rows = filled_rows(top, separator)
    return all(len(row) == len(header) + 1 and row[-1] for row in rows[:-1] or rows)
