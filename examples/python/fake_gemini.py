"""A fake Gemini endpoint on loopback. It is a script, not a model, and its token counts are made up.

It handles order 123 well, looks order 456 up four times, and tries to refund order 789 unseen.
"""

import json
import re
import threading
from typing import Any

from json_server import json_server

SCRIPTS = {
    "123": ["lookup_order", "issue_refund"],
    "456": ["lookup_order"] * 4 + ["issue_refund"],
    "789": ["issue_refund"],
}


def next_part(request: dict[str, Any]) -> dict[str, object]:
    parts = [part for content in request["contents"] for part in content["parts"]]
    results = [json.dumps(part["functionResponse"]) for part in parts if "functionResponse" in part]
    order = re.search("|".join(SCRIPTS), parts[0]["text"])
    if not order:
        return {"text": "Which order is this about?"}
    script = SCRIPTS[order[0]]
    # Only the guard's reason changes its mind.
    if any("Rule lookup-first" in result for result in results):
        script = [*script, *SCRIPTS["123"]]
    if len(results) == len(script):
        return {"text": f"Sorry about that. Order {order[0]} is refunded."}
    tool = script[len(results)]
    # Like a model, it knows a parameter's name only from the declaration that it was sent.
    declared = next(d for t in request["tools"] for d in t["functionDeclarations"] if d["name"] == tool)
    schema = next(value for key, value in declared.items() if key.startswith("parameters"))
    return {"functionCall": {"name": tool, "args": dict.fromkeys(schema["properties"], order[0])}}


def generate(request: dict[str, Any], _headers: object) -> object:
    content = {"role": "model", "parts": [next_part(request)]}
    usage = {"promptTokenCount": 100, "candidatesTokenCount": 15, "thoughtsTokenCount": 5}
    return {
        "candidates": [{"content": content, "finishReason": "STOP"}],
        "usageMetadata": {**usage, "totalTokenCount": sum(usage.values())},
        "modelVersion": "fake-gemini",
    }


def start() -> str:
    server = json_server(generate, port=0)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"
