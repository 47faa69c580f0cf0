"""Labelled sentences from which the verifier learns what a checkable claim looks like."""

import random
import re
from dataclasses import dataclass
from importlib.resources import files

from copydesk.domain.guard.claims import JOINING_WORDS, Span, words

_JOINTS = (", ", " and ", ", and ", ": ", " - ")
_BRACKETED = re.compile(r"\[.*?\]")


@dataclass(frozen=True)
class Example:
    text: str
    clauses: tuple[tuple[tuple[Span, ...], bool], ...]
    """Each clause's new words, and whether they make a claim."""


def examples() -> list[Example]:
    """Every phrase alone, then again among others, since a claim often hides beside a quote or a slogan."""
    lines = files("copydesk.domain.guard").joinpath("claims_examples.txt").read_text("utf-8").splitlines()
    phrases = [(line[2:], line[0] == "+") for line in lines if not line.startswith("#")]
    quotes = [f"[{_lower_first(text)}]" for text, is_claim in phrases if is_claim and "[" not in text]
    chance = random.Random(0)
    made = [_join([phrase], chance) for phrase in phrases]
    shuffled = chance.sample(phrases, len(phrases))
    for first in range(0, len(shuffled), 2):
        group = shuffled[first : first + 2]
        group.insert(chance.randrange(2), (chance.choice(quotes), False))
        made.append(_join(group, chance))
    return made


def _join(phrases: list[tuple[str, bool]], chance: random.Random) -> Example:
    text, clauses = "", []
    for phrase, is_claim in phrases:
        if text:
            text, phrase = text + chance.choice(_JOINTS), _lower_first(phrase)
        bare = _BRACKETED.sub(lambda quote: " " * (len(quote[0]) - 2), phrase)
        new = [(start, end) for start, end in words(bare) if bare[start:end].lower() not in JOINING_WORDS]
        if new:
            clauses.append((tuple((len(text) + start, len(text) + end) for start, end in new), is_claim))
        text += phrase.replace("[", "").replace("]", "")
    return Example(text + chance.choice(("", ".")), tuple(clauses))


def _lower_first(text: str) -> str:
    return text[0].lower() + text[1:]
