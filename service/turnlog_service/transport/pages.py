"""The web table and the virtual tabletops' files."""

from pathlib import Path

from starlette.responses import Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

STATIC = Path(__file__).parent.parent / "static"
_POLICY = "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; form-action 'self'"


class Pages(StaticFiles):
    def __init__(self) -> None:
        super().__init__(directory=STATIC, html=True)

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        # Owlbear Rodeo shows its extensions in a frame.
        framed = Path(path).parts[:1] == ("owlbear",)
        response.headers.update(
            {
                "content-security-policy": _POLICY if framed else f"{_POLICY}; frame-ancestors 'self'",
                "x-content-type-options": "nosniff",
                "referrer-policy": "no-referrer",
                # The browser asks each time, so that an upgrade never leaves it with an old page.
                "cache-control": "no-cache",
            }
        )
        return response
