"""An ad, and the hard checks that it must pass before a judge sees it."""

from pydantic import ConfigDict

from copydesk.domain.task import Catalog
from copydesk.domain.wire import Wire, clip

HEADLINE_LIMIT = 40
BODY_LIMIT = 160
FACTS_TO_QUOTE = 2


class Ad(Wire):
    model_config = ConfigDict(extra="ignore")

    headline: str
    body: str
    cta: str
    fact_ids: tuple[str, ...]


def hard_check(ad: Ad, catalog: Catalog) -> list[str]:
    issues = []
    for name, text, limit in (("headline", ad.headline, HEADLINE_LIMIT), ("body", ad.body, BODY_LIMIT)):
        if not text.strip():
            issues.append(f"The {name} is blank.")
        elif len(text) > limit:
            issues.append(f"The {name} has {len(text)} characters; the limit is {limit}.")
    if ad.cta != catalog.cta:
        issues.append(f"The call to action is not “{catalog.cta}”.")
    cited = dict.fromkeys(ad.fact_ids)
    if len(cited) < len(ad.fact_ids):
        issues.append("A fact id is repeated.")
    if len(cited) < FACTS_TO_QUOTE:
        issues.append(f"It cites fewer than {FACTS_TO_QUOTE} facts.")
    texts = {fact.id: fact.text for fact in catalog.facts}
    if unknown := [fact_id for fact_id in cited if fact_id not in texts]:
        issues.append(f"The catalog has no fact with the id {clip(', '.join(unknown), 120)}.")
    issues += [
        f"The body does not quote “{texts[fact_id]}” word for word."
        for fact_id in cited
        if fact_id in texts and texts[fact_id] not in ad.body
    ]
    return issues
