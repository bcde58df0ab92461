"""The work that a screen asks for: its routes, the open project, and jobs that can be cancelled.

Every POST is a job in a thread of its own. Jobs run one at a time, and only for a tab that has seen
the latest revision. Cancellation is cooperative: `Job.progress` raises, so a job counts as
cancelled only once it has really stopped short of its commit.
"""

import os
import secrets
import shutil
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lla.analysis.history import disk_message
from lla.errors import LlaError
from lla.messages import quoted, reason
from lla.project import Project

# The HTTP status, and the JSON body or a file to download.
Answer = tuple[int, Any]
Handler = Callable[["Job"], Any]
_REQUIRED: Any = object()
UPLOADS, THREAD = ".lla-uploads", "lla-job"


class Cancelled(BaseException):
    """The analyst stopped the job. As with Ctrl-C, no ``except Exception`` may swallow this."""


class Routes:
    """A screen's handlers, served at ``/api/SCREEN/NAME``, where NAME is the function's name.

    A handler takes a `Job`. It returns JSON, in which frames and series may stand, or the `Path` of
    a file to download. An `LlaError` becomes a message on the screen.
    """

    def __init__(self) -> None:
        self.handlers: dict[str, tuple[str, Handler]] = {}

    def get(self, handler: Handler) -> Handler:
        """Add a route that changes nothing. It may run beside a job."""
        self.handlers[handler.__name__] = "get", handler
        return handler

    def post(self, handler: Handler) -> Handler:
        """Add a route that changes something, or that is long enough to be cancelled."""
        self.handlers[handler.__name__] = "post", handler
        return handler

    def upload(self, handler: Handler) -> Handler:
        """Add a POST that receives a file. `Job.file` is removed afterwards, unless it is moved."""
        self.handlers[handler.__name__] = "upload", handler
        return handler


@dataclass(eq=False)
class Workbench:
    """What one server has open.

    ``folder`` holds the ``project``, or will. If ``home`` is set, the user named no folder, and
    each new analysis gets one of its own there. A ``survey`` is an output folder with one for each
    question, and takes no new analysis. ``pending`` is a file that is not yet analysed.
    """

    folder: Path
    home: Path | None = None
    survey: Path | None = None
    project: Project | None = None
    pending: Path | None = None
    jobs: dict[str, "Job"] = field(default_factory=dict)
    lock: threading.Lock = field(default_factory=threading.Lock)

    def state(self) -> dict[str, Any]:
        """Return what the shell shows on every screen."""
        project = self.project
        state = {"folder": str(self.folder), "revision": self.revision, "open": project is not None}
        if project is None:
            return state | {"steps": [], "position": 0}
        history = project.history
        state |= {"steps": history.steps, "position": history.position}
        return state | {"notice": project.notice}

    @property
    def uploads(self) -> Path:
        """The hidden folder in which files arrive."""
        return (self.home or self.survey or self.folder) / f"{UPLOADS}-{os.getpid()}"

    @property
    def revision(self) -> str:
        """A name for the state, which differs between projects too."""
        project = self.project
        return f"{project.revision} {self.folder}" if project else ""


class Job:
    """One request: its arguments, the project, and how far its work has come."""

    def __init__(self, workbench: Workbench, arguments: dict[str, Any], file: Path | None = None):
        self.id = secrets.token_hex(8)
        self.workbench = workbench
        self.arguments = arguments
        self.answer: Future[Answer] = Future()
        self.stage, self.share = "", 0.0
        self.cancelled = False
        self._file = file

    @property
    def project(self) -> Project:
        if self.workbench.project is None:
            raise LlaError("No analysis is open yet. Go to Start, and choose a file.")
        return self.workbench.project

    @property
    def file(self) -> Path:
        """The uploaded file, under a safe form of its own name."""
        assert self._file is not None
        return self._file

    def get(self, name: str, kind: Any = str, default: Any = _REQUIRED) -> Any:
        """Return an argument of a type such as ``int``, ``str | int`` or ``list[str]``."""
        value = self.arguments.get(name)
        if value is None and default is not _REQUIRED:
            return default
        if getattr(kind, "__origin__", None) is list:
            fits = isinstance(value, list) and all(isinstance(v, kind.__args__) for v in value)
        else:
            fits = isinstance(value, kind)
        if not fits:
            raise LlaError(f"The request has no usable {quoted(name)}. Reload the page.")
        return value

    def progress(self, stage: str, share: float) -> None:
        """Note how far the work is, or stop it. Pass this to the library as ``progress``."""
        if self.cancelled:
            raise Cancelled
        self.stage, self.share = stage, share

    def start(self, handler: Handler, revision: str | None) -> None:
        """Run a handler in a thread. With a ``revision``, it waits its turn and may be stale."""
        self.answer.set_running_or_notify_cancel()
        threading.Thread(None, self._run, THREAD, (handler, revision), daemon=True).start()

    def _run(self, handler: Handler, revision: str | None) -> None:
        if revision is None:
            self.answer.set_result(self._outcome(handler))
            return
        with self.workbench.lock:
            fresh = revision == self.workbench.revision
            status, body = self._outcome(handler) if fresh else (409, {"error": _STALE})
            if self._file is not None:
                shutil.rmtree(self._file.parent, ignore_errors=True)
            state = {"state": self.workbench.state()}
        self.answer.set_result((status, {**body, **state} if isinstance(body, dict) else body))

    def _outcome(self, handler: Handler) -> Answer:
        try:
            self.progress("", 0.0)
            result = handler(self)
        except Cancelled:
            return 400, {"error": "Cancelled. Nothing was changed.", "cancelled": True}
        except LlaError as error:
            return 400, {"error": str(error)}
        except OSError as error:
            return 507, {"error": disk_message(error, self.workbench.folder)}
        except BaseException as error:  # A panic in polars is no Exception.
            traceback.print_exc()
            message = f"lla failed at this ({reason(error)}). The terminal has the details."
            return 500, {"error": message}
        return 200, result if isinstance(result, Path) else {"result": result}


_STALE = (
    "Not saved: the analysis was changed in another tab. "
    "This tab now shows the latest state, so check it and try again."
)
