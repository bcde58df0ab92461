"""The analysis on Dask, for more ideas than one machine holds. See docs/cluster.md.

Workers run the local path's functions on their parts. The client adds up what they count.
"""

from lla.errors import MissingExtraError

try:
    import dask.dataframe  # noqa: F401
    import distributed  # noqa: F401
except ImportError as error:
    raise MissingExtraError.of("Running on a cluster", "dask") from error

from lla.cluster.corpus import read_with_excerpt
from lla.cluster.fit import Plan, analyze_spread, refuse_options, refuse_previous
from lla.cluster.partitions import open_files, write_parts
from lla.cluster.score import score_spread

__all__ = [
    "Plan",
    "analyze_spread",
    "open_files",
    "read_with_excerpt",
    "refuse_options",
    "refuse_previous",
    "score_spread",
    "write_parts",
]
