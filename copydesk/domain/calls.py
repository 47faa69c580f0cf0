"""One model call: what goes in and what comes back."""

from typing import Literal

from copydesk.domain.wire import Json, Wire

MAX_REPLY_LENGTH = 100_000
"""Characters. A longer reply is unusable, which keeps every message well inside NATS's 1 MiB."""

Purpose = Literal["candidate", "assessment", "fusion"]


class Message(Wire):
    role: Literal["system", "user", "assistant"]
    content: str


class Prompt(Wire):
    """All that a model sees. `purpose` is also the name of its JSON schema."""

    purpose: Purpose
    messages: tuple[Message, ...]
    reply_schema: Json


class Completion(Wire):
    """A served call. `unusable` says in words why the text must not be read, such as a refusal."""

    model: str
    text: str
    unusable: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
