import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kgtoolkit import Mention
from kgtoolkit.lm.grounded.pairs import pairs_of
from kgtoolkit.lm.grounded.sections import cut, sentence_starts
from kgtoolkit.lm.swaps import apply_swaps

NAMES = ["Ada Lovelace", "St. Ives", "Åbo"]
texts = st.lists(
    st.sampled_from([*NAMES, " ", " ", ". ", "\n\n", "word", "😀", "é", " 24 May 1941 ", "She"]), max_size=90
)
quick = settings(max_examples=150, derandomize=True, deadline=None)


def mentions_in(text):
    found = re.finditer("|".join(map(re.escape, NAMES)), text)
    return [Mention(match.start(), match.end(), match[0], match[0], NAMES.index(match[0]), 1.0) for match in found]


@quick
@given(texts.map("".join), st.integers(20, 200))
def test_sections_drop_no_text_and_keep_every_mention_in_place(text, limit):
    linked, rebuilt, found = mentions_in(text), "", []
    for section in cut(text, linked, None, limit):
        rebuilt += section.text[len(rebuilt) - section.shift :]
        for mention in section.mentions[section.carried :]:
            assert text[mention.start + section.shift : mention.end + section.shift] == mention.text
            found += [mention.start + section.shift] * (mention.key >= 0)
        assert pairs_of(section)[:, :2].max(initial=-1) < len(section.mentions)
    assert rebuilt == text
    assert found == [mention.start for mention in linked]


@quick
@given(texts.map("".join), st.randoms(use_true_random=False))
def test_swapped_mentions_index_the_new_text(text, rng):
    linked = mentions_in(text)
    new = {position: rng.choice(linked) for position in range(len(linked)) if rng.random() < 0.5}
    swapped = apply_swaps(text, linked, new)
    assert [swapped.text[m.start : m.end] for m in swapped.mentions] == [
        new.get(i, m).text for i, m in enumerate(linked)
    ]


def test_a_later_section_opens_with_the_names_that_pronouns_may_mean():
    text = (
        "Ada Lovelace wrote notes. "
        + "Much else happened then. " * 3
        + "Åbo is a town. "
        + "It grew. " * 9
        + "She saw St. Ives."
    )
    last = cut(text, mentions_in(text), None, 60)[-1]
    assert [mention.text for mention in last.mentions] == ["Ada Lovelace", "Åbo", "St. Ives"]
    assert {(0, 2), (1, 2)} <= set(map(tuple, pairs_of(last)[:, :2].tolist()))


def test_abbreviations_and_initials_end_no_sentence():
    text = "Dr. J. Smith (c. 1900) saw St. Ives. He left! Why?"
    assert [text[start:].split()[0] for start in sentence_starts(text, mentions_in(text))] == ["Dr.", "He", "Why?"]


@pytest.mark.parametrize(
    ("text", "past"),
    [
        ("He grew up in 2 towns.", [True]),
        ("IT WAS 2.", [True]),
        ("They arrived, all 2.", [True]),
        ("It is located in 2 states.", [False]),
        ("It had 2 ports and has 3.", [True, False]),
        ("In 1900 it was small. It sells 3.", [True, False]),
    ],
)
def test_each_mention_has_the_tense_of_its_clause(text, past):
    assert cut(text, [])[0].past == past
