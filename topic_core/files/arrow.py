"""Parquet, Arrow, saved `datasets` folders and the Hugging Face Hub."""

from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
from pyarrow import compute, parquet

from topic_core import limits
from topic_core.errors import InputError
from topic_core.files.content import check_limit, check_unpacked, read_bytes, reading
from topic_core.files.table import Options
from topic_core.messages import listed, reason


def read_arrow(data: bytes, name: object) -> pa.Table:
    """Read with the Arrow library under `datasets`, whose own loaders would copy the file into a cache."""
    with reading(name, pa.ArrowException, ValueError):
        if data.startswith(b"PAR1"):
            file = parquet.ParquetFile(pa.BufferReader(data))
            check_limit(file.metadata.num_rows, limits.MAX_TEXTS, "rows")
            check_unpacked(
                sum(file.metadata.row_group(i).total_byte_size for i in range(file.num_row_groups))
            )
            return _simplified(file.read())
        table = (
            pa.ipc.open_file(data) if data.startswith(b"ARROW1") else pa.ipc.open_stream(data)
        ).read_all()
        table.validate(full=True)  # Arrow trusts a file's offsets, and would read past its end
        return _simplified(table)


def read_parts(folder: Path, paths: list[Path]) -> pa.Table:
    parts = []
    for path in paths:
        part = read_arrow(read_bytes(folder / path), folder / path)
        for name, _, value in (unquote(level).partition("=") for level in path.parent.parts if "=" in level):
            if name not in part.column_names:  # a partitioned table keeps this column in its folders' names
                value = "" if value == "__HIVE_DEFAULT_PARTITION__" else value
                part = part.append_column(name, pa.repeat(value, len(part)))
        parts.append(part)
    with reading(f"The table in {folder}", pa.ArrowException):
        return pa.concat_tables(parts, promote_options="permissive")


def is_saved_dataset(folder: Path) -> bool:
    single = (folder / "state.json").is_file() and (folder / "dataset_info.json").is_file()
    return single or (folder / "dataset_dict.json").is_file()


def read_saved_dataset(folder: Path, options: Options) -> pa.Table:
    import datasets

    with reading(folder, ValueError, KeyError, pa.ArrowException):
        saved = datasets.load_from_disk(str(folder.resolve()))
    if options.split is not None and not isinstance(saved, dict):
        raise InputError(f"The data set in {folder} has no splits. Leave out --split.")
    return _chosen_split(saved, options)


def read_hub(address: str, options: Options) -> pa.Table:
    import datasets

    name, _, configuration = address.removeprefix("datasets/").partition(":")
    if Path(name).exists():  # `datasets` would load that in its place
        raise InputError(f"hf://{name} is also a local path. Leave out hf://, or run from another folder.")
    try:
        loaded = datasets.load_dataset(name, configuration or None, split=options.split)
    except Exception as error:  # the network, the Hub and each file format have errors of their own
        advice = f" Name a configuration as hf://{name}:NAME." if "config" in str(error).lower() else ""
        raise InputError(f"hf://{address} cannot be loaded: {reason(error)}.{advice}") from None
    return _chosen_split(loaded, options)


def _chosen_split(dataset: Any, options: Options) -> pa.Table:
    if isinstance(dataset, dict):
        wanted = options.split or (next(iter(dataset)) if len(dataset) == 1 else "train")
        if wanted not in dataset:
            raise InputError(f"The data set's splits are {listed(dataset)}. Pass one of them as --split.")
        if options.split is None and len(dataset) > 1:
            options.note(f"Read the split 'train' of {listed(dataset)}; see --split.")
        dataset = dataset[wanted]
    check_limit(len(dataset), limits.MAX_TEXTS, "rows")
    return _simplified(dataset.with_format("arrow")[:])


def _simplified(table: pa.Table) -> pa.Table:
    """Flat columns of plain types, under the names that the user knows."""
    check_unpacked(table.nbytes)
    if b"ClassLabel" in (table.schema.metadata or {}).get(b"huggingface", b""):
        table = _with_label_names(table)
    while any(pa.types.is_struct(field.type) for field in table.schema):
        table = table.flatten()
    names, columns = [], []
    for name, column in zip(table.column_names, table.columns, strict=True):
        if name.startswith("__index_level_"):  # an index that pandas saved: whole numbers only count the rows
            if pa.types.is_integer(column.type):
                continue
            name = "index"
        if pa.types.is_dictionary(column.type):
            column = column.cast(column.type.value_type)
        if str(column.type) in ("string", "binary", "large_binary", "string_view"):
            with suppress(pa.ArrowInvalid):
                column = column.cast(pa.large_string())  # older writers store text as bytes
        names.append(name)
        columns.append(column)
    return pa.table(columns, names=names)


def _with_label_names(table: pa.Table) -> pa.Table:
    """`datasets` stores a class as a number, and the names in the schema."""
    import datasets

    for name, feature in datasets.Features.from_arrow_schema(table.schema).items():
        if isinstance(feature, datasets.ClassLabel):
            ids = pa.array(range(feature.num_classes), table[name].type)
            labels = pa.array(feature.names, pa.string()).take(compute.index_in(table[name], ids))
            table = table.set_column(table.column_names.index(name), name, labels)
    return table
