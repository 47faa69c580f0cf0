"""What every provider offers, and how an operator describes one."""

from typing import Literal, Protocol

from pydantic import BaseModel, ConfigDict

from copydesk.domain.calls import Completion, Prompt


class Model(Protocol):
    name: str
    """As the user wrote it: `provider:name`."""

    async def prepare(self) -> None:
        """Do the slow work, such as a download, that must not count against a task. Safe to repeat."""

    async def complete(self, prompt: Prompt) -> Completion:
        """Make exactly one request, with no retry. Cancelling aborts it.

        Raises `NotServed` when it certainly reached no model, and otherwise a `Fault` with the code
        `provider`.
        """

    async def probe(self) -> str:
        """Check that the model can be used, without paying for a call. Says what was found."""

    async def close(self) -> None: ...


class ProviderSettings(BaseModel):
    """A `[providers.NAME]` table in copydesk.toml."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    base_url: str | None = None
    api_key_env: str | None = None
    dialect: Literal["compatible", "llama.cpp", "vllm", "openrouter", "gemini"] = "compatible"
