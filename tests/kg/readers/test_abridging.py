import json
import random

import pytest
from stringzilla import Str
from wikidata_samples import claim

from kgtoolkit.kg.readers import wikidata_json
from kgtoolkit.kg.readers.abridging import Abridger
from kgtoolkit.kg.readers.batch import Reading
from kgtoolkit.kg.readers.blocks import BadLine, Lines

AWKWARD = ['"', "\\", "}}", "]}", '},"', "},", "],", '"en":{', '"id":"', '"sitelinks":{', '}},"aliases":', "é"]


def entity(draw, id, awkward=()):
    def some(keys, entry):
        chosen = draw.sample(keys, draw.randint(0, len(keys)))
        return {key: entry(key) for key in chosen} or draw.choice([{}, []])

    def term(language):
        return {"language": language, "value": "".join(draw.choices([*"abcdefghijklmnop", *awkward], k=2))}

    languages = ["en", "en-gb", "mul", "de", "id"]
    return {
        "type": "item",
        "id": id,
        "labels": some(languages, term),
        "descriptions": some(languages, term),
        "aliases": some(languages, lambda language: [term(language), term(language)]),
        "claims": {"P19": [claim({"entity-type": "item", "numeric-id": 7, "id": "Q7"})]},
        "sitelinks": some(["enwiki", "enwikiquote", "dewiki"], lambda site: {"title": f'"{site}"', "badges": []}),
        "lastrevid": draw.randint(1, 9),
    }


def compact(value):
    return json.dumps(value, separators=(",", ":")).encode()


def parsed(data, monkeypatch, short):
    monkeypatch.setattr(wikidata_json, "_SHORT", short)
    return wikidata_json.parse(Lines(data, len(data), ""), Reading())


def test_an_abridged_line_gives_what_the_whole_line_gives(monkeypatch):
    draw, lines = random.Random(0), []
    for number in range(3000):
        members = list(entity(draw, f"Q{number}", AWKWARD * (number % 2)).items())
        if number % 5 == 0:
            members = members[:2] + draw.sample(members[2:], draw.randint(3, 6))
        several = {"entities": {"a": dict(members), "b": entity(draw, "Q0")}}
        lines.append(compact(several if number % 7 == 0 else dict(members)))
    assert sum(len(Abridger("en")(Str(line))) < len(line) for line in lines) > 1000
    data = b"\n".join(lines)
    assert parsed(data, monkeypatch, 0) == parsed(data, monkeypatch, len(data))


@pytest.mark.parametrize("seed", range(4))
def test_a_line_that_breaks_off_is_refused_even_if_another_entity_follows(monkeypatch, seed):
    draw = random.Random(seed)
    first, second = compact(entity(draw, "Q1")), entity(draw, "Q2")
    if seed % 2:
        del second["sitelinks"]
    for end in range(21, len(first)):
        for rest in (b"", compact(second)):
            with pytest.raises(BadLine):
                parsed(first[:end] + rest, monkeypatch, 0)
