"""The same measuring code, on the workers of a Ray cluster. They need the harness installed, and no shared disk."""

import atexit
import logging
import shutil
import socket
import sys
import tempfile
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any
from urllib.parse import urlsplit

from harness.core.arrays import Array
from harness.core.errors import InputError, bad
from harness.core.items import Items
from harness.core.version import VERSION
from harness.measuring.shards import Runner, measure_shard
from harness.metrics.base import Metric
from harness.metrics.own_code import is_own
from harness.metrics.own_modules import OwnModules

_RETRIES = 3  # for a shard whose worker died
_unpacked: dict[str, Path] = {}  # on a worker: folders of sent files, by their key


@contextmanager
def ray_runner(address: str) -> Iterator[Runner]:
    try:
        import ray
    except ImportError:
        raise bad(
            "--cluster needs Ray, which is the `ray` extra", "In the project's folder, run: pip install '.[ray]'"
        ) from None
    own_connection = not ray.is_initialized()
    try:
        if own_connection:
            _knock(address)
            ray.init(address=address, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, ValueError, RuntimeError, OSError) as error:
        reason = str(error).partition("\n")[0].rstrip(".")
        remedy = "Start one with `ray start --head`. From a machine outside it, give ray://HEAD:10001."
        raise bad(f"there is no Ray cluster at {address} ({reason})", remedy) from None
    try:
        yield _run_on_cluster
    except ray.exceptions.RayError as error:
        reason = str(error).strip().rpartition("\n")[2].rstrip(".")
        raise bad(
            f"the cluster could not measure a shard ({reason})", "Check that its workers have this harness installed."
        ) from None
    finally:
        if own_connection:
            ray.shutdown()


def _knock(address: str) -> None:
    """Ray keeps trying a dead address for many minutes, and takes some words as leave to start a cluster."""
    if address.strip() in ("", "local"):
        raise ValueError("the harness starts none itself")
    parts = urlsplit(address if "://" in address else f"//{address}")
    if parts.hostname and parts.port:
        socket.create_connection((parts.hostname, parts.port), timeout=10).close()


def _run_on_cluster(metrics: Sequence[Metric], shards: Iterable[Items]) -> Iterator[list[Array]]:
    import ray

    resources = ray.cluster_resources()
    needs = [metric.worker_needs for metric in metrics]
    gpus = int(any(each.gpu for each in needs) and resources.get("GPU", 0) >= 1)
    for module in _own_modules(metrics):  # a user's own metric travels as code
        ray.cloudpickle.register_pickle_by_value(module)
    files = [
        (each.files_key, {name: ray.put(path.read_bytes()) for name, path in each.files.items()}) for each in needs
    ]
    # max_calls=0 keeps a GPU worker, and the model that it has loaded, from one shard to the next.
    work = ray.remote(num_gpus=gpus, max_retries=_RETRIES, max_calls=0)(_work)
    shared = ray.put(list(metrics))
    window = 2 * int(resources.get("GPU" if gpus else "CPU", 1)) + 2
    running: deque[Any] = deque()

    def next_rows() -> list[Array]:
        if isinstance(rows := ray.get(running.popleft()), InputError):
            raise rows
        return rows

    for shard in shards:
        running.append(work.remote(VERSION, shared, files, shard))
        if len(running) >= window:
            yield next_rows()
    while running:
        yield next_rows()


def _own_modules(metrics: Sequence[Metric]) -> list[ModuleType]:
    names = {type(metric).__module__ for metric in metrics if is_own(type(metric))}
    names |= {name for finder in sys.meta_path if isinstance(finder, OwnModules) for name in finder.names}
    return [sys.modules[name] for name in names - {"__main__"} if name in sys.modules]


def _work(
    version: str, metrics: list[Metric], files: list[tuple[str, dict[str, Any]]], items: Items
) -> list[Array] | InputError:
    if version != VERSION:
        return bad(
            f"a worker has version {VERSION} of the harness, not {version}", "Install the same version everywhere."
        )
    for metric, (key, sent) in zip(metrics, files, strict=True):
        if sent:
            metric.use_copy(_unpack(key, sent))
    try:
        return measure_shard(metrics, items)
    except InputError as error:  # returned, since Ray would wrap it in a traceback
        return error


def _unpack(key: str, files: dict[str, Any]) -> Path:
    import ray

    if key not in _unpacked:
        folder = Path(tempfile.mkdtemp(prefix="harness-model-"))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        for name, stored in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(ray.get(stored))
        _unpacked[key] = folder
    return _unpacked[key]
