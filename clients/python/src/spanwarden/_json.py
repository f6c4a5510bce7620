"""The guard sees JSON. Bytes are a snapshot: a later change to the value does not reach them."""

import dataclasses
import json
from collections.abc import Mapping
from datetime import date, time
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from typing import Any
from uuid import UUID

from ._errors import GuardError

MAX_REQUEST_BYTES = 16 * 1024 * 1024


def _plain(value: Any) -> object:
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", by_alias=True)
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, set | frozenset):
        return sorted(value, key=repr)
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, Decimal):
        return float(value)
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, UUID | PurePath):
        return str(value)
    raise TypeError(f"a value of type {type(value).__name__} has no JSON form")


def encode(request: Mapping[str, object]) -> bytes:
    try:
        text = json.dumps(request, default=_plain, allow_nan=False, ensure_ascii=False, separators=(",", ":"))
    except Exception as error:
        raise GuardError("bad_request", f"The request is not JSON: {error}.") from error
    # A lone surrogate becomes its JSON escape.
    body = text.encode(errors="backslashreplace")
    if len(body) > MAX_REQUEST_BYTES:
        raise GuardError("too_large", "The request is larger than the limit of 16 MiB.")
    return body


def encode_given(**fields: object) -> bytes:
    return encode({name: value for name, value in fields.items() if value is not None})
