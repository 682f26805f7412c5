"""Linking and scoring on Ray Data. Tasks read the shards, actors run the workspace, and the driver keeps the order."""

import logging
import os
import site
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, chdir, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Generic
from unittest.mock import patch

import msgspec

from kgtoolkit import corpus
from kgtoolkit.batching import batches
from kgtoolkit.documents import Document
from kgtoolkit.errors import InputError, KgtoolkitError, NotReadyError
from kgtoolkit.workspace.documents import DocumentVerbs, Job, R

_BLOCK_BYTES = 1 << 19
_READERS = 16


class _Parcel(msgspec.Struct, Generic[R]):
    """A batch on its way through the cluster."""

    documents: list[Document]
    errors: list[str]
    results: list[R] = []
    failure: str | None = None


def _packed(parcel: _Parcel[Any]) -> dict[str, list[str]]:
    return {"parcel": [msgspec.json.encode(parcel).decode()]}


def _read_shard(row: dict[str, Any], folder: str, reading: corpus.ReadOptions) -> Iterator[dict[str, list[str]]]:
    errors: list[str] = []
    options: corpus.ReadOptions = {**reading, "on_error": lambda error: errors.append(str(error))}
    path = Path(row["path"][0])
    with ExitStack() as stack:
        if not path.is_absolute():  # ids and messages name the file as the user did
            stack.enter_context(chdir(folder))
        documents = corpus.read(path, **options)
        for _ in range(row["skip"][0]):
            next(documents)
        errors.clear()
        for batch in batches(documents):
            yield _packed(_Parcel(batch, errors))
            errors.clear()
    if errors:
        yield _packed(_Parcel([], errors))


class _Worker:
    def __init__(self, workspace: str, job: Job[Any]) -> None:
        self._workspace, self._job = DocumentVerbs(workspace), job

    def __call__(self, rows: dict[str, Any]) -> dict[str, list[str]]:
        parcels = [msgspec.json.decode(packed, type=_Parcel) for packed in rows["parcel"]]
        documents = [document for parcel in parcels for document in parcel.documents]
        done: _Parcel[Any] = _Parcel(documents, [error for parcel in parcels for error in parcel.errors])
        try:
            done.results = [
                result for batch in self._workspace.run(self._job, batches(documents)) for _, result in batch
            ]
        except KgtoolkitError as error:
            done.failure = f"on a worker: {error}"
        return _packed(done)


def _shards(paths: Sequence[Path], reading: corpus.ReadOptions, skip: int) -> list[dict[str, Any]]:
    """The files that are left after `skip` documents, each with the number to pass over."""
    quietly: corpus.ReadOptions = {**reading, "on_error": lambda error: None}
    shards = []
    for path in paths:
        done = sum(1 for _ in zip(range(skip), corpus.read(path, **quietly), strict=False))
        skip -= done
        if not skip:
            shards.append({"path": str(path), "skip": done})
    return shards


@contextmanager
def connected(address: str) -> Iterator[Any]:
    """Ray, joined to the cluster at the address, unless the caller has joined one. `local` starts one on 127.0.0.1."""
    with ExitStack() as stack:
        settings = {
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_ENABLE_AUTO_CONNECT": "0",  # else a thread that outlives the run starts a cluster of its own
            "RAY_BACKEND_LOG_LEVEL": os.environ.get("RAY_BACKEND_LOG_LEVEL", "fatal"),
        }
        alone: dict[str, Any] = {}
        if address == "local":
            # Even with usage statistics off, a head node asks cloud metadata addresses where it is running,
            # unless it finds this file in its home.
            home = stack.enter_context(TemporaryDirectory())
            Path(home, "ray_bootstrap_config.yaml").write_text("{}")
            settings |= {"HOME": home, "PYTHONUSERBASE": site.getuserbase(), "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
            alone = {"include_dashboard": False, "_node_ip_address": "127.0.0.1"}
        with patch.dict(os.environ, settings):
            try:
                import ray
            except ImportError:
                raise NotReadyError("--ray needs Ray: run `pip install 'ray[data]'` first") from None
            if not ray.is_initialized():
                try:
                    ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **alone)
                except (ConnectionError, ValueError) as error:
                    raise InputError(f"cannot join the Ray cluster at {address}: {error}") from None
                stack.callback(ray.shutdown)
        yield ray


def run_on_ray(
    address: str, workspace: Path, job: Job[R], paths: Sequence[Path], reading: corpus.ReadOptions, skip: int
) -> Iterator[tuple[Document, R]]:
    on_error = reading.get("on_error")
    shards = _shards(paths, reading, skip)
    with connected(address) as ray, ExitStack() as stack:
        import ray.data

        logging.getLogger("ray.data").setLevel(logging.ERROR)
        dataset = ray.data.from_items(shards, override_num_blocks=len(shards))
        dataset.context.execution_options.preserve_order = True
        dataset.context.target_max_block_size = _BLOCK_BYTES  # small, so that a few shards keep many workers busy
        dataset.context.enable_progress_bars = False
        dataset = dataset.map_batches(
            _read_shard,
            batch_size=1,
            fn_args=(str(Path.cwd()), {**reading, "on_error": None}),
            num_cpus=0,  # reading is light, and must not wait for a core that a worker holds
            compute=ray.data.TaskPoolStrategy(size=min(len(shards), _READERS)),
        ).map_batches(
            _Worker,
            batch_size=None,
            fn_constructor_args=(str(workspace), job),
            num_cpus=1,
            compute=ray.data.ActorPoolStrategy(min_size=1, max_size=max(1, int(ray.cluster_resources().get("CPU", 1)))),
        )
        decoder = msgspec.json.Decoder(_Parcel[job.kind])  # type: ignore[name-defined]
        blocks = iter(dataset.iter_batches(batch_size=None, batch_format="pyarrow"))
        for rows in stack.enter_context(closing(blocks)):
            for parcel in map(decoder.decode, rows["parcel"].to_pylist()):
                if parcel.failure:
                    raise KgtoolkitError(parcel.failure)
                for error in map(InputError, parcel.errors):
                    if on_error is None:
                        raise error
                    on_error(error)
                for document, result in zip(parcel.documents, parcel.results, strict=True):
                    yield document, result.of(document)
