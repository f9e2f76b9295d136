"""Set up this checkout in .venv, then try whyso or test it. It needs only Python 3.11 or newer.

python run.py demo    learn from the bundled school table, and say where the report is
python run.py test    run the tests in two processes; or give pytest further arguments
python run.py lint    run ruff, mypy and import-linter
python run.py bench   run the benchmarks; further arguments go to the runner
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
DEMO = ROOT / "whyso-demo"


def call(program: str, *arguments: str, folder: Path = ROOT) -> None:
    if code := subprocess.call([PROGRAMS / program, *arguments], cwd=folder):
        sys.exit(code)


def install(extra: str = "") -> None:
    """Install once for each state of the files that say what to install."""
    wanted = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    done = ENVIRONMENT / f"installed-{extra}-{hashlib.sha256(wanted).hexdigest()[:12]}"
    if done.exists():
        return
    print(f"Installing whyso in {ENVIRONMENT} ...", file=sys.stderr, flush=True)
    if not any(PROGRAMS.glob("pip*")):
        venv.create(ENVIRONMENT, with_pip=True)
    project = f".[{extra}]" if extra else "."
    call("python", "-m", "pip", "install", "--quiet", "-c", "constraints.txt", "-e", project)
    done.touch()


def demo() -> None:
    install()
    call("whyso", "example", "school", "--folder", DEMO.name)
    print(flush=True)
    costs = "miss=5,false-alarm=1"
    call("whyso", "learn", "school.csv", "--target", "failed", "--cost", costs, folder=DEMO)


def test(*arguments: str) -> None:
    install("test")
    call("pytest", *(arguments or ("--numprocesses", "2", "--dist", "loadfile")))


def lint() -> None:
    install("lint")
    call("ruff", "check", ".")
    call("ruff", "format", "--check", ".")
    call("mypy")
    call("lint-imports")


def bench(*arguments: str) -> None:
    install("bench")
    call("python", "-m", "benchmarks", *arguments)


if __name__ == "__main__":
    tasks = {task.__name__: task for task in (demo, test, lint, bench)}
    if sys.version_info < (3, 11) or len(sys.argv) < 2 or sys.argv[1] not in tasks:
        sys.exit(__doc__)
    tasks[sys.argv[1]](*sys.argv[2:])
