"""A real `turnlog serve` process on loopback."""

import os
import subprocess
import sys
from pathlib import Path

TURNLOG = str(Path(sys.executable).with_name("turnlog"))


class Server:
    """A restart keeps the folder and the ports."""

    def __init__(self, data, *flags, env=None, disk=None, enter=()):
        """`disk` is a `SmallDisk` that holds the folder. `enter` goes before the command, as `nsenter`
        does."""
        self.data = data
        self.flags = flags
        self.env = env or {}
        self.announced = {}
        self._enter = disk.enter if disk else enter
        self._readable = disk.outside(data) if disk else data

    def _port(self, name):
        return self.announced.get(name, ":0").rpartition(":")[2]

    def start(self):
        ports = {"TURNLOG_GRPC_PORT": self._port("gRPC"), "TURNLOG_HTTP_PORT": self._port("HTTP")}
        self.process = subprocess.Popen(
            [*self._enter, TURNLOG, "serve", "--data", self.data, *self.flags],
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | ports | self.env,
        )
        # Each line is "Name: value", and "Data" is the last.
        self.printed = ""
        for line in self.process.stdout:
            self.printed += line
            name, _, value = line.strip().partition(": ")
            self.announced[name] = value
            if name == "Data":
                return self
        raise RuntimeError(f"The server exited with {self.process.wait()}")

    @property
    def address(self):
        return self.announced["gRPC"]

    @property
    def url(self):
        return self.announced["HTTP"]

    @property
    def token(self):
        return self.env.get("TURNLOG_OWNER_TOKEN") or (self._readable / "owner-token").read_text().strip()

    def _end(self, send):
        send()
        self.process.stdout.close()
        return self.process.wait(30)

    def stop(self):
        return self._end(self.process.terminate)

    def kill(self):
        return self._end(self.process.kill)

    def __enter__(self):
        return self.start()

    def __exit__(self, *error):
        self.stop()
