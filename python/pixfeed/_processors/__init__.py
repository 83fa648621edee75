"""Models' own preprocessing, from their configs. A family of models has a file here."""

from ._processor import Processor
from ._transformers import from_transformers

__all__ = ["Processor", "from_transformers"]
