"""Turns what the verifier's model made of a sentence into findings."""

from collections.abc import Sequence
from dataclasses import dataclass

from copydesk.domain.guard.claims import Clause, Sentence
from copydesk.domain.guard.finding import Finding

_ENTAILED = 0.5
_CONTRADICTED = 0.9
_CLAIM = 0.0
_MAYBE_CLAIM = -1.5


@dataclass(frozen=True)
class Inference:
    """The chances that the facts entail a text, and that they contradict it."""

    entailed: float
    contradicted: float


@dataclass(frozen=True)
class Reading:
    clause: Clause
    claim_odds: float
    """The log-odds that the clause makes a checkable claim."""
    inference: Inference


def may_claim(claim_odds: float) -> bool:
    return claim_odds > _MAYBE_CLAIM


def is_entailed(inference: Inference) -> bool:
    return inference.entailed >= _ENTAILED


def findings(sentence: Sentence, readings: Sequence[Reading]) -> list[Finding]:
    found = []
    for reading in readings:
        span = sentence.text[slice(*reading.clause.span)]
        if reading.inference.contradicted > _CONTRADICTED:
            found.append(Finding(span=span, reason="This seems to go against the facts."))
        elif reading.claim_odds > _CLAIM and not is_entailed(reading.inference):
            found.append(
                Finding(span=span, reason="The facts do not say this. Remove it, or add it as a fact.")
            )
    return found
