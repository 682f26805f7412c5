"""Training `grounded`, stage by stage. With no corpus there is no topic score; with no graph, no fact score."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np
import torch
from msgspec import Meta, Struct
from msgspec.structs import replace
from safetensors.numpy import save_file

from kgtoolkit.documents import Document
from kgtoolkit.errors import InputError, NotReadyError
from kgtoolkit.kg.checking.compare import Comparer
from kgtoolkit.kg.checking.survey import MOST_RELATIONS, Survey, survey
from kgtoolkit.kg.checking.view import GraphView
from kgtoolkit.linking.alignment import Aligner
from kgtoolkit.lm.detector import Knowledge, TrainSettings
from kgtoolkit.lm.encoder import load_encoder
from kgtoolkit.lm.grounded import tuning
from kgtoolkit.lm.grounded.company import Company
from kgtoolkit.lm.grounded.detector import Grounded
from kgtoolkit.lm.grounded.examiner import Examiner, topic_of
from kgtoolkit.lm.grounded.exporting import SAMPLES, save_reader
from kgtoolkit.lm.grounded.habits import observe
from kgtoolkit.lm.grounded.judge import train_judge
from kgtoolkit.lm.grounded.model import ARRAYS, JUDGE, RECORD, Model
from kgtoolkit.lm.grounded.network import Reader
from kgtoolkit.lm.grounded.scale import Scale
from kgtoolkit.lm.grounded.schooling import School
from kgtoolkit.lm.grounded.sectioning import in_batches
from kgtoolkit.lm.grounded.sections import cut
from kgtoolkit.lm.grounded.topic import Topic
from kgtoolkit.lm.holdout import hold_out
from kgtoolkit.lm.options import parse_options
from kgtoolkit.lm.swaps import Swapper
from kgtoolkit.lm.training import is_first_process
from kgtoolkit.progress import say

EPOCHS = 3.0
MOST_DOCUMENTS = 50_000
LEAST_DOCUMENTS = 10
MOST_HELD = 2400
LEAST_USUAL = 200
LEAST_PROVING = 200
"""With fewer held-out documents, it is mostly written sentences that teach the judge and set its threshold."""
TOPIC_DOCUMENTS = 5000
KNOWN_CLASSES = 500


class Options(Struct, frozen=True):
    layers: Annotated[int, Meta(ge=1)] = 4
    """How many of the encoder's layers read claims. The lower half stays frozen."""
    sentences: Annotated[int, Meta(ge=0)] | None = None
    """How many texts to write from the graph; by default, more for a graph with more relations."""
    trials: Annotated[int, Meta(ge=20)] = 1000
    """The least number of normal texts for the judge and the thresholds. Written ones make up what the corpus lacks."""


