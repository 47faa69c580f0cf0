"""Turns what the verifier's model made of a sentence into findings.

A clause's risk is the chance that it makes a checkable claim, times the doubt that the facts entail it. A
sentence is refused when its risks add up to half a claim, or when a clause misuses the facts' own words.
The constants come from the `tune` split of benchmarks/guard.py.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from copydesk.domain.guard.claims import Clause, Sentence
from copydesk.domain.guard.finding import Finding

_MAX_RISK = 0.5
_NEGLIGIBLE_CLAIM = 0.03
_SENTENCE_CREDIT = 0.3
"""The share of the risk that goes when the facts entail the sentence as a whole."""
_LIKELY = 0.5
_UNLIKELY = 0.05
_CONTRADICTED = 0.9

UNSTATED = "The facts do not say this. Remove it, or add it as a fact if it is true."
CONTRADICTED = "This seems to go against the facts."
UNREADABLE = "This has too many unusual characters to be checked. Write it in plain words."


@dataclass(frozen=True)
class Inference:
    """The chances that the facts entail a text, and that they contradict it."""

    entailed: float
    contradicted: float


@dataclass(frozen=True)
class Reading:
    clause: Clause
    claim: float
    """The chance that the clause's new words make a checkable claim; 0 if it has none."""
    inference: Inference


def is_harmless(sentence: Sentence, claims: Sequence[float]) -> bool:
    """Whether the sentence passes whatever the facts entail."""
    return sum(claims) <= _MAX_RISK and not any(clause.borrowed_words for clause in sentence.clauses)


def needs_inference(clause: Clause, claim: float, whole: Inference) -> bool:
    return claim > _NEGLIGIBLE_CLAIM or (clause.borrowed_words > 0 and whole.entailed < _LIKELY)


def findings(sentence: Sentence, whole: Inference, readings: Sequence[Reading]) -> list[Finding]:
    credit = 1 - _SENTENCE_CREDIT * whole.entailed
    risks = [credit * reading.claim * math.sqrt(1 - reading.inference.entailed) for reading in readings]
    # The worst clause takes the blame, with any that is nearly as bad.
    blamed_from = min(0.7 * max(risks), _MAX_RISK) if sum(risks) > _MAX_RISK else math.inf
    return [
        Finding(
            span=sentence.text[slice(*reading.clause.span)],
            reason=CONTRADICTED if _is_contradicted(reading) else UNSTATED,
        )
        for reading, risk in zip(readings, risks, strict=True)
        if risk >= blamed_from or _misuses_facts(reading, whole)
    ]


def _is_contradicted(reading: Reading) -> bool:
    # The model also calls unrelated text a contradiction, so the clause must touch the facts.
    return reading.clause.borrowed_words > 0 and reading.inference.contradicted > _CONTRADICTED


def _misuses_facts(reading: Reading, whole: Inference) -> bool:
    """Such as "oak legs", where the facts are "oak top" and "steel legs"."""
    recombined = reading.clause.borrowed_words > 1 and not reading.clause.new_words
    return whole.entailed < _LIKELY and (
        _is_contradicted(reading) or (recombined and reading.inference.entailed < _UNLIKELY)
    )
