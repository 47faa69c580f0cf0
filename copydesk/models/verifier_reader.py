"""Asks the model about one sentence: which clauses claim something, and whether the facts entail them."""

import math

from copydesk.domain.guard import support
from copydesk.domain.guard.claims import Sentence, premise
from copydesk.domain.guard.finding import Finding, Passage
from copydesk.models.verifier_claims import ClaimFinder
from copydesk.models.verifier_encoder import Encoder

_SENTENCE_PREMISE_TOKENS = 160
_CLAUSE_PREMISE_TOKENS = 48


class Reader:
    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self._claims = ClaimFinder(encoder)

    def findings(self, passage: Passage, sentence: Sentence) -> list[Finding]:
        odds = self._claims.log_odds(sentence.text, [clause.new_words for clause in sentence.clauses])
        suspects = [
            (clause, each if clause.new_words else math.inf)
            for clause, each in zip(sentence.clauses, odds, strict=True)
            if not clause.new_words or support.may_claim(each)
        ]
        if not suspects:
            return []
        [whole] = self._infer(passage, [sentence.text], _SENTENCE_PREMISE_TOKENS)
        if support.is_entailed(whole):
            return []
        inferences = self._infer(passage, [clause.text for clause, _ in suspects], _CLAUSE_PREMISE_TOKENS)
        readings = [
            support.Reading(*suspect, each) for suspect, each in zip(suspects, inferences, strict=True)
        ]
        return support.findings(sentence, readings)

    def _infer(self, passage: Passage, claims: list[str], tokens: int) -> list[support.Inference]:
        pairs = [(premise(passage, claim, tokens, self._encoder.count_tokens), claim) for claim in claims]
        return [support.Inference(float(yes), float(no)) for yes, _, no in self._encoder.infer(pairs)]
