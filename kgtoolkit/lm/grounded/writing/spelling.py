"""Spelling names, dates and numbers as people do."""

import random
from decimal import Decimal

from kgtoolkit.documents import Mention
from kgtoolkit.kg.checking.stated import MONTHS
from kgtoolkit.kg.checking.view import Node
from kgtoolkit.kg.values import DAY, MONTH, Quantity, Time


def spell_entity(node: Node, rng: random.Random, common_nouns: bool) -> Mention:
    """`common_nouns` says whether a lower-case name in this graph is one, like "singer"."""
    name = rng.choice(node.aliases) if node.aliases and rng.random() < 0.1 else node.label
    name = " ".join(name.split()[:10])[:80] or node.id
    concept = common_nouns and node.label.islower()
    return Mention(0, len(name), name, node.id, node.key, 1.0, "concept" if concept else "name")


def spell_time(time: Time, rng: random.Random) -> tuple[str, bool]:
    """The words, and whether they name a day."""
    year = f"{-time.year} BC" if time.year < 0 else str(time.year)
    chance = rng.random()
    if time.precision < MONTH and chance < 0.8 or chance < 0.3:
        return (f"the {time.year // 10 * 10}s" if rng.random() < 0.05 and time.year > 999 else year), False
    month, day = time.month or rng.randint(1, 12), time.day if time.precision >= DAY else rng.randint(1, 28)
    name = MONTHS[month - 1]
    if chance > 0.9:
        return f"{name} {year}", False
    nth = f"{day}{ {1: 'st', 2: 'nd', 3: 'rd'}.get(day % 10 * (day // 10 != 1), 'th') }"
    common = [f"{day} {name} {year}", f"{name} {day}, {year}"]
    rare = [
        f"{year}-{month:02}-{day:02}",
        f"{day}.{month}.{year}",
        f"{month}/{day}/{year}",
        f"{name[:3]} {day}, {year}",
    ]
    return rng.choice([*common * 4, *rare, f"the {nth} of {name} {year}", f"{name} {nth}, {year}"]), True


def spell_quantity(quantity: Quantity, unit: str, money: bool, rng: random.Random) -> str:
    amount, hedge = quantity.amount, ""
    if rng.random() < 0.4:
        amount = Decimal(f"{amount:.{rng.randint(1, 3)}g}")
        hedge = rng.choice(["", "", "about ", "around ", "roughly ", "over ", "more than ", "nearly ", "less than "])
    scale = next(((size, word) for size, word in ((10**9, " billion"), (10**6, " million")) if amount >= size), None)
    if scale and amount != quantity.amount:
        digits = f"{(amount / scale[0]).normalize():f}{scale[1]}"
    else:
        digits = f"{amount:,f}" if rng.random() < 0.8 else f"{amount:f}"
    sign = rng.choice("$€£") if money and not unit and rng.random() < 0.6 else ""
    return f"{hedge}{sign}{digits} {unit}".strip()
