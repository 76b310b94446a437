"""Whether `precision="fast"` means bfloat16 on this machine."""

import os
from functools import cache
from pathlib import Path
from typing import Any

import jax
import numpy as np
from jax.experimental import multihost_utils
from jax.sharding import Mesh

from topic_core.errors import check_choice
from topic_core.progress import note

PRECISIONS = ("exact", "fast")
_CPU_INFO = Path("/proc/cpuinfo")


def is_quicker_in_bfloat16(device: Any) -> bool:
    """Without instructions for it, bfloat16 is converted to float32 and back, which only costs time."""
    if device.platform == "cpu":
        return _CPU_INFO.is_file() and "avx512_bf16" in _CPU_INFO.read_text().split()
    generation = str(getattr(device, "compute_capability", "")).partition(".")[0]  # NVIDIA's, as in "8.6"
    return device.platform == "tpu" or (generation.isdigit() and int(generation) >= 8)


def on_every_host(holds: bool, mesh: Mesh | None) -> bool:
    """Hosts encode together, so they must all take the same path."""
    if mesh is None or not mesh.is_multi_process:
        return holds
    return bool(multihost_utils.process_allgather(np.bool_(holds)).all())


def uses_bfloat16(precision: str, mesh: Mesh | None) -> bool:
    if precision == "exact":
        return False
    if forced := os.environ.get("TOPIC_BFLOAT16"):
        check_choice("TOPIC_BFLOAT16", forced, ("0", "1"))
        return on_every_host(forced == "1", mesh)
    return _detect(mesh)


@cache  # so that the note comes once
def _detect(mesh: Mesh | None) -> bool:
    devices = jax.local_devices()[:1] if mesh is None else mesh.local_devices
    is_quicker = on_every_host(all(map(is_quicker_in_bfloat16, devices)), mesh)
    if not is_quicker:
        note(
            f"No bfloat16 instructions were found on this device ({devices[0].device_kind}), so "
            "precision='fast' encodes in float32, as 'exact' does.",
            always=True,
        )
    return is_quicker
