"""What the loop needs to know about one kind of candidate."""

import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import BaseModel

from copydesk.domain.assessment import assessment_schema
from copydesk.domain.calls import Message
from copydesk.domain.task import Catalog
from copydesk.domain.wire import Json

CandidateT = TypeVar("CandidateT", bound=BaseModel)


@dataclass(frozen=True)
class Earlier(Generic[CandidateT]):
    """A candidate that a later generation may see: its text and why it failed, never a score."""

    candidate: CandidateT
    issues: tuple[str, ...]


class Recipe(ABC, Generic[CandidateT]):
    """One kind of candidate, bound to one task's goal and catalog."""

    candidate_type: type[CandidateT]
    """Its fields are stored, and so hashed, in the order in which they are declared."""
    angles: Sequence[str]
    """One per slot, in order."""
    rubric: Mapping[str, int]
    """Each criterion that the judge scores from 0 to 5, and its weight."""
    fusable: Mapping[str, Sequence[str]]
    """Each field that fusion picks a parent for, and the fields that travel with it.

    The first two must come from different parents.
    """

    def __init__(self, goal: str, catalog: Catalog) -> None:
        self.goal = goal
        self.catalog = catalog

    def obstacle(self) -> str | None:
        """The stop reason, if no candidate could pass and so no model should be called."""
        return None

    @abstractmethod
    def check(self, candidate: CandidateT) -> list[str]:
        """The hard checks: a sentence for each one that fails."""

    @abstractmethod
    def candidate_schema(self, slot: int, earlier: Sequence[Earlier[CandidateT]]) -> Json:
        """The JSON schema for decoding. Keep length limits out: a decoder meets them by cutting words."""

    @abstractmethod
    def generation_prompt(self, slot: int, earlier: Sequence[Earlier[CandidateT]]) -> list[Message]:
        """Asks for the candidate of `angles[slot]`."""

    @abstractmethod
    def grading_prompt(self, candidate_id: str, candidate: CandidateT) -> list[Message]:
        """Asks for the assessment of one candidate."""

    @abstractmethod
    def fusion_prompt(self, parents: Mapping[str, CandidateT]) -> list[Message]:
        """Asks which of two parents, keyed by hash, gives each fusable field."""

    def assessment_schema(self, candidate_id: str, candidate: CandidateT) -> Json:
        """The JSON schema for the judge. Keys that a recipe adds are working notes, and are not kept."""
        return assessment_schema(candidate_id, self.rubric)

    def identity(self, candidate: Json) -> tuple[str, ...]:
        """Equal for duplicates: the fusable fields, whatever their case, spacing and punctuation."""
        return tuple(_bare(str(candidate[field])) for field in self.fusable)


AnyRecipe = Recipe[Any]


def _bare(text: str) -> str:
    folded = unicodedata.normalize("NFKC", text).lower()
    return "".join(c for c in folded if not (c.isspace() or unicodedata.category(c).startswith("P")))
