"""Finds what each sentence says about payment, and whether it asserts, offers, supposes or denies it."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from decimal import Decimal
from itertools import accumulate

from extraction.payment.sentences import SentenceInContext
from extraction.payment.vocabulary import ANY_LANGUAGE, WORD, PhraseMatch, find_phrases
from extraction.reading import Field, Remark, Topic
from extraction.values.text import fold

SURE, UNSURE = 0.97, 0.6
MEANS = ("card", "direct_debit", "cash", "transfer")  # A card that is debited is a card, so it comes first.
_WITH_A_MEANS = frozenset({"collected", "was_collected", "paid_by", "received", "refunded"})
_PAST = frozenset({"paid", "paid_by", "paid_on", "received", "thanks", "was_collected", "refunded"})
_MEANINGLESS = frozenset({"common", "opener"})
_VERBS = frozenset({"assigned", "replaces", "collected", "paid"})  # No later "can" makes these an offer.
_INTRODUCE = frozenset({"method", "payment_by", "pays_by", "paid_by", "do_not_pay"})
# These only qualify what else a sentence says.
_QUALIFIERS = _MEANINGLESS.union(
    "if not offer and later part fee to not_a_bill future or yes elsewhere bank".split()
)
_CLAUSE_END = re.compile(r"[,;:()–—]|\s-\s")
_AMOUNT = re.compile(r"(?<![\d.,/])(\d{1,3}(?:[.,' ’]\d{3}){1,4}|\d{1,12})[.,](\d\d)(?![.,/]?\d| ?%)")
_QUOTED = 160  # Characters of a sentence that a reason quotes.


class PaymentStatement:
    """A sentence with its phrases, in the one language that explains most of it."""

    def __init__(self, sentence: SentenceInContext, mentions: Sequence[PhraseMatch], language: str) -> None:
        self.sentence, self.language = sentence, language
        self.words = list(WORD.finditer(fold(sentence.text)))
        self.mentions = _longest_phrases(mentions, language)
        self.concepts = frozenset(mention.concept for mention in self.mentions)
        joins = {mention.words[0] for mention in self.mentions if mention.concept == "and"}
        ends = [0, *(word.end() for word in self.words)]
        self._clauses = list(
            accumulate(
                index in joins or bool(_CLAUSE_END.search(sentence.text, ends[index], word.start()))
                for index, word in enumerate(self.words)
            )
        )

    def has(self, *concepts: str) -> bool:
        return not self.concepts.isdisjoint(concepts)

    def asserts(self, *concepts: str) -> PhraseMatch | None:
        """The first mention of one of these that is no offer, condition, question or denial."""
        if not self.has(*concepts) or self.sentence.text.endswith("?") or self._is_answered_no():
            return None
        return next((m for m in self.mentions if m.concept in concepts and not self._is_hedged(m)), None)

    def is_only(self, *concepts: str) -> bool:
        """Whether the sentence has no words but these, apart from numbers."""
        known = {word for m in self.mentions if m.concept in (*concepts, "ticked") for word in m.words}
        return bool(known) and all(i in known or not word[0].isalpha() for i, word in enumerate(self.words))

    def beside(self, text: str) -> "PaymentStatement":
        """A neighbouring text, read in the same language."""
        return PaymentStatement(
            SentenceInContext(text), find_phrases(WORD.findall(fold(text))), self.language
        )

    def text_after(self, mention: PhraseMatch) -> str:
        return self.sentence.text[self.words[mention.words[-1]].end() :]

    def to_field(self, value: str, confidence: float, reason: str = "") -> Field:
        sentence = self.sentence
        quoted = sentence.text if len(sentence.text) <= _QUOTED else f"{sentence.text[:_QUOTED]}…"
        reason = f"The document says “{quoted.rstrip('.')}”. {reason}".strip()
        return Field(
            value, confidence, sentence.page, sentence.box, reason, "derived" if sentence.spans else "xml"
        )

    def to_remark(self, topic: Topic, value: str = "") -> Remark:
        return Remark(topic, self.sentence.text, value, self.sentence.page, self.sentence.box)

    def _is_hedged(self, mention: PhraseMatch) -> bool:
        first, last = mention.words[0], mention.words[-1]
        hedges = {"not", "offer", "future"} if mention.concept in _PAST else {"not", "offer"}
        for other in self.mentions:
            if other.concept == "offer" and other.words[0] > last and mention.concept in _VERBS:
                continue
            in_clause = self._clauses[first] <= self._clauses[other.words[0]] <= self._clauses[last]
            if (other.concept == "if" and other.words[0] < last) or (other.concept in hedges and in_clause):
                return True
        boxes = [
            m.concept for m in self.mentions if m.concept in {"ticked", "unticked"} and m.words[0] < first
        ]
        if not boxes and 0 < len(self.sentence.before) < 4:
            return self.beside(self.sentence.before).has("unticked")
        return boxes[-1:] == ["unticked"]

    def _is_answered_no(self) -> bool:
        """True for a label with a negative answer, such as "Direct debit: no"."""
        answer = self.sentence.text.partition(":")[2].strip() or "".join(self.sentence.after[:1])
        return 0 < len(answer) < 6 and self.beside(answer).is_only("not")


def read_statements(sentences: Iterable[SentenceInContext]) -> list[PaymentStatement]:
    """The sentences about payment. A tie between languages goes to the one that the document uses most."""
    found = [(sentence, find_phrases(WORD.findall(fold(sentence.text)))) for sentence in sentences]
    usage = Counter(mention.language for _, mentions in found for mention in mentions)
    usage[ANY_LANGUAGE] = 0
    common = Counter(m.language for _, mentions in found for m in mentions if m.concept == "common")
    least = max(common.values(), default=0) / 4
    found = [(sentence, _without_false_friends(mentions, common, least)) for sentence, mentions in found]
    return [
        PaymentStatement(sentence, mentions, _choose_language(mentions, usage))
        for sentence, mentions in found
        if any(mention.concept not in _QUALIFIERS for mention in mentions)
    ]


def amounts_in(text: str) -> set[Decimal]:
    return {Decimal(f"{re.sub(r'[^0-9]', '', whole)}.{cents}") for whole, cents in _AMOUNT.findall(text)}


def _without_false_friends(
    mentions: list[PhraseMatch], common: Counter[str], least: float
) -> list[PhraseMatch]:
    """In an English bill, "rum" is no French mandate and "rid" no Italian debit."""
    return [
        m
        for m in mentions
        if m.concept not in {"direct_debit", "mandate"}
        or len(m.words) > 1
        or common[m.language] >= least
        or any(other.language == m.language and other.concept in _INTRODUCE for other in mentions)
    ]


def _choose_language(mentions: Sequence[PhraseMatch], usage: Counter[str]) -> str:
    spoken = {mention.language for mention in mentions if mention.concept not in _QUALIFIERS}
    if spoken == {ANY_LANGUAGE}:  # A brand, such as PayPal, among words of any language.
        spoken = {mention.language for mention in mentions} | {usage.most_common(1)[0][0]}
    words = {(m.language, word) for m in mentions if m.concept not in _MEANINGLESS for word in m.words}
    explained = Counter(language for language, word in words if (ANY_LANGUAGE, word) not in words)
    return max(
        sorted(spoken - {ANY_LANGUAGE}),
        key=lambda language: (explained[language], usage[language]),
        default=ANY_LANGUAGE,
    )


def _longest_phrases(mentions: Sequence[PhraseMatch], language: str) -> list[PhraseMatch]:
    own = [m for m in mentions if m.language in (language, ANY_LANGUAGE) and m.concept not in _MEANINGLESS]
    return [mention for mention in own if not any(_hides(other, mention) for other in own)]


def _hides(longer: PhraseMatch, shorter: PhraseMatch) -> bool:
    names_the_means = shorter.concept in MEANS and longer.concept in _WITH_A_MEANS
    is_inside = len(shorter.words) < len(longer.words) and set(shorter.words) < set(longer.words)
    return is_inside and not names_the_means
