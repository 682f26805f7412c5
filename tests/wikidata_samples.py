"""Builds entities in Wikidata's JSON, and reads a workspace's graph back in ids."""

import json

from kgtoolkit.kg.export import all_facts


def time(stamp, precision=11, calendar="Q1985727"):
    model = f"http://www.wikidata.org/entity/{calendar}"
    return {"time": f"{stamp}T00:00:00Z", "precision": precision, "calendarmodel": model}


def snak(value, datatype=None):
    if value is None:
        return {"snaktype": "somevalue"}
    is_id = isinstance(value, str) and not datatype
    return {"snaktype": "value", "datatype": datatype, "datavalue": {"value": {"id": value} if is_id else value}}


def claim(value, rank="normal", datatype=None, **qualifiers):
    return {
        "mainsnak": snak(value, datatype),
        "rank": rank,
        "qualifiers": {p: [snak(v)] for p, v in qualifiers.items()},
    }


def item(id, label=None, aliases=(), revision=0, sitelinks=0, **claims):
    listed = {relation: values if isinstance(values, list) else [values] for relation, values in claims.items()}
    return {
        "type": "property" if id[0] == "P" else "item",
        "id": id,
        "lastrevid": revision,
        "labels": {"en": {"language": "en", "value": label}} if label else [],
        "aliases": {"en": [{"language": "en", "value": alias} for alias in aliases]},
        "sitelinks": {f"{code}wiki": {"title": label} for code in ("en", "de", "fr")[:sitelinks]},
        "claims": {
            p: [v if isinstance(v, dict) and "mainsnak" in v else claim(v) for v in vs] for p, vs in listed.items()
        },
    }


def dump(path, *entities):
    path.write_text("[\n" + ",\n".join(map(json.dumps, entities)) + "\n]\n")
    return path


def facts(workspace):
    return {(fact.subject, fact.relation, fact.value) for batch in all_facts(workspace.store) for fact in batch}


def labels(workspace):
    return {row["id"]: row["label"] for batch in workspace.store.scan_entities() for row in batch.to_pylist()}


WORLD = [
    item("P19", "place of birth", ["born in"], P2302="Q19474404"),
    item("P31", "instance of"),
    item("P131", "located in"),
    item("P279", "subclass of"),
    item("P569", "date of birth"),
    item("P2048", "height"),
    item("P26", "spouse"),
    item(
        "Q1",
        "Ada Quill",
        ["A. Quill"],
        revision=5,
        sitelinks=3,
        P31="Q5",
        P19="Q10",
        P569=time("+1941-05-24"),
        P2048={"amount": "+1.710", "unit": "http://www.wikidata.org/entity/Q60"},
        P26=[claim("Q2", P580=time("+1965-00-00", 9), P582=time("+1977-06-29")), claim("Q3", "preferred")],
    ),
    item("Q2", "Bo Marsh", P31="Q5", P19="Q13"),
    item("Q3", "Cy Marsh", sitelinks=1, P31="Q6"),
    item("Q5", "human", P279="Q7"),
    item("Q6", "twin", P279="Q5"),
    item("Q7", "creature"),
    item("Q10", "Norwick", sitelinks=2, P131="Q11"),
    item("Q11", "Eastshire", P131="Q12"),
    item("Q12", "Farland"),
    item("Q13", "Norwick", P131="Q14"),
    item("Q14", "Westshire"),
    item("Q20", "Lone Rock"),
    item("Q60", "metre"),
]
