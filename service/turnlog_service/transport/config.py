"""How a server is set up."""

import errno
import re
import socket
import ssl
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import urlsplit

import ifaddr
from msgspec import Struct

from turnlog.channel import is_loopback
from turnlog_service.refusal import Refusal, invalid, not_now, quoted
from turnlog_service.runtime.memory import MEMORY_MEGABYTES
from turnlog_service.runtime.node import HEARTBEAT_SECONDS, IDLE_SECONDS

_EVERYWHERE = ("0.0.0.0", "::")
# Whatever the hosts file says.
_GRPC_ALSO_LISTENS = {"localhost": {"::1"}, "0.0.0.0": {"::"}, "::": {"0.0.0.0"}}
_SITE = re.compile(r"(https?)://([\w.-]+|\[[\da-f:.]+\])(?::(\d+))?/?", re.ASCII)


def _joined(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def origin(site: str, flag: str) -> str:
    """A site as a browser names it in the Origin header."""
    found = _SITE.fullmatch(site.strip().lower())
    if not found or int(found[3] or 0) > 65535:
        message = f"{quoted(site)} is no site. Write {flag} like https://table.example.org, with no path."
        raise invalid("BAD_SITE", message)
    scheme, host, port = found.groups()
    usual = (scheme, port) in (("http", "80"), ("https", "443"))
    return f"{scheme}://{host}:{port}" if port and not usual else f"{scheme}://{host}"


class Config(Struct, frozen=True, kw_only=True):
    data: Path
    # A PostgreSQL URL. Empty means SQLite in the data folder.
    database: str = ""
    # Empty means the one in the data folder.
    owner_token: str = ""
    # Reads the metrics and nothing else.
    metrics_token: str = ""
    host: str = "127.0.0.1"
    # 0 takes any free port.
    grpc_port: int = 0
    http_port: int = 0
    # Where browsers find the HTTP port, when that is not where it listens.
    public_url: str = ""
    # The sites whose pages may call the HTTP port.
    origins: tuple[str, ...] = ("*",)
    tls_cert: Path | None = None
    tls_key: Path | None = None
    heartbeat_seconds: float = HEARTBEAT_SECONDS
    idle_seconds: float = IDLE_SECONDS
    # For loaded fights and campaigns.
    memory_megabytes: int = MEMORY_MEGABYTES

    def __repr__(self) -> str:
        """Without the password and the tokens."""
        return f"Config(data={self.data!r})"

    def address(self, port: int) -> str:
        return _joined(self.host, port)

    def listen(self, port: int, flag: str) -> socket.socket:
        family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
        try:
            return socket.create_server((self.host, port), family=family, dualstack_ipv6=self.host == "::")
        except (OSError, TypeError):
            raise cannot_listen(self.address(port), flag) from None

    def check_free(self, port: int, flag: str) -> None:
        """gRPC listens on every address of a name, and is content if only one of them is free."""
        hosts = set(_GRPC_ALSO_LISTENS.get(self.host.lower(), ()))
        with suppress(OSError, UnicodeError):
            hosts.update(
                str(info[4][0]) for info in socket.getaddrinfo(self.host, None, type=socket.SOCK_STREAM)
            )
        for host in hosts if port else ():
            try:
                socket.create_server(
                    (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
                ).close()
            except OSError as error:
                # gRPC too passes over an address that this machine lacks.
                if error.errno == errno.EADDRINUSE:
                    raise cannot_listen(self.address(port), flag) from None

    def local_address(self, port: int) -> str:
        """What a client on this machine dials."""
        return _joined("127.0.0.1" if self.host in _EVERYWHERE else self.host, port)

    def url(self, address: str) -> str:
        return f"{'https' if self.tls_cert else 'http'}://{address}"

    def public_urls(self, port: int) -> list[str]:
        """Where other devices may find the HTTP port, the likeliest first."""
        if self.public_url:
            return [self.public_url]
        adapters = ifaddr.get_adapters() if self.host in _EVERYWHERE else []
        own = [
            ip_address(found.ip) for adapter in adapters for found in adapter.ips if isinstance(found.ip, str)
        ]
        hosts = [str(host) for host in own if not host.is_loopback and not host.is_link_local]
        # Home routers give out 192.168 addresses; containers and VPNs mostly take others.
        hosts.sort(key=lambda host: not host.startswith("192.168."))
        return [self.url(_joined(host, port)) for host in hosts] or [self.url(self.local_address(port))]

    def public_grpc_address(self, http_port: int, grpc_port: int) -> str:
        """Empty unless the public URL names the very port that this server opens to other machines."""
        site = urlsplit(self.public_url)
        secure = site.scheme == "https"
        direct = (site.port or (443 if secure else 80)) == http_port and secure == bool(self.tls_cert)
        if not site.hostname or not direct or is_loopback(self.address(grpc_port)):
            return ""
        return _joined(site.hostname, grpc_port)

    def key_and_certificate(self) -> tuple[bytes, bytes] | None:
        """Checked here, since gRPC would report a bad pair as a port that it cannot listen on."""
        if not self.tls_cert and not self.tls_key:
            return None
        if not self.tls_cert or not self.tls_key:
            raise invalid("BAD_TLS", "TLS needs both --tls-cert and --tls-key.", "Give the other too.")
        pair = self.tls_key.read_bytes(), self.tls_cert.read_bytes()
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(self.tls_cert, self.tls_key, password="")
        except ssl.SSLError:
            message = (
                f"{self.tls_cert} and {self.tls_key} are not a certificate and its key. "
                "Give both as PEM files, the key with no passphrase."
            )
            raise invalid("BAD_TLS", message) from None
        return pair


def cannot_listen(address: str, flag: str) -> Refusal:
    message = (
        f"Cannot listen on {address}: the port is taken or reserved, or the host is not this machine. "
        f"Stop what is using it, or choose another {flag} or --host."
    )
    return not_now("PORT_IN_USE", message)
