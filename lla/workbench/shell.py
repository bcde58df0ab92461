"""The routes that every screen shares: the history, and the limit on uploads."""

from lla.io.files import check_size
from lla.workbench.jobs import Job, Routes

routes = Routes()


@routes.post
def undo(job: Job) -> str:
    return job.project.undo(progress=job.progress)


@routes.post
def redo(job: Job) -> None:
    job.project.redo(progress=job.progress)


@routes.post
def travel(job: Job) -> None:
    """Undo or redo up to a place in the history."""
    job.project.go(job.get("position", int), progress=job.progress)


@routes.get
def admit(job: Job) -> None:
    """Refuse a file by its size, before it is sent."""
    check_size(job.get("size", int))
