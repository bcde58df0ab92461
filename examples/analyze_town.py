"""A tour of the Python interface on the example consultation. It writes the folder `results`."""

from pathlib import Path

import lla

here = Path(__file__).parent

# What are people talking about?
analysis = lla.analyze(here / "ideas.csv", date="date", author="author")
print(analysis)

# Which idea ranks first, and why?
best = analysis.ideas.sort("rank")["id"][0]
print(analysis.explain(best), end="\n\n")

# Correct a label. A theme goes by its number, its label or one of its words.
analysis = lla.edit(analysis, rename={"solar": "Energy"})

# Further questions leave the analysis as it is.
results = [
    lla.support(analysis, "votes_for", "votes_against"),
    lla.compare(analysis, "district"),
    lla.trends(analysis),
    lla.cross_impact(analysis, here / "events.csv"),
]
for result in results:
    print(result.title, *result.summary(), sep="\n  ", end="\n\n")

# Where would a late entry stand?
late = lla.score(analysis, ["Fit solar panels on the swimming pool to cut its energy bills"])
print(late.select("rank", "theme_label"))

folder = lla.report(analysis, "results", lla.shortlist(analysis, 15), *results)
print(f"Open {folder / 'report.html'}")
