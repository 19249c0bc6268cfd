"""A command replaces and removes only what it wrote itself."""

import json

import pytest

from bearingdx.errors import UserError
from bearingdx.writing import WRITTEN_LIST, OutputFolder, files_in


def test_its_own_files_are_replaced_or_go_and_the_users_stay(tmp_path):
    folder = OutputFolder(tmp_path, "run")
    folder.write({"a": b"1", "deep/stale": b"1", "edited": b"1"})
    (tmp_path / "edited").write_bytes(b"mine")
    (tmp_path / "notes").write_bytes(b"mine")
    folder.write({"a": b"2"})
    assert files_in(tmp_path) == {"a": b"2", "edited": b"mine", "notes": b"mine"}


@pytest.mark.parametrize("name", ["edited", "notes", "exported", "notes/below"])
def test_a_refusal_writes_nothing(tmp_path, name):
    OutputFolder(tmp_path, "export").write({"exported": b"1"})
    folder = OutputFolder(tmp_path, "run")
    folder.write({"a": b"1", "edited": b"1"})
    (tmp_path / "edited").write_bytes(b"mine")
    (tmp_path / "notes").write_bytes(b"mine")
    before = files_in(tmp_path)
    with pytest.raises(UserError, match=name.partition("/")[0]):
        folder.write({"a": b"2", name: b"2"})
    assert files_in(tmp_path) == before


def test_a_file_in_place_of_the_folder_is_refused(tmp_path):
    (tmp_path / "file").write_bytes(b"mine")
    with pytest.raises(UserError, match="is a file"):
        OutputFolder(tmp_path / "file/out", "run").check()


@pytest.mark.parametrize("damaged", ["", "[1]", '{"run": 3}'])
def test_a_damaged_list_claims_nothing(tmp_path, damaged):
    folder = OutputFolder(tmp_path, "run")
    folder.write({"a": b"1"})
    (tmp_path / WRITTEN_LIST).write_text(damaged)
    with pytest.raises(UserError, match="already holds a"):
        folder.write({"a": b"2"})


def test_a_file_outside_the_folder_is_never_removed(tmp_path):
    folder = OutputFolder(tmp_path / "out", "run")
    folder.write({"a": b"1"})
    (tmp_path / "a").write_bytes(b"1")
    listed = folder.path / WRITTEN_LIST
    listed.write_text(json.dumps({"run": {"../a": json.loads(listed.read_text())["run"]["a"]}}))
    folder.write({})
    assert (tmp_path / "a").exists()
