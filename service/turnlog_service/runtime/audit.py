"""The calls that fork, export, import, delete and back up."""

from turnlog_service.runtime.node import Node


class AuditCalls:
    def __init__(self, node: Node) -> None:
        self._node = node
