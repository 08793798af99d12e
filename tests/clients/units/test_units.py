"""The browser clients' pure logic, in Node's own test runner: no browser and no server."""

import shutil
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
CLIENTS = HERE.parents[2] / "clients"
ESBUILD = CLIENTS / "node_modules" / ".bin" / "esbuild"


@pytest.mark.skipif(
    not (shutil.which("node") and ESBUILD.exists()), reason="This needs Node, and `npm install` in clients/"
)
@pytest.mark.parametrize("script", sorted(HERE.glob("*.test.mjs")), ids=lambda script: script.name)
def test_in_node(script, tmp_path):
    # Node 20 cannot read TypeScript, so each script is bundled with the sources that it imports.
    bundle = tmp_path / script.name
    flags = ["--bundle", "--format=esm", "--platform=node", "--sourcemap", "--conditions=turnlog-source"]
    client = f"--alias:@turnlog/client={CLIENTS / 'typescript/src/index.ts'}"
    subprocess.run([ESBUILD, script, *flags, client, f"--outfile={bundle}"], check=True)
    subprocess.run(["node", "--enable-source-maps", bundle], check=True)
