"""How much a person changed: a count of the edits that stand in an analysis, for its readers."""

import numpy as np

from lla.analysis.analysis import Analysis
from lla.io.filters import DROPPED, EXCLUDED
from lla.io.ids import among
from lla.messages import counted, joined, percent


def count_corrections(analysis: Analysis) -> dict[str, int]:
    """Count themes and rows, each once however often it was edited.

    A theme is ``renamed`` or ``made`` only while it is there. A row is ``moved`` or ``followed``
    with its copies and only while it takes part, and one that a person then placed is just moved.
    """
    log, assignment, corpus = analysis.log, analysis.assignment, analysis.corpus
    names = dict(zip(assignment.numbers.tolist(), assignment.names, strict=True))
    ids, tally, rows = analysis.ideas["id"], analysis.tally, analysis.multiplicity
    themed = [each for each in log.edits if each.themes]
    merges = [e.themes for e in themed if e.kind == "merge" and len(set(e.themes)) > 1]
    labels = {each.label for each in log.edits if each.kind == "rename"}
    moved = corpus.by_row(assignment.moved, False) & corpus.active
    leaders = corpus.representative[among(ids, log.ids("follow")).to_numpy()]
    followed = np.isin(corpus.representative, leaders) & corpus.active & ~moved
    decided = {e.id: e.kind for e in log.edits if e.kind in ("same", "apart") and not e.trace}
    here = ids.filter(corpus.active) if decided else ids.clear()
    kinds = [decided[id] for id in here.filter(here.is_in(list(decided)))]
    return {
        "renamed": sum(name is not None and name in labels for name in names.values()),
        "merged": len({number for themes in merges for number in themes}),
        "split": len({each.themes[0] for each in themed if each.kind == "split"}),
        "dropped": len({each.themes[0] for each in themed if each.kind == "drop"}),
        "made": len({e.themes[0] for e in themed if e.kind == "move" and e.label} & set(names)),
        "moved": int(rows[moved].sum()),
        "followed": int(rows[followed].sum()),
        "set_aside": int(tally.filter(set_aside=DROPPED)["rows"].sum()),
        "withdrawn": int(tally.filter(set_aside=EXCLUDED)["rows"].sum()),
        "restored": int((among(ids, log.ids("restore")).to_numpy() & corpus.active).sum()),
        "joined": kinds.count("same"),
        "parted": kinds.count("apart"),
    }


def describe_corrections(analysis: Analysis) -> str:
    """Return sentences on what a person changed. They quote no label, id or text.

    >>> import lla
    >>> analysis = lla.analyze(["More bike lanes", "Safer bike lanes near schools", "Plant trees"])
    >>> describe_corrections(lla.edit(analysis, move={3: "Nature"}, withdraw=2))
    'A person made 1 theme, placed 1 idea by hand (50% of all) and withdrew 1 idea.'
    """
    counts, total = count_corrections(analysis), analysis.idea_count

    def share(name: str) -> str:
        return f"({percent(counts[name] / total)} of all)"

    wordings = {
        "renamed": "renamed {themes}",
        "merged": "merged {themes}",
        "split": "split {themes}",
        "dropped": f"dropped {{themes}} with {counted(counts['set_aside'], 'idea')}",
        "made": "made {themes}",
        "moved": f"placed {{ideas}} by hand {share('moved')}",
        "withdrawn": "withdrew {ideas}",
        "restored": "restored {ideas}",
        "joined": "joined {ideas} as copies",
        "parted": "ruled {ideas} not to be copies",
    }
    done = [
        wording.format(themes=counted(counts[name], "theme"), ideas=counted(counts[name], "idea"))
        for name, wording in wordings.items()
        if counts[name]
    ]
    sentences = [f"A person {joined(done, len(done))}."] if done else []
    if counts["followed"]:
        ideas = counted(counts["followed"], "like idea")
        sentences.append(f"The program moved {ideas} after those placed {share('followed')}.")
    return " ".join(sentences) or "No theme, and no idea's place, was changed by a person."
