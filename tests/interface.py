"""The public interface as JSON. Run on a release, this script makes its tests/saved/interface-*.json."""

import importlib
import inspect
import io
import json
import re
from contextlib import redirect_stdout

PACKAGES = [
    "prosit_jax",
    "destm_jax",
    "topic_core",
    "topic_core.files",
    "topic_core.metrics",
    "topic_core.report",
]


def parameters(function):
    """Each as "name", "name=" if it is optional, and with a leading * if it goes by keyword only."""
    return [
        ("*" if each.kind is each.KEYWORD_ONLY else "")
        + each.name
        + ("" if each.default is each.empty else "=")
        for each in inspect.signature(function).parameters.values()
        if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD) and not each.name.startswith("_")
    ]


def members(kind):
    for name in dir(kind):
        member = getattr(kind, name)
        source = getattr(getattr(member, "fget", member), "__module__", None) or ""
        if not name.startswith("_") and source.partition(".")[0] in PACKAGES:
            yield name, parameters(member) if inspect.isroutine(member) else []


def names():
    found = {}
    for package in map(importlib.import_module, PACKAGES):
        for name in package.__all__:
            value, path = getattr(package, name), f"{package.__name__}.{name}"
            is_error = inspect.isclass(value) and issubclass(value, Exception)
            found[path] = parameters(value) if callable(value) and not is_error else []
            if inspect.isclass(value):
                found |= {f"{path}.{member}": listed for member, listed in members(value)}
    return found


def flags():
    def help_of(main, *command):
        with redirect_stdout(io.StringIO()) as printed:
            main([*command, "--help"])
        return printed.getvalue()

    found = {}
    for program in ("prosit", "destm"):
        main = importlib.import_module(f"{program}_jax.cli").main
        for command in re.findall(r"^  (\S+)", help_of(main).partition("Commands:")[2], re.M):
            declared = re.findall(r"^  (-.*?)(?:  |$)", help_of(main, command), re.M)
            found[f"{program} {command}"] = sorted(re.findall(r"--[a-z-]+", " ".join(declared)))
    return found


if __name__ == "__main__":
    lines = [f"{json.dumps(name)}: {json.dumps(listed)}" for name, listed in (names() | flags()).items()]
    print("{\n" + ",\n".join(lines) + "\n}")
