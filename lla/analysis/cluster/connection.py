"""Reach a Dask scheduler, or start a cluster on this machine."""

import logging
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import dask
from distributed import Client, KilledWorker, LocalCluster

from lla.errors import LlaError
from lla.io.messages import quoted, reason

_CONNECT_SECONDS = 2
# Workers that are started together with their scheduler need a moment to join it.
_WORKER_SECONDS = 20
# A worker's tasks hold about half of this at most.
_WORKER_BYTES = 2e9


@contextmanager
def connect(address: str) -> Iterator[Client]:
    """Work on the scheduler at an address, or with "local" on one that listens on loopback only."""
    with ExitStack() as stack:
        stack.enter_context(
            dask.config.set({"distributed.admin.large-graph-warning-threshold": 1e12})
        )
        target = stack.enter_context(_local_cluster()) if address == "local" else address
        try:
            client = stack.enter_context(Client(target, timeout=_CONNECT_SECONDS))
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise LlaError(
                f"No Dask scheduler answers at {quoted(address)} ({reason(error)}). Give the "
                "address that `dask scheduler` prints, or --scheduler local."
            ) from error
        try:
            client.wait_for_workers(1, timeout=_WORKER_SECONDS)
        except TimeoutError:
            raise LlaError(
                f"The scheduler has no worker. Start one with: dask worker {address}"
            ) from None
        try:
            yield client
        except KilledWorker as error:
            raise LlaError(
                "Workers died again and again on one part, which usually means too little "
                "memory. Give each worker thread 2 GB, or use smaller partitions."
            ) from error


def _local_cluster() -> LocalCluster:
    from distributed.system import MEMORY_LIMIT

    workers = max(1, min(os.cpu_count() or 1, int(MEMORY_LIMIT // _WORKER_BYTES)))
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        scheduler_port=0,
        # Even without a dashboard the scheduler serves HTTP, by default on every interface.
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        silence_logs=logging.CRITICAL,
        env={"POLARS_MAX_THREADS": "1"},
    )
