"""The judge's and the fuser's prompts. Users' and models' text enters them only as JSON values."""

from collections.abc import Mapping

from copydesk.domain.calls import Message
from copydesk.domain.product_copy.candidate import Ad
from copydesk.domain.task import Catalog
from copydesk.domain.wire import compact


def grading_prompt(goal: str, catalog: Catalog, candidate_id: str, ad: Ad) -> list[Message]:
    rules = "Grade the ad. Reply as JSON with rationale, verdict, issues, scores and candidateId."
    case = {"goal": goal, "catalog": catalog.to_json(), "candidateId": candidate_id, "ad": ad.to_json()}
    return [Message(role="system", content=rules), Message(role="user", content=compact(case).decode())]


def fusion_prompt(goal: str, catalog: Catalog, parents: Mapping[str, Ad]) -> list[Message]:
    rules = "Take the headline of one ad and the body of the other. Reply as JSON."
    case = {"goal": goal, "ads": {ad_id: ad.to_json() for ad_id, ad in parents.items()}}
    return [Message(role="system", content=rules), Message(role="user", content=compact(case).decode())]
