"""Finished cells of an experiment, kept on disk so that an interrupted run goes on where it stopped."""

import hashlib
import json
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from experiments.writing import write_whole
from topic_core import __version__


def fingerprint(value: Any) -> str:
    """A short digest of anything that JSON holds, for settings that are too long to show."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Cells:
    folder: Path

    def get(self, compute: Callable[[], Any], **settings: Any) -> Any:
        """What `compute` returns, in JSON's types. `settings` must name everything that it depends on."""
        file = self.folder / f"{fingerprint([__version__, settings])}.json"
        try:
            return json.loads(file.read_bytes())["result"]
        except (FileNotFoundError, ValueError):
            start = time.process_time()
        content = json.dumps({"settings": settings, "result": compute()})
        write_whole(file, content.encode())
        shown = " ".join(f"{name}={value}" for name, value in settings.items())
        print(f"{shown}: {time.process_time() - start:.1f} CPU s", file=sys.stderr)
        return json.loads(content)["result"]  # so that a first run and a resumed one see the same types
