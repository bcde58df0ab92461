"""The routes that every screen shares: the history, and the limit on uploads."""

from typing import Any

from lla.io.files import check_size
from lla.workbench import themes
from lla.workbench.jobs import Job, Routes

routes = Routes()


@routes.post
def undo(job: Job) -> dict[str, Any]:
    return {"step": job.project.undo(progress=job.progress), **_view(job)}


@routes.post
def redo(job: Job) -> dict[str, Any]:
    job.project.redo(progress=job.progress)
    return _view(job)


@routes.post
def travel(job: Job) -> dict[str, Any]:
    """Undo or redo up to a place in the history."""
    job.project.go(job.get("position", int), progress=job.progress)
    return _view(job)


def _view(job: Job) -> dict[str, Any]:
    """Return the ``view`` of the Themes screen, if that asks for it to spare a round trip."""
    return themes.view(job) if "view" in job.arguments else {}


@routes.get
def admit(job: Job) -> None:
    """Refuse a file by its size, before it is sent."""
    check_size(job.get("size", int))
