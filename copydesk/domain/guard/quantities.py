"""Numbers with their units, however they are written, and whether the facts state them."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise

from copydesk.domain.guard.lexicon import Lexicon, Unit
from copydesk.domain.guard.tokens import FRACTIONS, Tokens

Value = Decimal | str
"""Text where there is no arithmetic to do: 4.4.2, 10²."""

_MAX_DIGITS = 24
_MAX_NUMBER_WORDS = 16
_PLAIN = re.compile(r"[0-9]+(?:\.[0-9]+)?")
_GROUPED = re.compile(r"[1-9][0-9]{0,2}(?:,[0-9]{2,3})*,[0-9]{3}(?:\.[0-9]+)?")
_DECIMAL_COMMA = re.compile(r"[0-9]+(?:\.[0-9]{3})*,[0-9]+|[0-9]{1,3}(?:\.[0-9]{3}){2,}")
_THOUSANDS = re.compile(r"[0-9]{3}(?:[.,][0-9]{1,2})?")


@dataclass(slots=True)
class Quantity:
    start: int
    end: int
    value: Value
    unit: Unit | None
    is_figurative: bool = False
    """Words that usually count nothing: "one place", 十分. They support a number, and need no support."""
    parts: tuple[Value, ...] = ()
    """The other reading of "1 000" or "900,1800": a list."""

    @property
    def amount(self) -> tuple[Value, str]:
        if self.unit is None:
            return self.value, ""
        if isinstance(self.value, str):
            return self.value, f"{self.unit.size} {self.unit.measure}"
        return self.value * self.unit.size, self.unit.measure


def quantities(tokens: Tokens, lexicon: Lexicon) -> list[Quantity]:
    found: list[Quantity] = []
    leading = {end: start for start, end, _ in lexicon.leading_units.scan(tokens.words)}
    closing = _closing_quotation_marks(tokens) if '"' in tokens.folded else set()
    end = 0
    for start, word in enumerate(tokens.words):
        if start < end or not (quantity := _number(tokens, start, word, lexicon)):
            continue
        lead = leading.get(start, -1)
        if lead >= end and (unit := lexicon.units.at(tokens.words, lead)):
            quantity.start, quantity.unit = lead, unit[1]
        elif quantity.end not in closing and (unit := lexicon.units.at(tokens.words, quantity.end)):
            quantity.end, quantity.unit = unit
        if quantity.unit and not (quantity.unit.is_count and quantity.value == 1):
            quantity.is_figurative = False
        if _has_minus(tokens, start) and isinstance(quantity.value, Decimal) and _is_signed(quantity):
            quantity.start, quantity.value = start - 1, -quantity.value
        found.append(quantity)
        end = quantity.end
    return found


def _closing_quotation_marks(tokens: Tokens) -> set[int]:
    """The mark in `a 13" screen` is a unit; the last one in `"Studio 13"` is not."""
    marks = [index for index, word in enumerate(tokens.words) if word == '"']
    return {
        mark
        for before, mark in pairwise(marks)
        if not tokens.gap_before(before + 1) and not tokens.word(before - 1)[-1:].isdecimal()
    }


def _has_minus(tokens: Tokens, start: int) -> bool:
    return tokens.word(start - 1) == "-" and not tokens.gap_before(start)


def _is_signed(quantity: Quantity) -> bool:
    """Elsewhere a hyphen before a number is a bullet or a dash."""
    return quantity.unit is not None and quantity.unit.measure in ("celsius", "fahrenheit")


def _number(tokens: Tokens, start: int, word: str, lexicon: Lexicon) -> Quantity | None:
    if "0" <= word[0] <= "9" or word in FRACTIONS:
        return _in_digits(tokens, start, lexicon)
    return _in_words(tokens, start, lexicon) if lexicon.numerals.at(tokens.words, start) else None


def _in_digits(tokens: Tokens, start: int, lexicon: Lexicon) -> Quantity:
    digits, end = tokens.words[start], start + 1
    pieces = digits.split(",") if not _GROUPED.fullmatch(digits) and len(digits) > 6 else []
    if len(digits) <= 3 and digits.isdecimal():
        while end - start < 4 and _THOUSANDS.fullmatch(tokens.word(end)) and tokens.gap_before(end) == " ":
            end += 1
        if end > start + 1:
            pieces = tokens.words[start:end]
            digits = "".join(pieces)
    value = _value(digits)
    scale = lexicon.numerals.at(tokens.words, end)
    if scale and scale[1].value >= 100 and isinstance(value, Decimal):
        unit = lexicon.units.at(tokens.words, end)  # the 千 of 千克 belongs to the unit
        if not unit:
            end, value = scale[0], value * scale[1].value
    return Quantity(start, end, value, None, parts=tuple(map(_value, pieces)))


def _value(digits: str) -> Value:
    if len(digits) > _MAX_DIGITS:
        return digits
    if _PLAIN.fullmatch(digits) or _GROUPED.fullmatch(digits):
        return Decimal(digits.replace(",", ""))
    if _DECIMAL_COMMA.fullmatch(digits):
        return Decimal(digits.replace(".", "").replace(",", "."))
    whole = digits[:-1] or "0"
    if digits[-1] in FRACTIONS and whole.isdecimal():
        return Decimal(whole) + Decimal(unicodedata.numeric(digits[-1]))
    return digits


def _in_words(tokens: Tokens, start: int, lexicon: Lexicon) -> Quantity:
    """In "two hundred and five" and 二百零五 alike, a round number multiplies a smaller one before it."""
    terms: list[Decimal] = []
    end, figurative = start, True
    while end - start < _MAX_NUMBER_WORDS:
        joiner = lexicon.joiners.at(tokens.words, end) if terms and terms[-1] >= 100 else None
        match = lexicon.numerals.at(tokens.words, joiner[0] if joiner else end)
        if not match:
            break
        value = match[1].value
        if value in (10, 12) or value >= 100:
            smaller = []
            while terms and terms[-1] < value:
                smaller.append(terms.pop())
            value *= sum(smaller) or 1
        elif terms and 0 < terms[-1] <= max(value, Decimal(9)):
            break  # "two three-packs" is two numbers
        terms.append(value)
        end, figurative = match[0], figurative and match[1].needs_unit
    return Quantity(start, end, sum(terms, Decimal(0)), None, is_figurative=figurative)


class StatedNumbers:
    """Every number that some facts state, under each unit that it can fairly be read with."""

    def __init__(self, facts: Iterable[Tokens], lexicon: Lexicon) -> None:
        self._values: set[Value] = set()
        self._amounts: set[tuple[Value, str]] = set()
        self._any_unit: set[Value] = set()
        for fact in facts:
            self._add(fact, lexicon)

    def _add(self, fact: Tokens, lexicon: Lexicon) -> None:
        stated = quantities(fact, lexicon)
        stated += [Quantity(each.start, each.end, part, each.unit) for each in stated for part in each.parts]
        stated += [Quantity(*implied, None) for implied in lexicon.implied_numbers.scan(fact.words)]
        # A bare number may take any unit that its own fact names: "10 x 20 cm", "Weight (g): 890".
        units = {unit for _, _, unit in lexicon.units.scan(fact.words)}
        for quantity in stated:
            self._values.add(quantity.value)
            self._amounts.add(quantity.amount)
            if quantity.unit is None or quantity.unit.is_count:
                self._amounts.update(Quantity(0, 0, quantity.value, unit).amount for unit in units)
            if not units and fact.word(quantity.start - 1) == ":" and quantity.end == len(fact.words):
                self._any_unit.add(quantity.value)

    def has_value(self, quantity: Quantity) -> bool:
        return quantity.value in self._values

    def support(self, quantity: Quantity) -> bool:
        if quantity.parts and self._values.issuperset(quantity.parts):
            return True
        if quantity.unit is None:
            return self.has_value(quantity)
        return quantity.amount in self._amounts or quantity.value in self._any_unit
