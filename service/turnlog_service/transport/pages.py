"""The web table and the virtual tabletops' files."""

import gzip
import io
import json
import mimetypes
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path
from zipfile import ZipFile

from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

STATIC = Path(__file__).parent.parent / "static"
_VERSION = version("turnlog")
_POLICY = "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; form-action 'self'"
# On Windows, Python takes these from the registry, where other programs often call a script plain text.
_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def foundry_manifest(public_url: str, request: Request) -> Response:
    """Foundry installs a module only from whole URLs, and updates it when the version rises."""
    secure = request.headers.get("x-forwarded-proto", request.url.scheme).startswith("https")
    base = public_url or f"{'https' if secure else 'http'}://{request.url.netloc}"
    manifest = json.loads((STATIC / "foundry" / "module.json").read_bytes())
    links = {"manifest": f"{base}/foundry/module.json", "download": f"{base}/foundry/turnlog.zip"}
    return JSONResponse(manifest | links | {"version": _VERSION}, headers={"cache-control": "no-store"})


def foundry_module(public_url: str, request: Request) -> Response:
    """Foundry looks for updates where the manifest inside the module says."""
    module = io.BytesIO((STATIC / "foundry" / "turnlog.zip").read_bytes())
    with ZipFile(module, "a") as archive:
        archive.writestr("module.json", bytes(foundry_manifest(public_url, request).body))
    return Response(module.getvalue(), media_type="application/zip", headers={"cache-control": "no-store"})


@lru_cache(maxsize=128)
def _content(path: str, etag: str, packed: bool) -> bytes:
    """Anyone may ask for a file, so each version of it is read and compressed only once."""
    content = Path(path).read_bytes()
    return gzip.compress(content, 4) if packed else content


def _from_memory(file: FileResponse, scope: Scope) -> Response:
    packed = "gzip" in Headers(scope=scope).get("accept-encoding", "")
    headers = {name: file.headers[name] for name in ("content-type", "etag", "last-modified")}
    if packed:
        headers["content-encoding"] = "gzip"
    return Response(_content(str(file.path), headers["etag"], packed), file.status_code, headers)


class Pages(StaticFiles):
    def __init__(self) -> None:
        super().__init__(directory=STATIC, html=True)
        for suffix, media_type in _TYPES.items():
            mimetypes.add_type(media_type, suffix)

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        if isinstance(response, FileResponse):
            response = _from_memory(response, scope)
        # Owlbear Rodeo shows its extensions in a frame.
        framed = Path(path).parts[:1] == ("owlbear",)
        response.headers.update(
            {
                "content-security-policy": _POLICY if framed else f"{_POLICY}; frame-ancestors 'self'",
                "x-content-type-options": "nosniff",
                "referrer-policy": "no-referrer",
                # The browser asks each time, so that an upgrade never leaves it with an old page.
                "cache-control": "no-cache",
                "vary": "Accept-Encoding",
            }
        )
        return response
