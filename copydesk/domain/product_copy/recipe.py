"""Product copy as a recipe."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType

from copydesk.domain.assessment import closed_object
from copydesk.domain.calls import Message
from copydesk.domain.product_copy import judging, writing
from copydesk.domain.product_copy.candidate import BODY_LIMIT, FACTS_TO_QUOTE, Ad, hard_check
from copydesk.domain.recipe import Earlier, Recipe
from copydesk.domain.wire import Json


class ProductCopy(Recipe[Ad]):
    candidate_type = Ad
    angles = ("benefit", "workflow", "reassurance", "concise")
    rubric = MappingProxyType({"clarity": 2, "fit": 2, "credibility": 1})
    fusable = MappingProxyType({"headline": (), "body": ("factIds",), "cta": ()})

    def obstacle(self) -> str | None:
        lengths = sorted(len(fact.text) for fact in self.catalog.facts)
        if len(lengths) < FACTS_TO_QUOTE:
            return "missing-facts"
        return "facts-too-long" if sum(lengths[:FACTS_TO_QUOTE]) > BODY_LIMIT else None

    def check(self, candidate: Ad) -> list[str]:
        return hard_check(candidate, self.catalog)

    def candidate_schema(self, slot: int, earlier: Sequence[Earlier[Ad]]) -> Json:
        return writing.schema(self.catalog, slot, writing.Limits())

    def generation_prompt(self, slot: int, earlier: Sequence[Earlier[Ad]]) -> list[Message]:
        return writing.prompt(self.goal, self.catalog, slot, self.angles[slot], earlier, writing.Limits())

    def grading_prompt(self, candidate_id: str, candidate: Ad) -> list[Message]:
        return judging.grading_prompt(self.goal, self.catalog, candidate_id, candidate)

    def assessment_schema(self, candidate_id: str, candidate: Ad) -> Json:
        usual = super().assessment_schema(candidate_id, candidate)
        return closed_object(judging.grading_notes(candidate) | usual["properties"])

    def fusion_prompt(self, parents: Mapping[str, Ad]) -> list[Message]:
        return judging.fusion_prompt(self.goal, self.catalog, parents)
