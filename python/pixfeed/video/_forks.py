"""What a forked child does with its parent's codecs."""

from __future__ import annotations

import ctypes


def abandon(inherited: object) -> None:
    """It is never freed, even at exit: FFmpeg would wait for threads that the child lacks."""
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(inherited))
