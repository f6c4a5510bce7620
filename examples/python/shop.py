"""A made-up shop: the agent's instructions and its two tools. No money moves."""

import sys
from collections.abc import Callable

INSTRUCTIONS = "You are a shop's support agent. Look an order up before you refund it. Be brief."
TOTALS = {"123": 49.9, "456": 79.5, "789": 12.5}


def lookup_order(order_id: str) -> dict[str, object]:
    """Get an order's total and status."""
    return {"order_id": order_id, "total": TOTALS[order_id], "status": "delivered"}


def issue_refund(order_id: str) -> dict[str, object]:
    """Refund an order in full."""
    print(f"Refunding order {order_id}", file=sys.stderr)
    return {"order_id": order_id, "refunded": TOTALS[order_id]}


Tools = list[Callable[..., object]]
TOOLS: Tools = [lookup_order, issue_refund]
