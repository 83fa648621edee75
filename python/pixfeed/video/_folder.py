"""A folder of class folders of videos."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Any

from .._sequence import SequenceDataset

_EXTENSIONS = (
    *(".mp4", ".m4v", ".mov", ".3gp", ".mkv", ".webm", ".avi", ".ts", ".mts", ".m2ts", ".mpg"),
    *(".mpeg", ".flv", ".wmv", ".ogv", ".mxf", ".ivf", ".h264", ".h265", ".hevc", ".y4m"),
    *(".vob", ".asf", ".dv"),
)


def _listed(folder: str) -> tuple[list[str], list[str]]:
    """The paths of its videos, and of its folders."""
    with os.scandir(folder) as found:
        entries = sorted((own.path, own.is_dir()) for own in found if not own.name.startswith("."))
    videos = [path for path, is_dir in entries if not is_dir and path.lower().endswith(_EXTENSIONS)]
    return videos, [path for path, is_dir in entries if is_dir]


def _videos_under(folder: str, above: frozenset[str]) -> Iterator[str]:
    """It follows links, but not round in a circle."""
    real = os.path.realpath(folder)
    if real not in above:
        videos, folders = _listed(folder)
        yield from videos
        for inner in folders:
            yield from _videos_under(inner, above | {real})


class VideoFolder(SequenceDataset):
    """As ImageFolder, for videos: give it to a ClipDataset. An item is `(path, label)`.

    Each subfolder is a class, in the order of their names, and videos may lie at any depth in it.
    If none holds a video, those in `root` itself form one class. Names that start with a dot are
    ignored.

    Attributes:
        root: The folder, as an absolute path.
        classes: The classes' names, by label.
        class_to_idx: The labels, by name.
        samples: Every item.
        targets: Every item's label.
    """

    def __init__(self, root: str | os.PathLike[str]) -> None:
        self.root = os.path.abspath(os.path.expanduser(root))
        loose, folders = _listed(self.root)
        above = frozenset([os.path.realpath(self.root)])
        classes = {folder: list(_videos_under(folder, above)) for folder in folders}
        if not any(classes.values()):
            classes = {self.root: loose}
        self.samples = [(path, i) for i, paths in enumerate(classes.values()) for path in paths]
        if not self.samples:
            raise FileNotFoundError(
                f"{self.root} holds no file that ends in {' '.join(_EXTENSIONS)}"
            )
        self.targets = [label for _, label in self.samples]
        self.classes = [os.path.basename(folder) for folder in classes]
        self.class_to_idx = {name: label for label, name in enumerate(self.classes)}
        super().__init__(self.samples)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.root,)

    def __repr__(self) -> str:
        return f"VideoFolder({self.root!r}: {len(self)} videos, {len(self.classes)} classes)"
