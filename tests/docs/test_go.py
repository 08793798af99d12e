import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.docs.generated_clients import check_that_it_follows_a_fight, generate

# Debian's Go libraries stand in for `go mod tidy`, so that the test downloads nothing.
LIBRARIES = Path("/usr/share/gocode")


@pytest.mark.slow
def test_a_client_generated_for_go_follows_a_fight(server, tmp_path):
    programs = ("go", "protoc", "protoc-gen-go", "protoc-gen-go-grpc")
    if not all(map(shutil.which, programs)) or not (LIBRARIES / "src/google.golang.org/grpc").exists():
        pytest.skip("Debian's Go, protoc and gRPC for Go are not installed")
    module = tmp_path / "src/example.org/follow"
    module.mkdir(parents=True)
    (module / "main.go").write_text(generate("Go", module, server))
    settings = {"GO111MODULE": "off", "CGO_ENABLED": "0", "GOPATH": f"{tmp_path}:{LIBRARIES}"}
    subprocess.run(["go", "build"], cwd=module, env=os.environ | settings, check=True)
    check_that_it_follows_a_fight(server, module / "follow")
