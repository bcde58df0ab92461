"""The `lla` command."""

import gc
import os
import sys
from collections.abc import Sequence

import lla
from lla.cli.parser import build_parser
from lla.errors import LlaError

# The exit codes that shells give for SIGINT and SIGPIPE.
_INTERRUPTED, _PIPE_CLOSED = 130, 141


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. Return 0, or 2 when the input or an option is at fault."""
    options = build_parser().parse_args(arguments)
    # The engine loads only now, so that --help and a mistyped option answer at once.
    lla.analyze  # noqa: B018
    gc.freeze()  # Later searches for garbage, the one at exit too, can skip all that was imported.
    from lla.analysis.findings import printable
    from lla.cli import commands

    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="replace")
    try:
        getattr(commands, f"run_{options.command}")(options)
        sys.stdout.flush()
    except LlaError as error:
        print(f"lla: {printable(str(error))}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        # Python flushes standard output once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
    return 0
