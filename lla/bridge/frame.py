"""`CodeFrame`: a frame's codes and the answers that a person has coded, changed together.

A coded answer says "these codes and no others". So a code that is renamed or merged must follow in
every answer, and those that were coded before a code was added lack it until they are read again.
"""

from dataclasses import dataclass, field, replace
from typing import Any

import polars as pl

from lla.analysis.analysis import Analysis
from lla.bridge.coding import first_to_code, speaking_of_codes
from lla.bridge.events import (
    NO_EVENT,
    find_event,
    name_key,
    read_events,
    read_known,
    theme_events,
)
from lla.errors import LlaError
from lla.messages import quoted


@dataclass(frozen=True)
class CodeFrame:
    """The ``codes`` with their descriptions, and the ``known`` codes by id, as `code` takes them.

    ``recheck`` has, for each answer that was coded before a code was added, those codes. Every
    method returns a new frame.

    >>> frame = CodeFrame().add({"Bus": "fares", "Tram": ""}).mark("7", ["tram"])
    >>> frame.rename("Bus", "Transport").remove("Tram", into="Transport").known
    {'7': ['Transport']}
    """

    codes: dict[str, str] = field(default_factory=dict)
    known: dict[str, list[str]] = field(default_factory=dict)
    recheck: dict[str, list[str]] = field(default_factory=dict)

    def add(self, codes: Any) -> "CodeFrame":
        """Add codes in any form that `code` takes. One that is there keeps its place."""
        with speaking_of_codes():
            events = read_events(codes)
        merged, spelled = dict(self.codes), {name_key(name): name for name in self.codes}
        for name, description in zip(events.names, events.descriptions, strict=True):
            name = spelled.get(name_key(name)) or _checked(name)
            merged[name] = description.strip() or merged.get(name, "")
        new = [name for name in merged if name not in self.codes]
        recheck = {id: [*self.recheck.get(id, ()), *new] for id in self.known if new}
        return replace(self, codes=merged, recheck=self.recheck | recheck)

    def add_themes(self, analysis: Analysis) -> "CodeFrame":
        """Add a code for each theme, described by its top words."""
        themes = theme_events(analysis)
        if not len(themes):
            raise LlaError("The analysis has no themes. Write the codes yourself.")
        names = (
            f"{name} (theme)" if name_key(name) in NO_EVENT else name.replace("|", "/")
            for name in themes.names
        )
        pairs = zip(names, themes.descriptions, strict=True)
        taken = set(map(name_key, self.codes))
        return self.add({name: "" if name_key(name) in taken else words for name, words in pairs})

    def rename(self, code: str, name: str, description: str | None = None) -> "CodeFrame":
        """Give a code another name or description."""
        code, name = self._find(code), _checked(name)
        if name_key(name) in {name_key(other) for other in self.codes if other != code}:
            raise LlaError(f"There is already a code {quoted(name)}. Choose another name.")
        codes = {name if old == code else old: text for old, text in self.codes.items()}
        codes[name] = codes[name] if description is None else description.strip()
        return CodeFrame(codes, _swap(self.known, code, name), _swap(self.recheck, code, name))

    def remove(self, code: str, into: str | None = None) -> "CodeFrame":
        """Remove a code, and give its answers the code ``into``, if any.

        They stay coded, perhaps as "none fits". With the last code, the coded answers go too.
        """
        code = self._find(code)
        rest = replace(self, codes={name: t for name, t in self.codes.items() if name != code})
        known = _swap(self.known, code, None if into is None else rest._find(into))
        recheck = {id: names for id, names in _swap(self.recheck, code, None).items() if names}
        return CodeFrame(rest.codes, known, recheck) if rest.codes else CodeFrame()

    def mark(self, id: str, codes: list[str]) -> "CodeFrame":
        """Record an answer's codes. An empty list says that none fits."""
        return self._with_known({id: codes})

    def add_known(self, analysis: Analysis, known: Any) -> "CodeFrame":
        """Record coded rows in any form that `code` takes. They replace those of the same ids."""
        with speaking_of_codes():
            cells = read_known(analysis, known)
        rows = pl.DataFrame({"id": analysis.ideas["id"], "codes": cells}).drop_nulls()
        if rows.is_empty():
            raise LlaError("No row is coded. Fill in the column 'codes' first.")
        return self._with_known(dict(rows.rows()))

    def known_in(self, analysis: Analysis) -> dict[str, list[str]]:
        """Return the coded answers that an analysis has, as a later export may lack some."""
        ids = analysis.ideas["id"]
        present = set(ids.filter(ids.is_in(list(self.known))))
        return {id: codes for id, codes in self.known.items() if id in present}

    def to_code(self, analysis: Analysis) -> pl.DataFrame:
        """Return the next answers to code, at once, as no model has a part in choosing them."""
        ids = analysis.ideas["id"]
        return first_to_code(analysis, ids.is_in(list(self.known)).to_numpy())

    def _with_known(self, rows: dict[str, list[str]]) -> "CodeFrame":
        given = {name for names in rows.values() for name in names if name is not None}
        found = {n: self._find(n) for n in sorted(given) if name_key(n) not in ("", *NO_EVENT)}
        known = {
            id: sorted({found[name] for name in names if name in found})
            for id, names in rows.items()
        }
        recheck = {id: names for id, names in self.recheck.items() if id not in rows}
        return CodeFrame(self.codes, self.known | known, recheck)

    def _find(self, code: str) -> str:
        names = list(self.codes)
        with speaking_of_codes():
            return names[find_event(names, code)]


def _checked(name: str) -> str:
    """Refuse a name that a file of coded rows could not hold."""
    name = " ".join(name.split())
    if not name:
        raise LlaError("A code needs a name.")
    if "|" in name or name_key(name) in NO_EVENT:
        raise LlaError(
            f"A code cannot be called {quoted(name)}: in a file, '|' parts two codes, and 'none' "
            "or '-' says that no code fits. Choose another name."
        )
    return name


def _swap(rows: dict[str, list[str]], old: str, new: str | None) -> dict[str, list[str]]:
    """Replace a code in every row, or take it out."""
    added = set() if new is None else {new}
    return {
        id: sorted(set(names) - {old} | added) if old in names else names
        for id, names in rows.items()
    }
