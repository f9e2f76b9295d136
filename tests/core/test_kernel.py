"""The cache of compiled code, each time in a fresh process."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import whyso

CALLEE = "from whyso.core.kernel import subkernel\n@subkernel\ndef step(x):\n    return x + {}\n"
CALLER = (
    "from whyso.core.kernel import kernel\nfrom whyso.callee import step\n"
    "@kernel\ndef twice(x):\n    return step(step(x))\n"
)
PROGRAM = """
from whyso.caller import twice
from whyso.core.progress import Watcher, watched_by
class Listener(Watcher):
    def notice(self, message): print("compiling")
with watched_by(Listener()):
    print(twice(0))
"""


@pytest.fixture
def run(tmp_path):
    package = tmp_path / "whyso"
    shutil.copytree(Path(whyso.__file__).parent / "core", package / "core")
    (package / "__init__.py").touch()
    (package / "caller.py").write_text(CALLER)

    def run(step, **environment):
        (package / "callee.py").write_text(CALLEE.format(step))
        environment = os.environ | {"WHYSO_CACHE": str(tmp_path / "cache"), **environment}
        command = [sys.executable, "-B", "-c", PROGRAM]
        lines = subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).split()
        return int(lines[-1]), "compiling" in lines

    return run


def test_code_is_compiled_once_and_again_when_a_callee_in_another_file_changes(run):
    assert [run(1), run(1), run(5)] == [(2, True), (2, False), (10, True)]


def test_it_runs_where_the_usual_folders_cannot_be_written(run, tmp_path):
    (blocked := tmp_path / "a file").touch()
    folders = {name: str(blocked) for name in ("WHYSO_CACHE", "XDG_CACHE_HOME", "HOME")}
    assert run(1, **folders, TMPDIR=str(tmp_path)) == (2, True)
    assert run(1, **folders, TMPDIR=str(tmp_path)) == (2, False)
