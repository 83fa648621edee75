"""Reading and writing video, and clips for a loader. It needs the extra `pixfeed[video]`."""

try:
    import av as _av  # noqa: F401
except ImportError as error:
    raise ImportError(
        f"pixfeed.video needs PyAV, which cannot be imported ({error}); run "
        "`pip install 'pixfeed[video]'`, or for NVDEC too `pip install 'pixfeed[video-gpu]'`"
    ) from error

from ._clips import ClipDataset
from ._folder import VideoFolder
from ._reader import Reader
from ._writer import Writer

__all__ = ["ClipDataset", "Reader", "VideoFolder", "Writer"]
