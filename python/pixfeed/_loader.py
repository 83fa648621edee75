"""The loader."""

from __future__ import annotations

import copy
import threading
import warnings
import weakref
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from . import (
    _buckets,
    _calls,
    _columns,
    _device,
    _epochs,
    _errors,
    _frameworks,
    _native,
    _options,
    _progress,
    _random,
    _report,
)
from ._dataset import Clips
from ._sequence import as_dataset
from ._tensor import Batch, route_stats

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from typing_extensions import Unpack

_LIMITS = ("consumer", "read", "cpu", "link", "gpu")
_INT32_MAX = (1 << 31) - 1
_EXIT_WAIT_SECONDS = 2
_REMEDIES = {"skip": "skipped", "replace": "replaced"}


def _stop(handles: list[_native.LoaderHandle], lock: threading.RLock) -> None:
    """Dropping the handle stops the threads. At exit that must come before CUDA shuts down."""
    handles.clear()
    # A daemon thread that is waiting for a batch holds the handle too, under the lock.
    if lock.acquire(timeout=_EXIT_WAIT_SECONDS):
        lock.release()


class Loader:
    """Yields `(images, labels)` batches, which native threads prepare ahead of time.

    A dataset with other fields gives `(images, *targets)`; see docs/loader.md.
    Each pass is the next epoch. Order and augmentation depend only on the seed, the epoch and the
    sample. A batch is complete when it is handed over, and is never overwritten while it is held.

    Args:
        dataset: One of pixfeed's, or any sequence that SequenceDataset takes. A
            `video.ClipDataset` gives clips in place of images.
        transform: Any callable made of `ops` and `transforms`. It is traced once, so Python code in
            it, such as a call of `random`, runs once too. If it returns several views,
            `images` holds a batch of each. A Compose may end with MixUp or CutMix.
        batch_size: Samples in a batch.
        shuffle: Whether each epoch has a new order, of all the samples. "shards" shuffles the
            shards and nearby samples, so that remote storage is read in large runs.
        seed: For the order and the augmentation. All ranks need the same one.
        device: "auto", "cpu", "gpu", an ordinal, "cuda:N" or a torch.device. Labels go there too.
        framework: "torch", "numpy", "jax", "cupy", or None for pixfeed's Batch, which may be
            ragged. "auto" is "torch" if that is installed, else "numpy". NumPy's arrays are on the
            host, so a GPU's batches are copied back. An "auto" device is the CPU for NumPy, and for
            a framework that cannot use the GPU.
        rank: Which share of each epoch to take. By default it comes from torch.distributed or from
            torchrun's variables.
        world_size: The number of shares, with the same default.
        last_batch: "partial" yields every sample. "drop" yields whole batches, as many a rank.
            "pad" does both, by repeating samples, which `padding` flags.
        sampler: Gives an epoch's indices, as in PyTorch; they are shared among ranks only if `rank`
            or `world_size` is given. Its `set_epoch` is called, if it has one.
        buckets: Sizes as (height, width). A batch has images of about one size's aspect ratio,
            cropped at the centre and resized to it ahead of `transform`. Or a dict with a transform
            for each size, which takes the place of that crop.
        image_sizes: For buckets, each image's (height, width), to save reading every header.
        on_error: "raise" raises a bad file's DecodeError in place of its batch; the iterator can
            go on after it. "skip" leaves the sample out, so its batch is shorter. "replace" puts
            another sample in its place, chosen from the seed and the epoch. Both give a
            DecodeWarning. "keep", with framework=None, marks the sample in the batch's `errors`.
        num_threads: Threads that read and decode. By default, as many as the process may use, or
            for a GPU three quarters of those and at most 16. Up to 16 of the rest then help while
            files that the CPU must decode hold the loader up.
        prefetch: Batches in flight. By default 6 on a GPU and 3 on the CPU.
        report: Whether to yield `(images, labels, reports)`, with a Report for each sample.
        mode: As in `decode`.
        apply_orientation: As in `decode`.
        **options: As in `decode`, apart from `region`.

    Attributes:
        errors: A DecodeError for each bad file in the batches so far, each file once.
    """

    def __init__(
        self,
        dataset: Any,
        transform: Callable[[Any], Any] | None = None,
        batch_size: int = 1,
        shuffle: bool | str = False,
        seed: int = 0,
        *,
        device: _device.Device = "auto",
        framework: str | None = "auto",
        rank: int | None = None,
        world_size: int | None = None,
        last_batch: str = "partial",
        sampler: Any = None,
        buckets: Any = None,
        image_sizes: Any = None,
        on_error: str = "raise",
        num_threads: int | None = None,
        prefetch: int | None = None,
        report: bool = False,
        mode: str = "RGB",
        apply_orientation: bool = True,
        **options: Unpack[_options.Decoding],
    ) -> None:
        self._dataset = as_dataset(dataset._videos if isinstance(dataset, Clips) else dataset)
        framework = _frameworks.resolve(framework)
        if on_error == "keep" and framework is not None:
            raise ValueError("on_error='keep' needs framework=None: only a Batch can mark a sample")
        device_number = _frameworks.device_for(framework, device)

        self.dataset = dataset
        self.sampler = sampler
        self.batch_size = _errors.integer("batch_size", batch_size, 1, _INT32_MAX)
        self.device = _device.name(device_number)
        self.errors: list[_errors.DecodeError] = []
        self._errors_taken = 0
        self._bad_targets: set[int] = set()
        self._reports = bool(report)
        self._on_error = on_error
        self._framework = framework
        self._convert = _frameworks.converter(framework)
        self._columns = _columns.Columns(framework, self.device)
        self._recipes, mixing = _buckets.recipes(transform, buckets)
        self._decoding = _options.pack(
            device_number, mode, apply_orientation, on_error, _options.LOADER_ON_ERROR, **options
        )
        self._read_clip = None
        if isinstance(dataset, Clips):
            self._read_clip = dataset._handler(
                device_number, mode=mode, apply_orientation=apply_orientation, **options
            )
        self._share = (*_epochs.ranks(rank, world_size, sampler), last_batch)
        with _progress.showing(None, "Reading image sizes", " images") as progress:
            handle, self._length = _native.loader_create(
                self._dataset._handle,
                self._recipes[0].handle if buckets is None else None,
                self._decoding,
                mixing,
                _random.check_seed(seed),
                self.batch_size,
                *_errors.threads_and_prefetch(num_threads, prefetch),
                *self._share[:2],
                _errors.choice("last_batch", last_batch, _epochs.LAST_BATCHES),
                _epochs.order_kind(shuffle, sampler),
                self._reports,
                tuple((*own.size, own.handle) for own in self._recipes if own.size),
                _buckets.pack_sizes(image_sizes, buckets),
                progress,
                _calls.register(self._read_clip) if self._read_clip else 0,
            )
        self._handles = [handle]
        self._lock = threading.RLock()
        self._finalizer = weakref.finalize(self, _stop, self._handles, self._lock)
        self._epochs = _epochs.Epochs(
            sampler, sampler is None or self._share[1] > 1 or _frameworks.process_group()[1] == 1
        )
        self._last_state: dict[str, Any] | None = None
        self._indices, self._padding = b"", 0
        self._passes = 0
        self._ended_pass = 0

    def _open_handle(self) -> _native.LoaderHandle:
        for handle in self._handles:
            return handle
        if not self._finalizer.alive and threading.current_thread().daemon:
            raise SystemExit  # the interpreter is exiting, and this ends the thread quietly
        raise ValueError("the loader is closed")

    def __len__(self) -> int:
        """The number of batches in an epoch."""
        if self.sampler is None:
            return self._length
        return _epochs.count_batches(len(self.sampler), self.batch_size, *self._share)

    @property
    def epoch(self) -> int:
        """The epoch of the next pass."""
        return self._epochs.next

    def set_epoch(self, epoch: int) -> None:
        """Makes the next pass epoch `epoch`. Those after it count on from there.

        For the epoch that a loaded state is in, the pass still starts where that state says.
        """
        self._epochs.set(epoch)

    @property
    def indices(self) -> NDArray[Any]:
        """The latest batch's samples, by their indices in the dataset."""
        import numpy as np

        return np.frombuffer(self._indices, np.int64).copy()

    @property
    def padding(self) -> NDArray[Any]:
        """For each of the latest batch's samples, whether it only fills the batch up."""
        import numpy as np

        count = len(self.indices)
        return np.arange(count) >= count - self._padding

    def state_dict(self) -> dict[str, Any]:
        """How far the consumer has come, in plain values. Ranks that are in step give the same."""
        with self._lock:
            return copy.deepcopy(self._last_state) or self._epochs.state(self._open_handle())

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Makes the next pass go on from there, with the state's seed.

        The device, threads, batch size and ranks may differ. Another dataset or kind of order is a
        ValueError. After an epoch's last batch, the next pass is the next epoch.
        """
        with self._lock:
            self._epochs.load(self._open_handle(), state)
            self._passes += 1

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        with self._lock:
            self._epochs.start_pass(self._open_handle())
            self._passes += 1
            return _Pass(self, self._passes)

    def _note_error(self, error: _errors.DecodeError, index: int, remedy: str | None) -> None:
        error.index = index
        self.errors.append(error)
        if remedy and (message := _errors.bad_file_warning(remedy, error, len(self.errors))):
            warnings.warn(message, _errors.DecodeWarning, stacklevel=6)

    def _take_errors(self, handle: _native.LoaderHandle) -> None:
        while failure := _native.loader_failure(handle, self._errors_taken):
            self._errors_taken += 1
            self._note_error(failure[1], failure[0], _REMEDIES.get(self._on_error))

    def _next_handles(self) -> _native.LoaderBatch | None:
        handle = self._open_handle()
        self._epochs.note_batch()
        try:
            return _native.loader_next(handle, len(self._recipes[0].trace.order))
        finally:
            self._take_errors(handle)
            del handle  # a traceback must not keep the threads alive

    def _read_row(self, index: int, values: list[_native.FieldValue] | None) -> _columns.Row:
        """Python parses some fields, when it is too late to leave their sample out."""
        try:
            return None if values is None else self._dataset._targets(index, values)
        except _errors.DecodeError as error:
            if index not in self._bad_targets:
                self._bad_targets.add(index)
                self._note_error(
                    error, index, None if self._on_error == "raise" else "gave None for"
                )
            if self._on_error == "raise":
                raise
        return None

    def _images(self, batch: Batch) -> Any:
        """Detection models take a list of images of any sizes."""
        may_be_list = self._dataset._is_annotated and self._framework is not None
        if may_be_list and len({image.shape for image in batch}) > 1:
            return list(map(self._convert, batch))
        return self._convert(batch)

    def _next(self, number: int) -> tuple[Any, ...] | None:
        with self._lock:
            if number != self._passes:
                raise RuntimeError(
                    "a later pass over this loader has begun, or a state was loaded, which ended "
                    "this one"
                )
            # Another thread may have met the end, and the library would go on to the next epoch.
            taken = None if number == self._ended_pass else self._next_handles()
            if taken is None:
                self._ended_pass = number
                return None
            views, labels, self._indices, self._padding, bucket, values = taken
            has_report = self._reports or self._dataset._is_annotated
            report = _native.loader_take_report(self._open_handle()) if has_report else None
            indices = memoryview(self._indices).cast("q")
            rows = list(map(self._read_row, indices, values or ()))
        recipe = self._recipes[bucket]
        images = recipe.trace.arrange([self._images(Batch(view, True)) for view in views])
        targets = self._columns.make(
            self._dataset, Batch(labels, True), rows, values, report, recipe
        )
        if self._reports and report:
            return images, *targets, _report.read(report, recipe.trace)
        return images, *targets

    def stats(self) -> dict[str, Any]:
        """Totals over the batches so far. docs/performance.md says how to read them.

        "routes" counts samples decoded on the "gpu", on the "cpu" and, if any, by "nvjpeg", and
        those that "failed". "fallbacks" says why a GPU loader sent any to the CPU. "limit" is
        "consumer", "read", "cpu", "link" or "gpu".
        """
        with self._lock:
            counts, seconds, routes, limit = _native.loader_stats(self._open_handle())
        return {
            "device": self.device,
            **counts,
            **route_stats(dict(enumerate(routes)), failed=routes[0]),
            "seconds": seconds,
            "limit": _LIMITS[limit],
        }

    def explain(self) -> str:
        """The plan: which steps are fused into which passes, and where they run."""
        plan = "\n".join(
            ("bucket {} by {}:\n".format(*own.size) if own.size else "")
            + _native.transform_explain(own.handle, self._decoding)
            for own in self._recipes
        )
        return self.dataset._explain(plan) if isinstance(self.dataset, Clips) else plan

    def close(self) -> None:
        """Stops the threads now, not when the loader is collected. Batches stay valid."""
        if self._handles and self._lock.acquire(blocking=False):  # a consumer may be waiting
            try:
                self._last_state = self.state_dict()
            finally:
                self._lock.release()
        self._handles.clear()
        self._dataset._settle()

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("a Loader cannot be pickled; pickle its dataset, or its state_dict()")

    def __enter__(self) -> Loader:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class _Pass:
    """One epoch. Unlike a generator, it can go on after it has raised."""

    def __init__(self, loader: Loader, number: int) -> None:
        self._loader: Loader | None = loader
        self._number = number

    def __iter__(self) -> _Pass:
        return self

    def __next__(self) -> tuple[Any, ...]:
        batch = None if self._loader is None else self._loader._next(self._number)
        if batch is None:
            self._loader = None
            raise StopIteration
        return batch
