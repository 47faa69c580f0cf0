"""Designs a system from priced parts. Code, not the judge, checks its cost and capacity.

Each fact is a part, written `KIND, $PRICE a month, CAPACITY users`, or the requirement, whose kind is `need`.
"""

import re
from collections.abc import Sequence
from functools import cached_property
from types import MappingProxyType
from typing import NamedTuple

from pydantic import BaseModel

from copydesk import Earlier, Message, Recipe
from copydesk_examples import prompts

_FACT = re.compile(r"(\w+), \$(\d+) a month, (\d+) users")


class Design(BaseModel):
    compute: str
    storage: str


class Part(NamedTuple):
    kind: str
    price: int
    users: int


class SolutionDesign(Recipe[Design]):
    candidate_type = Design
    angles = ("cheapest", "most headroom", "simplest to run", "balanced")
    rubric = MappingProxyType({"simplicity": 1, "value": 2})
    fusable = MappingProxyType({"compute": (), "storage": ()})

    @cached_property
    def parts(self) -> dict[str, Part]:
        matches = {fact.id: _FACT.fullmatch(fact.text) for fact in self.catalog.facts}
        return {
            name: Part(match[1], int(match[2]), int(match[3])) for name, match in matches.items() if match
        }

    def obstacle(self) -> str | None:
        kinds = {part.kind for part in self.parts.values()}
        return None if kinds >= {"need", "compute", "storage"} else "missing-facts"

    def check(self, candidate: Design) -> list[str]:
        need = next(part for part in self.parts.values() if part.kind == "need")
        issues, cost = [], 0
        for kind, name in candidate:
            if (part := self.parts.get(name)) is None or part.kind != kind:
                issues.append(f"The catalog has no {kind} part called {name}.")
                continue
            cost += part.price
            if part.users < need.users:
                issues.append(f"{name} serves {part.users} users, and {need.users} are needed.")
        if cost > need.price:
            issues.append(f"It costs ${cost} a month, and the budget is ${need.price}.")
        return issues

    def generation_prompt(self, slot: int, earlier: Sequence[Earlier[Design]]) -> list[Message]:
        rules = (
            "Pick one compute part and one storage part from the catalog that meet the need, for the "
            'angle given and unlike any earlier design. Reply in JSON: {"compute": "ID", "storage": "ID"}.'
        )
        return prompts.proposing(rules, self, slot, earlier)

    def grading_prompt(self, candidate_id: str, candidate: Design) -> list[Message]:
        return prompts.grading("Judge how well this design serves the goal.", self, candidate_id, candidate)
