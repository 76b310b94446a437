import numpy as np
import pytest

from topic_core import InputError
from topic_core.array_files import check_is_not_mapped, filled_table


def filled(out, number, shape=(3, 2)):
    return filled_table(out, shape, lambda table: table.fill(number))


@pytest.mark.parametrize("shape", [(3, 2), (0, 2), (np.int64(5000), np.int32(1000))])
def test_the_result_is_mapped_from_the_named_file(tmp_path, shape):
    table = filled(tmp_path / "new" / "x.npy", 7, shape)
    assert table.filename == tmp_path / "new" / "x.npy"
    assert table.dtype == np.float32
    assert np.array_equal(np.load(table.filename), np.full(shape, 7))


def test_an_array_mapped_from_the_earlier_file_keeps_its_values(tmp_path):
    earlier = filled(tmp_path / "x.npy", 1, (5000, 2))
    assert (filled(tmp_path / "x.npy", 2) == 2).all()
    assert (earlier == 1).all()


def test_a_link_and_the_permissions_stay(tmp_path):
    filled(file := tmp_path / f"{'long' * 60}.npy", 1)
    file.chmod(0o600)
    (tmp_path / "link.npy").symlink_to(file)
    filled(tmp_path / "link.npy", 2)
    assert (np.load(file) == 2).all()
    assert file.stat().st_mode & 0o777 == 0o600


def test_a_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match="is a folder"):
        filled(tmp_path, 1)


@pytest.mark.parametrize("view", [lambda x: x, lambda x: x[1:], lambda x: np.asarray(x)[::2]])
def test_the_file_of_the_embeddings_is_refused_under_any_name(tmp_path, view):
    mapped = view(filled(tmp_path / "x.npy", 1))
    (tmp_path / "soft.npy").symlink_to("x.npy")
    (tmp_path / "hard.npy").hardlink_to(tmp_path / "x.npy")
    for name in "x.npy", "soft.npy", "hard.npy":
        with pytest.raises(InputError, match="holds the embeddings"):
            check_is_not_mapped(tmp_path / name, mapped)
    check_is_not_mapped(tmp_path / "other.npy", mapped)
    check_is_not_mapped(tmp_path / "x.npy", mapped.copy())
