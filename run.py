"""Installs turnlog into .venv and runs it. `python run.py` serves; `python run.py demo` is `turnlog demo`."""

import os
import signal
import subprocess
import sys
import venv
from pathlib import Path

HERE = Path(__file__).resolve().parent
PROGRAMS = HERE / ".venv" / ("Scripts" if sys.platform == "win32" else "bin")
STAMP = HERE / ".venv" / "run.stamp"


def install() -> None:
    if STAMP.exists() and STAMP.stat().st_mtime >= (HERE / "pyproject.toml").stat().st_mtime:
        return
    print("Installing turnlog into .venv. This takes a minute.", file=sys.stderr)
    if not any(PROGRAMS.glob("pip*")):
        venv.create(HERE / ".venv", with_pip=True, symlinks=sys.platform != "win32")
    pip = [str(PROGRAMS / "python"), "-m", "pip", "install", "--quiet", "--editable", str(HERE)]
    if subprocess.call(pip, stdout=sys.stderr):
        sys.exit("turnlog could not be installed. The lines above say why.")
    STAMP.touch()


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("turnlog needs Python 3.11 or later.")
    install()
    command = [str(PROGRAMS / "turnlog"), *(sys.argv[1:] or ["serve"])]
    if sys.platform != "win32":
        os.execv(command[0], command)
    # Windows cannot replace a process. Ctrl-C reaches turnlog too, and this waits for it to stop.
    signal.signal(signal.SIGINT, lambda *_: None)
    sys.exit(subprocess.call(command))


if __name__ == "__main__":
    main()
