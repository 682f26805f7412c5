import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors, trainers

from kgtoolkit.linking.alignment import Aligner, locate

SPECIAL = ["[UNK]", "[CLS]", "[SEP]"]
PIECES = [
    "Bob",
    " Dylan",
    " ",
    "\n",
    "é",
    "e\u0301",
    "👩‍👩‍👧",
    "🇫🇷",
    "東京",
    "ß",
    "ﬁ",
    "İ",
    "’s",
    ".",
    "[SEP]",
    "\0",
    "\ud800",
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=40).map("".join)


def trained(model, trainer, normalizer, splitter, template):
    tokenizer = Tokenizer(model)
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizer, splitter
    tokenizer.train_from_iterator(["Bob Dylan was a singer in 東京. [SEP] é ß"] * 3, trainer)
    tokenizer.post_processor = processors.TemplateProcessing(template, special_tokens=[("[CLS]", 1), ("[SEP]", 2)])
    tokenizer.enable_truncation(4)
    tokenizer.enable_padding(length=50)
    return tokenizer


@pytest.fixture(scope="module", params=["wordpiece", "bytes", "unigram"])
def tokenizer(request):
    options = {"special_tokens": SPECIAL, "show_progress": False}
    if request.param == "wordpiece":
        parts = models.WordPiece(unk_token="[UNK]"), trainers.WordPieceTrainer(**options)
        return trained(*parts, normalizers.BertNormalizer(), pre_tokenizers.BertPreTokenizer(), "[CLS] $A [SEP]")
    if request.param == "bytes":
        trainer = trainers.BpeTrainer(initial_alphabet=pre_tokenizers.ByteLevel.alphabet(), **options)
        return trained(models.BPE(), trainer, None, pre_tokenizers.ByteLevel(), "$A")
    parts = models.Unigram(), trainers.UnigramTrainer(unk_token="[UNK]", **options)
    return trained(*parts, normalizers.NFKC(), pre_tokenizers.Metaspace(), "$A [SEP] [CLS]")


@settings(derandomize=True, max_examples=60, deadline=None)
@given(text=TEXTS, size=st.integers(8, 20), overlap=st.integers(0, 5))
def test_every_token_is_owned_once(tokenizer, text, size, overlap):
    [windows] = Aligner(tokenizer, size, overlap).windows([text])
    [[whole]] = Aligner(tokenizer, 10_000).windows([text])
    assert all(len(window.ids) <= size for window in windows)
    assert np.array_equal(np.concatenate([w.ids[w.owned] for w in windows]), whole.ids[whole.content])
    assert np.array_equal(np.concatenate([w.offsets[w.owned] for w in windows]), whole.offsets[whole.content])


@settings(derandomize=True, max_examples=100, deadline=None)
@given(text=TEXTS.filter(bool), data=st.data())
def test_a_span_gets_exactly_the_tokens_that_it_touches(tokenizer, text, data):
    start = data.draw(st.integers(0, len(text) - 1))
    end = data.draw(st.integers(start + 1, min(len(text), start + 3)))
    [windows] = Aligner(tokenizer, 40, 28).windows([text])
    [[whole]] = Aligner(tokenizer, 10_000).windows([text])
    [(owner, first, last)] = locate(windows, [(start, end)])
    touched = [[low, high] for low, high in whole.offsets[whole.content].tolist() if low < end and high > start]
    assert windows[owner].offsets[first:last].tolist() == touched


def test_windows_are_framed_and_special_tokens_in_a_text_are_text(tokenizer):
    frame = [token for token in tokenizer.encode("").ids if token]
    [[empty], [window]] = Aligner(tokenizer).windows(["", "a [SEP]"])
    assert empty.ids.tolist() == frame
    if not isinstance(tokenizer.model, models.Unigram):  # whose vocabulary holds it as an ordinary piece
        assert SPECIAL.index("[SEP]") not in window.ids[window.content]
    assert tokenizer.truncation["max_length"] == 4
