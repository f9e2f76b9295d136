import os
import stat

import pytest

from whyso.core.errors import FileError
from whyso.core.files import reading, writing


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path):
    path = tmp_path / "model"
    path.write_bytes(b"old")

    def fail_midway():
        with writing(path) as file:
            file.write(b"half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fail_midway()
    assert path.read_bytes() == b"old"
    assert list(tmp_path.iterdir()) == [path]


def test_a_full_disk_is_named(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(FileError, match="no space left"), writing(tmp_path / "new") as file:
        file.write(b"x")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("link", [None, os.symlink, os.link])
def test_an_input_is_never_written_over(tmp_path, link):
    source = output = tmp_path / "table.csv"
    source.write_text("precious")
    if link:
        link(source, output := tmp_path / "other.csv")
    with pytest.raises(FileError, match="over the input"), writing(output, [source]):
        pass
    assert source.read_text() == "precious"


def test_a_private_file_stays_private(tmp_path):
    path = tmp_path / "secret"
    path.touch(mode=0o600)
    with writing(path) as file:
        file.write(b"new")
    assert (stat.S_IMODE(path.stat().st_mode), path.read_bytes()) == (0o600, b"new")


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    with writing(pipe) as file:
        file.write(b"rows")
    assert os.read(reader, 10) == b"rows"
    assert pipe.is_fifo()
    os.close(reader)


def test_bad_paths_name_the_cause(tmp_path):
    with pytest.raises(FileError, match="no such file"), reading(tmp_path / "absent"):
        pass
    with pytest.raises(FileError, match="no folder"), writing(tmp_path / "absent" / "file"):
        pass
    with pytest.raises(FileError, match="is a folder"), writing(tmp_path):
        pass
