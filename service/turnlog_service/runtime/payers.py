"""Says whose share of the workers a call's job is counted to."""

from turnlog_service.log.streams import StreamRow
from turnlog_service.pool import Payer
from turnlog_service.runtime.access import Grant
from turnlog_service.runtime.node import Node


async def own_row(node: Node, grant: Grant) -> StreamRow | None:
    """The stream that a token is for. None for an account's."""
    return await node.row_of(grant, grant.stream_id) if grant.stream_id else None


def payer_for(grant: Grant, row: StreamRow | None = None, simulating: bool = False) -> Payer:
    """`row` is the stream that the job is about. A campaign is one table, however many fights it has.

    A table's guests, its game masters and its simulations count apart, so none of them holds up the others.
    """
    account_id, table = (row.account_id, row.campaign_id or row.id) if row else (grant.account_id, "")
    return Payer(account_id, (table, grant.caller.game_master, simulating))
