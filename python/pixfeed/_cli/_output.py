"""What the command prints: lines for people, or one JSON object."""

from __future__ import annotations

import json
import re
import sys
import tempfile
from collections.abc import Mapping
from typing import Any, TextIO

from .._errors import DecodeError

_SPOOLED_BYTES = 4 << 20
_CLEAR_LINE = "\r\x1b[K"
_RAW_BYTE = re.compile("[\udc80-\udcff]")


class UsageError(Exception):
    """The arguments are wrong, or name something that cannot be used."""


def _unicode(text: str) -> str:
    """Python keeps bytes that are not UTF-8 as lone surrogates, which strict parsers refuse."""
    return _RAW_BYTE.sub(lambda match: f"\\x{ord(match[0]) & 0xFF:02x}", text)


def _with_unicode(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _with_unicode(own) for key, own in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_with_unicode, value))
    return _unicode(value) if isinstance(value, str) else value


def to_json(value: Any) -> str:
    return json.dumps(_with_unicode(value))


def _show(line: str, stream: TextIO) -> None:
    """Control characters are escaped, so that a name cannot drive the terminal or forge a line."""
    line = "".join(own if own.isprintable() else ascii(own)[1:-1] for own in _unicode(line))
    encoding = getattr(stream, "encoding", None) or "utf-8"
    print(line.encode(encoding, "backslashreplace").decode(encoding), file=stream)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listed(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts.items())


class Output:
    """Takes findings about files as they come, and then a summary.

    For JSON they wait in a temporary file, so that a failure leaves no half of an object.
    """

    def __init__(self, is_json: bool) -> None:
        self.bad_count = 0
        self._is_json = is_json
        self._findings = tempfile.SpooledTemporaryFile(_SPOOLED_BYTES, "w+")  # noqa: SIM115
        self._separator = ""

    def note(self, level: str, source: str, kind: str, reason: str) -> None:
        if self._is_json:
            finding = {"level": level, "source": source, "kind": kind, "reason": reason}
            self._findings.write(f"{self._separator}\n{to_json(finding)}")
            self._separator = ","
            return
        if all(stream and stream.isatty() for stream in (sys.stdout, sys.stderr)):
            print(end=_CLEAR_LINE)  # a progress bar may be there
        _show(f"{level}  {source}: {reason} [{kind}]", sys.stdout)

    def note_bad(self, source: str, error: DecodeError) -> None:
        self.bad_count += 1
        self.note("bad", source, error.kind, str(error).removeprefix(f"{error.source}: "))

    def finish(self, summary: Mapping[str, Any], *lines: str, has_findings: bool = True) -> None:
        if not self._is_json:
            for line in lines:
                _show(line, sys.stdout)
        elif has_findings:
            print(to_json(summary).removesuffix("}"), end=', "findings": [')
            self._findings.seek(0)
            for line in self._findings:
                print(end=line)
            print("]}")
        else:
            print(to_json(summary))

    def fail(self, message: str) -> None:
        if sys.stderr:  # if it is closed, `print` would take stdout
            _show(f"pixfeed: {message}", sys.stderr)
        if self._is_json:
            print(to_json({"error": message}))

    def close(self) -> None:
        self._findings.close()
