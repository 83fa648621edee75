"""Pipelines."""

from __future__ import annotations

import os
import threading
import warnings
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any

from . import (
    _device,
    _errors,
    _frameworks,
    _native,
    _nodes,
    _random,
    _saved,
    _sources,
    _wrap,
)
from ._graph import Node
from ._tensor import Batch

_INT32_MAX = (1 << 31) - 1
_EXIT_WAIT_SECONDS = 2
_MOST_ERRORS = 1 << 16

_Arrange = Callable[[list[Any]], Any]


def _flatten(result: Any, nodes: list[Node]) -> _Arrange:
    """Lists the nodes in a result. Gives a function that puts their batches in their places."""
    if isinstance(result, Node):
        nodes.append(result)
        place = len(nodes) - 1
        return lambda batches: batches[place]
    if isinstance(result, dict):
        named = {key: _flatten(value, nodes) for key, value in result.items()}
        return lambda batches: {key: part(batches) for key, part in named.items()}
    if isinstance(result, list | tuple):
        parts = [_flatten(value, nodes) for value in result]
        kind = getattr(type(result), "_make", list if isinstance(result, list) else tuple)
        return lambda batches: kind([part(batches) for part in parts])
    raise TypeError(
        f"the pipeline's function returned {result!r:.80}; it must return nodes, alone or in "
        "tuples, lists and dicts"
    )


def _stop(
    handles: list[_native.PipelineHandle], closers: list[Callable[[], None]], lock: threading.RLock
) -> None:
    """Dropping the handle stops the threads. At exit that must come before CUDA shuts down."""
    handles.clear()
    # Another thread that is waiting for a batch holds the handle too, under the lock.
    if lock.acquire(timeout=_EXIT_WAIT_SECONDS):
        lock.release()
    while closers:
        closers.pop()()


