"""How a server is set up."""

from pathlib import Path

from msgspec import Struct

from turnlog_service.refusal import Refusal, not_now
from turnlog_service.runtime.node import HEARTBEAT_SECONDS


class Config(Struct, frozen=True, kw_only=True):
    data: Path
    host: str = "127.0.0.1"
    # 0 takes any free port.
    grpc_port: int = 0
    http_port: int = 0
    # The sites whose pages may call the HTTP port.
    origins: tuple[str, ...] = ("*",)
    tls_cert: Path | None = None
    tls_key: Path | None = None
    heartbeat_seconds: float = HEARTBEAT_SECONDS

    def address(self, port: int) -> str:
        return f"[{self.host}]:{port}" if ":" in self.host else f"{self.host}:{port}"


def cannot_listen(address: str, flag: str, cause: str) -> Refusal:
    message = (
        f"Cannot listen on {address}: {cause}. Stop what is using it, or choose another {flag} or --host."
    )
    return not_now("PORT_IN_USE", message)
