"""Dates and quantities, and the one canonical string of each."""

import re
from decimal import Decimal, InvalidOperation
from enum import IntEnum

from msgspec import Struct


class Kind(IntEnum):
    ENTITY = 0
    TEXT = 1
    TIME = 2
    QUANTITY = 3


YEAR, MONTH, DAY = 9, 10, 11
_TIME = re.compile(r"(-?\d{4,})(?:-(\d\d)(?:-(\d\d))?)?(?:/(\d))?( Julian)?")
_STAMP = re.compile(r"([+-]?\d{1,16})(?:-(\d\d)(?:-(\d\d))?)?(?:[TZ+ ].*|-\d\d:\d\d)?")
_MAX_DIGITS = 400
_QUANTITY = re.compile(r"(-?\d+(?:\.\d+)?)(?: (\S.*))?")


class Time(Struct, frozen=True):
    """`1941-05-24`, `1941-05`, `1941`, `-0044-03-15 Julian` (44 BCE), `1940/8` (a decade).

    Precision is Wikidata's: 11 day, 10 month, 9 year, 8 decade, 7 century, and so on. There is no year 0.
    """

    year: int
    month: int = 0
    day: int = 0
    precision: int = YEAR
    julian: bool = False

    def __str__(self) -> str:
        text = f"{'-' if self.year < 0 else ''}{abs(self.year):04d}"
        if self.precision >= MONTH:
            text += f"-{self.month:02d}"
        if self.precision >= DAY:
            text += f"-{self.day:02d}{' Julian' if self.julian else ''}"
        return text if self.precision >= YEAR else f"{text}/{self.precision}"

    @classmethod
    def parse(cls, text: str) -> "Time | None":
        """Reads the canonical string."""
        if not (match := _TIME.fullmatch(text)):
            return None
        year, month, day, coarse, julian = match.groups()
        precision = int(coarse) if coarse else DAY if day else MONTH if month else YEAR
        return cls(int(year), int(month or 0), int(day or 0), precision, bool(julian))


class Quantity(Struct, frozen=True):
    """`83149300`, `8848.86 Q11573`, `12.5 kg`: a plain decimal, then the unit's id or name if there is one."""

    amount: Decimal
    unit: str = ""

    def __str__(self) -> str:
        digits = f"{self.amount:f}" if self.amount else "0"
        digits = digits.rstrip("0").rstrip(".") if "." in digits else digits
        return f"{digits} {self.unit}" if self.unit else digits

    @classmethod
    def parse(cls, text: str) -> "Quantity | None":
        """Reads the canonical string."""
        match = _QUANTITY.fullmatch(text)
        return cls(Decimal(match[1]), match[2] or "") if match else None


def time_of(stamp: str, precision: int = DAY, julian: bool = False) -> Time | None:
    """Reads `+1941-05-24T00:00:00Z`. A month or day that is 00 or absent lowers the precision."""
    if not (match := _STAMP.fullmatch(stamp)):
        return None
    year, month, day = (int(part or 0) for part in match.groups())
    if month > 12 or day > 31:
        return None
    precision = max(0, min(precision, DAY if month and day else MONTH if month else YEAR))
    return Time(year, month * (precision >= MONTH), day * (precision == DAY), precision, julian and precision == DAY)


def quantity_of(amount: str, unit: str = "") -> Quantity | None:
    try:
        number = Decimal(amount)
    except InvalidOperation:
        return None
    return Quantity(number, unit) if number.is_finite() and abs(number.adjusted()) < _MAX_DIGITS else None
