from pathlib import Path

import pytest

import destm_jax
import prosit_jax
import topic_core.files
import topic_core.report

MANUAL = "".join(page.read_text() for page in (Path(__file__).parents[1] / "docs").glob("*.md"))


@pytest.mark.parametrize("package", [prosit_jax, destm_jax, topic_core, topic_core.files, topic_core.report])
def test_every_export_loads_completes_and_is_in_the_manual(package):
    assert package.__all__ and dir(package) == package.__all__
    for name in package.__all__:
        assert getattr(getattr(package, name), "__name__", name).endswith(name)  # a constant has none
        assert any(form in MANUAL for form in (f"`{name}`", f"`{name}("))
