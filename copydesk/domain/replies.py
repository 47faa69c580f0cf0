"""Finds the one JSON object in a model's reply. Nothing is ever repaired."""

import json
import re

from copydesk.domain.calls import Completion
from copydesk.domain.wire import Json, compact

MAX_OBJECT_BYTES = 32_000
_THINK, _END_THINK = "<think>", "</think>"
_LANDMARK = re.compile(r'</?think>|\{\s*["}]|\[\s*\{')


class BadReply(Exception):
    """The reply costs its slot. The text is the cause in words."""


def _without_repeats(pairs: list[tuple[str, object]]) -> Json:
    if len(fields := dict(pairs)) < len(pairs):
        raise ValueError("a key is repeated")
    return fields


_decoder = json.JSONDecoder(object_pairs_hook=_without_repeats)


def _values_outside_reasoning(text: str) -> list[object]:
    found: list[object] = []
    position = 0
    while landmark := _LANDMARK.search(text, position):
        if landmark[0] == _THINK:
            end = text.find(_END_THINK, landmark.end())
            if end < 0:
                raise BadReply("The reply's <think> block never closes, so it holds only a draft.")
            position = end + len(_END_THINK)
        elif landmark[0] == _END_THINK:
            # Some chat templates open the block themselves: all so far was reasoning.
            found.clear()
            position = landmark.end()
        else:
            try:
                value, position = _decoder.raw_decode(text, landmark.start())
                found.append(value)
            except (ValueError, RecursionError):
                position = text.find(_END_THINK, landmark.end())
                if position < 0:
                    raise BadReply("The reply's JSON is cut off or malformed.") from None
    return found


def read_object(completion: Completion) -> Json:
    if completion.unusable:
        raise BadReply(completion.unusable)
    if not completion.text.strip():
        raise BadReply("The reply is empty.")
    values = _values_outside_reasoning(completion.text)
    if not values or not isinstance(values[0], dict):
        raise BadReply("The reply holds no JSON object.")
    try:
        size = len(compact(values[0]))
        differing = any(value != values[0] for value in values[1:])
    except (ValueError, RecursionError):
        raise BadReply("The reply holds a number or a character that JSON does not allow.") from None
    if differing:
        raise BadReply("The reply holds several different JSON objects.")
    if size > MAX_OBJECT_BYTES:
        raise BadReply(f"The reply's JSON is over {MAX_OBJECT_BYTES:,} bytes.")
    return values[0]
