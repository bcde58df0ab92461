"""`lla open`: choose the folder, listen on the loopback address, and stop cleanly."""

import errno
import gc
import os
import secrets
import shutil
import signal
import socket
import sys
import threading
import time
import webbrowser
from contextlib import closing, suppress
from pathlib import Path

import uvicorn

from lla.analysis.draft import warm_up
from lla.analysis.history import History
from lla.analysis.storage import question_folders
from lla.errors import LlaError
from lla.io.files import check_size
from lla.messages import about, printable, reason
from lla.project import Project
from lla.reporting.folder import SAVED, check_folder
from lla.workbench.jobs import THREAD, UPLOADS, Workbench
from lla.workbench.server import HOST, create_app

# In the current folder. It holds a folder for each analysis, unless the user names one.
HOME = "lla-work"
# How long a job may take to reach its next check, or to finish its commit, before the process ends.
_GRACE_SECONDS = 1
# Uploads this old were left by a server that was killed, and are no running one's.
_ABANDONED_SECONDS = 7 * 24 * 3600


def serve(path: str | None, out: str | None, port: int, browser: bool) -> None:
    """Serve the workbench until Ctrl-C or SIGTERM. Port 0 is any free one."""
    with closing(_listen(port)) as listener:
        workbench = open_workbench(path, out)
        if workbench.project is not None:
            warm_up(workbench.project.analysis)
        # A full collection would walk through every loaded module, and stall an edit for 40 ms.
        gc.freeze()
        port, token = listener.getsockname()[1], secrets.token_hex(24)
        config = uvicorn.Config(
            create_app(workbench, token, port),
            loop="asyncio",
            http="h11",
            ws="none",
            lifespan="off",
            proxy_headers=False,
            server_header=False,
            log_level="critical",  # Its lines would hold the token.
            timeout_graceful_shutdown=_GRACE_SECONDS,
        )
        server = uvicorn.Server(config)
        # Uvicorn raises a signal again once it has stopped, and these handlers then absorb it.
        for name in ("SIGINT", "SIGTERM", "SIGHUP"):
            if hasattr(signal, name):
                signal.signal(getattr(signal, name), server.handle_exit)
        address = f"http://{HOST}:{port}/?token={token}"
        print(
            f"The workbench is at {address}\n"
            f"Your work is saved in {printable(str(workbench.home or workbench.folder))}\n"
            "Keep this window open. To stop, press Ctrl-C.",
            flush=True,
        )
        if browser:  # A browser in the terminal would block until it ends.
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        try:
            server.run([listener])
        finally:
            _stop(workbench)


def open_workbench(path: str | None, out: str | None) -> Workbench:
    """Open an output folder, or make ready to analyse a file."""
    source = None if path is None else Path(os.path.expanduser(path)).absolute()  # noqa: PTH111
    folder = None if out is None else check_folder(out, (), ()).absolute()
    if source is not None:
        with about(str(path)):
            if not (path and os.path.exists(source)):  # noqa: PTH110 (false for any bad name)
                raise LlaError("There is no such file or folder. Check the path.")
            check_size(source.stat().st_size)
        source = source.parent if source.name == SAVED else source
        if folder is None and source.is_dir():
            source, folder = None, source
    if folder is None:
        home = check_folder(HOME, (), ()).absolute()
        workbench = Workbench(home, home=home, pending=source)
    elif question_folders(folder):
        workbench = Workbench(folder, survey=folder, pending=source)
    elif (folder / SAVED).exists() or History.read(folder).steps:
        workbench = Workbench(folder, project=Project.open(folder), pending=source)
    elif folder.name == HOME:
        workbench = Workbench(folder, home=folder, pending=source)
    elif any(folder.glob("[!.]*")):
        raise LlaError(
            f"{folder} holds other files, and no analysis of lla's. Name a file of ideas or an "
            "output folder. To analyse a folder of documents, add --out with a new folder."
        )
    else:
        workbench = Workbench(check_folder(folder), pending=source)
    for left in workbench.uploads.parent.glob(f"{UPLOADS}-*"):
        with suppress(OSError):
            if time.time() - left.stat().st_mtime > _ABANDONED_SECONDS:
                shutil.rmtree(left)
    return workbench


def _listen(port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise LlaError(f"There is no port {port}. Give --port a number from 1024 to 65535.")
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        cause = "is in use" if error.errno == errno.EADDRINUSE else f"is refused ({reason(error)})"
        raise LlaError(f"Port {port} {cause}. Choose another --port, or leave it out.") from error
    # Connections inherit this. Without it each small answer waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _stop(workbench: Workbench) -> None:
    """Cancel the jobs and close the project. What was shown as saved is on disk already."""
    for job in workbench.jobs.values():
        job.cancelled = True
    idle = workbench.lock.acquire(timeout=_GRACE_SECONDS)
    shutil.rmtree(workbench.uploads, ignore_errors=True)
    if workbench.home is not None:
        with suppress(OSError):  # It goes only if it is empty.
            workbench.home.rmdir()
    if idle and workbench.project is not None:
        workbench.project.close()
    with suppress(OSError):
        if workbench.project is not None:
            print(f'\nStopped. To carry on: lla open "{printable(str(workbench.folder))}"')
        sys.stdout.flush()
    # Compiled code that is still running in a thread may crash an orderly exit.
    if any(thread.name == THREAD for thread in threading.enumerate()):
        os._exit(0)
