"""The writer's prompt. Users' and models' text enters it only as JSON values."""

from collections.abc import Sequence

from copydesk.domain.assessment import closed_object
from copydesk.domain.calls import Message
from copydesk.domain.product_copy.candidate import BODY_LIMIT, HEADLINE_LIMIT, Ad
from copydesk.domain.recipe import Earlier
from copydesk.domain.task import Catalog
from copydesk.domain.wire import Json, compact


def schema(catalog: Catalog) -> Json:
    return closed_object(
        {
            "headline": {"type": "string"},
            "body": {"type": "string"},
            "cta": {"type": "string"},
            "factIds": {"type": "array", "items": {"type": "string"}},
        }
    )


def prompt(goal: str, catalog: Catalog, angle: str, earlier: Sequence[Earlier[Ad]]) -> list[Message]:
    rules = (
        f"Write one ad as JSON: a headline of at most {HEADLINE_LIMIT} characters, a body of at most "
        f"{BODY_LIMIT} that quotes two facts word for word, the catalog's cta, and those facts' factIds."
    )
    brief = {
        "goal": goal,
        "catalog": catalog.to_json(),
        "angle": angle,
        "earlier": [each.candidate.to_json() | {"problems": each.issues} for each in earlier],
    }
    return [Message(role="system", content=rules), Message(role="user", content=compact(brief).decode())]
