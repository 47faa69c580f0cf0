"""The shape that every prompt has: rules, worked examples as earlier turns, then the case."""

import json
from collections.abc import Iterable

from copydesk.domain.calls import Message
from copydesk.domain.wire import Json


def conversation(rules: str, worked: Iterable[tuple[Json, Json]], case: Json) -> list[Message]:
    messages = [Message(role="system", content=rules)]
    for given, reply in worked:
        messages += [
            Message(role="user", content=_spell(given)),
            Message(role="assistant", content=_spell(reply)),
        ]
    return [*messages, Message(role="user", content=_spell(case))]


def _spell(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False)