def train_grounded(
    corpus: Sequence[Document], knowledge: Knowledge | None, settings: TrainSettings, folder: Path
) -> None:
    options, rng = parse_options(Options(), settings.options), random.Random(settings.seed)
    torch.manual_seed(settings.seed)
    if len(corpus) > MOST_DOCUMENTS:
        say(f"Learning from a random {MOST_DOCUMENTS:,} of the {len(corpus):,} documents.")
        corpus = rng.sample(corpus, MOST_DOCUMENTS)
    if knowledge:
        _train_on_graph(*hold_out(corpus, rng, 5, MOST_HELD, needed=0), knowledge, settings, options, folder, rng)
    elif corpus:
        _train_topic(*hold_out(corpus, rng, 8, MOST_HELD // 2, LEAST_DOCUMENTS), settings, folder)
    else:
        raise NotReadyError("there is nothing to learn from: run `kgtoolkit ingest` first, or give `train` a corpus")


def _train_topic(taught: list[Document], held: list[Document], settings: TrainSettings, folder: Path) -> None:
    encoder, tokenizer = load_encoder(settings.encoder)
    model = Model(_tokens(encoder), encoder.config.num_hidden_layers, Scale(settings.flag_share))
    samples, company = [cut(document.text, [])[0] for document in taught[:SAMPLES]], Company.of([])
    save_reader(Reader(encoder, model.frozen, 0, 0), tokenizer, model, samples, folder)
    topic = _fit_topic(Examiner(folder, model, None, company), taught, views=1)
    _finish(model, company, topic, held, True, None, settings, folder)


def _train_on_graph(
    taught: list[Document],
    held: list[Document],
    knowledge: Knowledge,
    settings: TrainSettings,
    options: Options,
    folder: Path,
    rng: random.Random,
) -> None:
    view = GraphView(knowledge.store, knowledge.vocabulary)
    found = survey(view)
    if not found.relations:
        raise InputError(
            "the graph has no facts whose values are entities, dates or numbers, so nothing can be checked"
        )
    if len(found.relations) == MOST_RELATIONS:
        say(f"Only the graph's {MOST_RELATIONS} commonest relations will be checked.")
    comparer = Comparer(view, found.relations)
    encoder, tokenizer = load_encoder(
        settings.encoder, options.layers, attention_probs_dropout_prob=0.0, hidden_dropout_prob=0.0
    )
    frozen, classes = encoder.config.num_hidden_layers // 2, list(found.coverage)[:KNOWN_CLASSES]
    model = Model(_tokens(encoder), frozen, Scale(settings.flag_share), found.relations, classes)
    topical = len(taught) + len(held) >= LEAST_DOCUMENTS
    if taught and not topical:
        say(f"The topic score is off: it needs a corpus of at least {LEAST_DOCUMENTS} documents.")

    school = School(taught, knowledge, comparer, found, model, Aligner(tokenizer, model.tokens, 0), settings.seed)
    if not school.writer and not school.sections:
        raise InputError(
            "the graph's relations have no names to learn from: add labels for them, or give `train` a corpus"
        )
    reader = Reader(encoder, model.frozen, len(model.relations), len(model.classes))
    sentences = _sentences(found) if options.sentences is None else options.sentences
    school.teach(reader, EPOCHS if settings.epochs is None else settings.epochs, sentences)
    samples = [school.writer.write().section for _ in range(SAMPLES if school.writer else 0)]
    save_reader(reader, tokenizer, model, school.sections[:SAMPLES] + samples, folder)
    del reader, encoder

    company = Company.of(school.sections)
    examiner = Examiner(folder, model, knowledge, company)
    examined = list(tuning.examine_all(examiner, held, "Reading held-out text"))
    relations, wrong = observe(model.relations, examined, comparer)
    model, examiner.relations = replace(model, relations=relations), relations
    if wrong:
        say(f"{len(wrong) / len(held):.0%} of the held-out documents conflict with the graph and are set aside.")
        held = [document for position, document in enumerate(held) if position not in wrong]
    topic = _fit_topic(examiner, taught) if topical else None

    count = max(options.trials - len(held), options.trials // 2) if school.writer else 0
    written = [school.writer.write(normal=True).section for _ in range(count)]
    swapper = Swapper(view, (section.mentions for section in school.sections + written))
    texts = [Document("", section.text) for section in written]
    trials = held[len(held) // 3 :] + texts[len(texts) // 3 :]
    train_judge(tuning.cases(examiner, trials or taught, knowledge, comparer, swapper, rng), folder / JUDGE, rng)
    # A small corpus cannot spare documents for the thresholds alone, so they share the judge's.
    usual, short = held[: max(len(held) // 3, LEAST_USUAL)], texts[: len(texts) // 3]
    normal = tuning.of_all_lengths(usual, rng) + short if topical else tuning.of_all_lengths(short, rng)
    if not (proven := len(held) >= LEAST_PROVING):
        say(
            f"With under {5 * LEAST_PROVING:,} normal documents to learn from, only contradictions flag a text's facts."
        )
    _finish(model, company, topic, normal or taught, proven, knowledge, settings, folder)


def _sentences(found: Survey) -> int:
    return min(int(7000 * len(found.relations) ** 0.5), 110_000)


def _tokens(encoder: torch.nn.Module) -> int:
    # Some encoders keep their first two positions for padding.
    return min(getattr(encoder.config, "max_position_embeddings", 512), 512) - 2


def _fit_topic(examiner: Examiner, documents: list[Document], views: int | None = None) -> Topic:
    examined = tuning.examine_all(examiner, documents[:TOPIC_DOCUMENTS], "Learning the topics")
    return Topic.fit(np.stack([topic_of(parts)[:views] for parts in examined]))


def _finish(
    model: Model,
    company: Company,
    topic: Topic | None,
    normal: list[Document],
    proven: bool,
    knowledge: Knowledge | None,
    settings: TrainSettings,
    folder: Path,
) -> None:
    if is_first_process():
        save_file(company._asdict() | (topic._asdict() if topic else {}), folder / ARRAYS)
        (folder / RECORD).write_bytes(msgspec.json.encode(model))
        detector = Grounded(folder, knowledge)
        raw = [scores for batch in in_batches(normal, "Calibrating") for scores in detector.raw_scores(batch)]
        scale = Scale.fit(raw, settings.flag_share, bool(model.relations), topic is not None, proven)
        (folder / RECORD).write_bytes(msgspec.json.encode(replace(model, scale=scale)))
