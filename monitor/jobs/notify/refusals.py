"""The addresses to which the mail server will not deliver."""

import re
from collections.abc import Collection, Sequence

from monitor.store.outbox import Mail

_PERMANENT = re.compile(r"5\d\d\b")  # also those that are retried, as our settings may be at fault


def of(
    mail: Sequence[Mail], addresses: Collection[str]
) -> tuple[list[tuple[Mail, dict[str, str]]], set[str]]:
    """Each email at which refusals began, with the replies by address; and who is refused still."""
    begun = []
    refusing: set[str] = set()
    for each in mail:
        replies = {}
        for address, last in {tried.recipient: tried for tried in each.deliveries}.items():
            if last.outcome == "sent":
                refusing.discard(address)
            elif _PERMANENT.match(reply := last.detail or "") and address not in refusing:
                refusing.add(address)
                if address in addresses:
                    replies[address] = reply
        if replies:
            begun.append((each, replies))
    return begun, refusing