class Pipeline:
    """A graph of operators that native threads run ahead of the consumer. `pipeline` makes these.

    It is an iterator. A pass ends when any source does, and the next pass is the next epoch. After
    `break` it goes on where it was. A batch is complete when it is handed over, and is never
    overwritten while it is held.

    Args:
        function: Takes no arguments, and returns nodes, alone or in tuples, lists and dicts. It is
            called once. Each run gives batches in the same structure.
        batch_size: The most samples in a batch.
        device: Where decoding and image operators run, unless they are placed elsewhere.
        seed: For the readers' order and all random nodes.
        framework: None for pixfeed's Batch, which may be ragged, or as in `Loader`.
        num_threads: As in `Loader`.
        prefetch: Likewise.
        prefetch_queue_depth: DALI's name for `prefetch`.
        fuse: Whether to fuse nodes. The bytes are the same either way.

    Attributes:
        errors: A DecodeError for each of the first 65,536 samples that were skipped.
    """

    def __init__(
        self,
        function: Callable[[], Any],
        batch_size: int = 1,
        *,
        device: _device.Device = "auto",
        seed: int = 0,
        framework: str | None = None,
        num_threads: int | None = None,
        prefetch: int | None = None,
        prefetch_queue_depth: int | None = None,
        fuse: bool = True,
    ) -> None:
        if prefetch is None:
            prefetch = prefetch_queue_depth
        elif prefetch_queue_depth is not None:
            raise TypeError("prefetch and prefetch_queue_depth are the same argument; give one")
        framework = _frameworks.resolve(framework)
        builder = _nodes.Builder(
            _errors.integer("batch_size", batch_size, 1, _INT32_MAX),
            _frameworks.device_for(framework, device),
        )
        options = (
            _random.check_seed(seed),
            builder.device,
            builder.batch_size,
            *_errors.threads_and_prefetch(num_threads, prefetch),
            not fuse,
        )
        self._set_up(builder, framework)
        try:
            with builder.in_use():
                nodes: list[Node] = []
                result = function()
                self._arrange = _flatten(() if result is None else result, nodes)
            outputs = tuple(map(builder.own, nodes))
            self._handles.append(_native.pipeline_create(builder.handle, outputs, options))
        except BaseException:
            self.close()
            raise

    def _set_up(self, builder: _nodes.Builder, framework: str | None) -> None:
        self.batch_size = builder.batch_size
        self.device = _device.name(builder.device)
        self.errors: list[_errors.DecodeError] = []
        self._framework = framework
        self._convert: Callable[[Any], Any] = _frameworks.converter(framework)
        self._failures = builder.failures
        self._builder = builder
        self._handles: list[_native.PipelineHandle] = []
        self._lock = threading.RLock()
        self._finalizer = weakref.finalize(self, _stop, self._handles, builder.closers, self._lock)

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str],
        batch_size: int | None = None,
        *,
        device: _device.Device = None,
        seed: int | None = None,
        framework: str | None = None,
        num_threads: int | None = None,
        prefetch: int | None = None,
    ) -> Pipeline:
        """The pipeline that `save` wrote. The options are Pipeline's, and None is as it was saved.

        Nodes that were placed on a GPU follow `device`. Every source is fed, by `feed_input`. A
        run gives a flat tuple, or with one output that alone.
        """
        framework = _frameworks.resolve(framework)
        handle = _saved.load(path, framework, batch_size, device, seed, num_threads, prefetch)
        builder, outputs = _saved.describe(handle, framework)
        self = cls.__new__(cls)
        self._set_up(builder, framework)
        self._arrange = (lambda batches: batches[0]) if outputs == 1 else tuple
        self._handles.append(handle)
        return self

    def to_json(self) -> str:
        """The graph and the options, as docs/saved-pipelines.md describes them.

        It raises ValueError if the pipeline calls a function.
        """
        return _native.pipeline_save(self._open_handle())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes `to_json()` to a file, for `load` or for pxf_pipeline_load in C."""
        Path(path).write_bytes(self.to_json().encode())

    def _open_handle(self) -> _native.PipelineHandle:
        for handle in self._handles:
            return handle
        if threading.current_thread().daemon and not threading.main_thread().is_alive():
            raise SystemExit  # the interpreter is exiting, and this ends the thread quietly
        raise ValueError("the pipeline is closed")

    def _take_skipped(self) -> None:
        handle = _native.pipeline_take_skipped(self._open_handle())
        for error in filter(None, Batch(handle, True).errors[: _MOST_ERRORS - len(self.errors)]):
            self.errors.append(error)
            if message := _errors.bad_file_warning("skipped", error, len(self.errors)):
                warnings.warn(message, _errors.DecodeWarning, stacklevel=4)

    def _next_handles(self) -> tuple[_native.BatchHandle, ...] | None:
        # The handle is in no variable, where a traceback would keep the threads alive.
        while not _native.pipeline_wait(self._open_handle()):
            pass
        try:
            handles = _native.pipeline_next(self._open_handle())
        except _errors.CallbackError as error:
            failure = self._failures.pop(error.token, None)
            if failure is None:
                raise
            _errors.add_note(failure, f"in {str(error).removesuffix(': it failed')}")
        else:
            self._take_skipped()
            return handles
        raise failure

    def _hand_over(self, handle: _native.BatchHandle) -> Any:
        batch = Batch(handle, True)
        if self._framework and not len(batch):  # it has no shape or dtype of its own
            return self._convert(_wrap.empty(0, "uint8", batch.device, "N"))
        try:
            return self._convert(batch)
        except (ValueError, BufferError) as error:
            if not any(batch.errors) and len({sample.shape for sample in batch}) > 1:
                error.args = (f"{error}, or pass framework=None to get a ragged Batch",)
            raise

    def run(self, /, **feeds: Any) -> Any:
        """The next batches. At the end of an epoch it raises StopIteration, once.

        An error takes the place of one batch, and the pipeline can go on after it.

        Args:
            **feeds: Batches that go to `feed_input` first, by their sources' names.
        """
        prepared = [
            _sources.prepare_feed(self._builder.feeding, name, data, None, None, None)
            for name, data in feeds.items()
        ]
        for name, handle in prepared:
            if len(Batch(handle, True)) > self.batch_size:  # before any is fed, to keep the step
                raise ValueError(
                    f"{name}: it is fed more samples than batch_size, {self.batch_size}"
                )
        with self._lock:
            for feed in prepared:
                _native.pipeline_feed(self._open_handle(), *feed)
            handles = self._next_handles()
        if handles is None:
            raise StopIteration
        return self._arrange([self._hand_over(handle) for handle in handles])

    __next__ = run

    def __iter__(self) -> Pipeline:
        return self

    def build(self) -> None:
        """For code from DALI. There is nothing to do: a pipeline is built when it is made."""

    def reset(self) -> None:
        """For code from DALI. There is nothing to do: the next epoch follows by itself."""

    def set_epoch(self, epoch: int) -> None:
        """Drops what was prefetched or fed, and moves to the start of an epoch."""
        number = _errors.integer("epoch", epoch, 0, _INT32_MAX)
        with self._lock:
            _native.pipeline_set_epoch(self._open_handle(), number)
            self._builder.first_epoch = number
            self._failures.clear()

    def feed_input(
        self,
        node: str | Node,
        data: Any,
        layout: str | None = None,
        cuda_stream: Any = None,
        use_copy_kernel: bool | None = None,
    ) -> None:
        """Queues one batch for an `ops.external_source` that has no source, from any thread.

        Each run takes one batch from every such node, and raises ValueError if one has none.

        Args:
            node: The node, or its name.
            data: A batch. It is copied before this returns, unless the node has `no_copy`.
            layout: As in `ops.external_source`, and by default the node's.
            cuda_stream: Likewise.
            use_copy_kernel: Likewise.
        """
        feed = _sources.prepare_feed(
            self._builder.feeding, node, data, layout, cuda_stream, use_copy_kernel
        )
        _native.pipeline_feed(self._open_handle(), *feed)

    def explain(self, format: str = "text") -> str:
        """The plan, with every transfer and fusion, as "text" or "graphviz"."""
        number = _errors.choice("format", format, ("text", "graphviz"))
        return _native.pipeline_explain(self._open_handle(), number)

    def close(self) -> None:
        """Stops the threads now, not when the pipeline is collected. Batches stay valid."""
        self._finalizer()

    def __enter__(self) -> Pipeline:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
