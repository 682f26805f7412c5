"""The little English grammar that scoring needs."""

import re

PREPOSITIONS = frozenset(
    "in on at by of to for from with into after as within than near under over about through against upon".split()
)

_TENSE = re.compile(
    r"\b(?:(is|are|has|have|lies|remains|can be)|was|were|had|former(?:ly)?|once|became|served|used to)\b",
    re.IGNORECASE,
)
_PAST = re.compile(
    r"\b(?:\w{2,}ed|grew|went|came|took|made|left|met|spent|taught|wrote|fled|fought|fell|began|won|lost|lay|stood|led"
    r"|held|gave|got|saw|found|built|ran|did|flew|rose|sang|sold|bought|born)\b",
    re.IGNORECASE,
)


def tenses(text: str, start: int, stop: int) -> list[tuple[int, bool]]:
    """Where each word of a sentence that shows its tense ends, and whether it is past. At least one.

    Other verbs count only if there is no such word, since "located" and "made" are as often participles.
    """
    found = [(match.end(), not match[1]) for match in _TENSE.finditer(text, start, stop)]
    return found or [(start, bool(_PAST.search(text, start, stop)))]
