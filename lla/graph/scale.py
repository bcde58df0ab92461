"""How many themes a corpus should have, and how small and large they may be."""

from dataclasses import dataclass

import numpy as np

# From this many ideas on, a reader expects several themes, and none that holds most ideas.
CROWD = 300
# A crowd has at least 8 themes and ideas^0.3, which is 12 for 4,000. Fewer would each be a medley.
FEWEST_THEMES, FEWEST_POWER = 8, 0.3
# A reader can survey this many themes. A corpus of more than 80² ideas may have √ideas.
MOST_THEMES = 80
# Joining stops short of a quarter of the ideas, since a theme still grows when it is refined.
LARGEST_SHARE = 0.2
# Fewer ideas than √ideas / 5, kept within these bounds, share their words by chance.
SMALLEST_BOUNDS = (3, 10)


@dataclass(frozen=True)
class Scale:
    """The ``fewest`` and the ``most`` themes, and the ideas in the ``smallest`` and ``largest``."""

    fewest: int
    most: int
    smallest: float
    largest: float

    @property
    def exact(self) -> bool:
        """Whether the number of themes was asked for."""
        return self.fewest == self.most


def theme_scale(ideas: int, count: int | None = None) -> Scale:
    """Return the bounds for a corpus, or for exactly ``count`` themes.

    >>> theme_scale(4000)
    Scale(fewest=12, most=80, smallest=10.0, largest=800.0)
    """
    crowd = ideas >= CROWD
    fewest = max(FEWEST_THEMES, round(ideas**FEWEST_POWER)) if crowd else 1
    smallest = float(np.clip(round(ideas**0.5 / 5), *SMALLEST_BOUNDS))
    return Scale(
        count or fewest,
        count or max(MOST_THEMES, int(ideas**0.5)),
        min(smallest, ideas / count / 2) if count else smallest,
        ideas * (max(LARGEST_SHARE, 2 / (count or ideas)) if crowd or count else 1),
    )
