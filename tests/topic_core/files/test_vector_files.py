import numpy as np
import pytest

from topic_core import InputError
from topic_core.files import read_vectors


def test_vectors_are_mapped_read_only(tmp_path):
    np.save(tmp_path / "x.npy", np.eye(3, dtype=np.float16))
    vectors = read_vectors(tmp_path / "x.npy")
    assert vectors.tolist() == np.eye(3).tolist()
    assert isinstance(vectors, np.memmap)
    assert not vectors.flags.writeable


@pytest.mark.parametrize(
    ("save", "cause"),
    [
        (lambda file: np.save(file, np.array([[{}]])), "pickled"),
        (lambda file: np.save(file, np.array([["a"]])), "not real numbers"),
        (lambda file: np.save(file, np.ones(3)), r"shape \(3,\)"),
        (lambda file: np.savez(file, np.eye(3)), "npz"),
        (lambda file: np.savetxt(file, np.eye(3)), "not a .npy file"),
        (lambda file: (np.save(file, np.eye(30)), file.truncate(500)), "damaged or incomplete"),
    ],
)
def test_a_refusal_names_its_cause(tmp_path, save, cause):
    with (tmp_path / "x.npy").open("wb") as file:
        save(file)
    with pytest.raises(InputError, match=cause):
        read_vectors(tmp_path / "x.npy")
