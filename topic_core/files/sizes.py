"""Refusals of input past the limits."""

from topic_core import limits
from topic_core.errors import InputError


def check_bytes(size: int) -> None:
    if size > limits.MAX_FILE_BYTES:
        raise InputError(f"The input is past the limit of {limits.MAX_FILE_BYTES:,} bytes. Use a part of it.")


def check_expansion(packed: int, unpacked: int) -> None:
    if unpacked > max(limits.SMALL_UNPACKED_BYTES, limits.MAX_EXPANSION * packed):
        raise InputError(
            f"The file unpacks to more than the limit of {limits.MAX_EXPANSION} times its size. "
            "If that is right, save it as plain text or CSV."
        )
    check_bytes(unpacked)


def check_rows(count: int) -> None:
    if count > limits.MAX_TEXTS:
        raise InputError(f"The input is past the limit of {limits.MAX_TEXTS:,} rows. Use a part of it.")


def check_columns(count: int) -> None:
    if count > limits.MAX_COLUMNS:
        raise InputError(f"The table is past the limit of {limits.MAX_COLUMNS:,} columns.")
