"""The calls that read and write other programs' files."""

from turnlog_service.runtime.node import Node


class RosterCalls:
    def __init__(self, node: Node) -> None:
        self._node = node
