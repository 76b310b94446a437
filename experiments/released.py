"""The first release, from this clone's history, as a peer for the present code."""

import io
import os
import pickle
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from topic_core import cache_folder

COMMIT = "dedd06b"
_ROOT = Path(__file__).parents[1]
_RUN = """
import pickle, sys
function, arguments = pickle.load(open(sys.argv[1], "rb"))
result = function(*arguments)
pickle.dump(result, open(sys.argv[1], "wb"))
"""


def _unpacked() -> Path:
    folder = cache_folder() / f"release-{COMMIT}"
    if not folder.is_dir():
        command = ["git", "archive", COMMIT, "topic_core", "prosit_jax", "destm_jax"]
        with tarfile.open(fileobj=io.BytesIO(subprocess.check_output(command, cwd=_ROOT))) as archive:
            archive.extractall(folder, filter="data")
    return folder


def in_release(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call a function in a fresh process that has the released packages and today's `experiments`.

    The function's module must import nothing from the packages that the release lacks.
    """
    with tempfile.TemporaryDirectory() as scratch:
        message = Path(scratch, "message")
        message.write_bytes(pickle.dumps((function, arguments)))
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, [_unpacked(), _ROOT]))}
        subprocess.run([sys.executable, "-c", _RUN, message], cwd=scratch, env=environment, check=True)
        return pickle.loads(message.read_bytes())
