"""Writes the Python package `turnlog.v1` from the proto files. `make generate` runs it."""

import os
import subprocess
import sys
from pathlib import Path

PROTO = Path(__file__).parent
OUT = PROTO.parent / "clients" / "python"


def main() -> None:
    names = sorted(str(path.relative_to(PROTO)) for path in PROTO.glob("turnlog/v1/*.proto"))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    protoc = [sys.executable, "-m", "grpc_tools.protoc", f"-I{PROTO}"]
    messages = [f"--python_out={OUT}", f"--mypy_out=quiet:{OUT}", *names]
    stubs = [f"--grpc_python_out={OUT}", f"--mypy_grpc_out=quiet:{OUT}", "turnlog/v1/service.proto"]
    for arguments in (messages, stubs):
        subprocess.run([*protoc, *arguments], check=True, env={**os.environ, "PATH": path})
    (OUT / "turnlog" / "v1" / "__init__.py").write_text(
        '"""Generated from proto/turnlog/v1. DO NOT EDIT."""\n'
    )


if __name__ == "__main__":
    main()
