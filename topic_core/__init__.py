"""What ProSiT and DESTM share: texts, encoders, neighbour search, metrics, storage and the report."""

from topic_core.forking import watch_forks as _watch_forks
from topic_core.lazy import exports

__version__ = "0.1.0"
__getattr__, __dir__, __all__ = exports(__name__)
_watch_forks()
