"""A corrected share is compared with the corrected share of all ideas."""

from pathlib import Path

import lla

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_an_estimate_is_set_against_the_estimated_size_of_the_event():
    analysis = lla.analyze(EXAMPLES / "survey.csv", text="Improve")
    result = lla.cross_impact(analysis, EXAMPLES / "codes.csv", known=EXAMPLES / "labelled.csv")
    line = next(line for line in result.summary() if "on 'Parking', " in line and "'Shops'" in line)
    share = result.impacts.filter(given="Parking", event="Shops")["probability"].item()
    size = result.events.filter(event="Shops")["probability"].item()
    assert line.endswith(f"the estimate is {share:.0%}, against {size:.1%}.")
