"""Dates and numbers in a table's cells, as people and spreadsheets write them."""

import calendar
import re
from collections.abc import Collection, Iterable

from kgtoolkit.kg.readers.batch import readable
from kgtoolkit.kg.values import Quantity, Time, quantity_of, time_of

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {name[:length]: i for i, name in enumerate(_MONTHS.split(), 1) for length in (3, 4, 9)}

MAYBE_VALUE = rf"(?i)^(?:[-+−(]?(?:[$€£¥]|[a-z]{{3}} )?\s?-?[.,]?\d|(?:{'|'.join(_MONTH_NUMBERS)})\b.*\d|[a-z]+day, )"
"""Matches every cell that `Spelling` can read, and few others."""

_CLOCK = r"(?:[T ]\d\d?:\d\d.*)?"
_ISO = re.compile(rf"([+-]?\d{{4,}})-(\d\d?)-(\d\d?){_CLOCK}|(\d{{4}})[/.](\d\d?)[/.](\d\d?){_CLOCK}")
_NUMERIC = re.compile(rf"(\d\d?)([/.-])(\d\d?)\2(\d{{4}}|\d\d){_CLOCK}")
_WORDED = re.compile(
    r"(?:[a-z]+day, )?(?:(\d\d?)(?:st|nd|rd|th|\.)?[ -](?:of )?)?([a-z]{3,9})\.?,?[ -]"
    rf"(?:(\d\d?)(?:st|nd|rd|th)?,? )?(\d{{4}}|\d\d){_CLOCK}",
    re.IGNORECASE,
)
_AMOUNT = re.compile(
    r"(?P<sign>[-+−(])?(?:(?P<currency>[$€£¥]|USD|EUR|GBP|CHF|JPY)\s?)?(?P<minus>-)?"
    r"(?P<digits>\d{1,3}(?:[\s'’]\d{3})+(?:[.,]\d+)?|[.,]?\d(?:[\d.,]*\d)?)(?P<exponent>[eE][-+]?\d{1,3})?\)?"
    r"(?:\s?(?P<symbol>[%$€£¥]|°[CF]?|[kmµc]?[gml]|mAh|[kMGT](?:B|Hz|W))|\s(?P<unit>Q\d+|[A-Za-z]{1,3}[²³]?|[a-zµ][a-z/²³]{3,11}))?"
)
_EITHER = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_TIME_WORDS = re.compile(
    r"\b(?:year|date|time|born|birth|died|death|founded|established|inception|released?|launched|published|built|"
    r"opened|closed|since|until|introduced|discontinued|approved|dissolved|p5(?:69|7[01567]|8[025]))\b"
)
_QUANTITY_WORDS = re.compile(
    r"\b(?:price|cost|count|number|population|weight|mass|height|length|width|depth|area|size|capacity|amount|total|"
    r"elevation|employees|pages|power|speed|dose|revenue|per|rate|p1082)\b"
)


class Ambiguous(ValueError):
    """A cell has two readings, and the rest of its table does not settle which."""


def names_a_value(relation: str) -> bool:
    return bool(_TIME_WORDS.search(name := readable(relation)) or _QUANTITY_WORDS.search(name))


def takes_years(relation: str, cells: Collection[str]) -> bool:
    """Whether bare whole numbers under this relation are years."""
    if _QUANTITY_WORDS.search(name := readable(relation)):
        return False
    numbers = [cell for cell in cells if _AMOUNT.fullmatch(cell)]
    if not all(re.fullmatch(r"-?\d{1,4}(?:\.0)?", cell) for cell in numbers):
        return False
    years = [abs(float(cell)) for cell in numbers]
    if _TIME_WORDS.search(name) or len(numbers) < len(cells):
        return not years or 500 <= max(years) <= 2200
    return all(1400 <= year <= 2100 for year in years)


def are_day_numbers(relation: str, cells: Collection[str]) -> bool:
    """Whether these are dates that a spreadsheet saved as days since 1900."""
    name = readable(relation).replace("time", "").replace("year", "")
    is_date = _TIME_WORDS.search(name) and not _QUANTITY_WORDS.search(name)
    return bool(is_date) and all(re.fullmatch(r"[1-5]\d{4}", cell) for cell in cells)


def _decimal_mark(digits: str) -> str | None:
    """The decimal mark that this number alone proves."""
    marks = re.sub(r"[^.,]", "", digits)
    if not marks or _EITHER.fullmatch(digits):
        return None
    if len(marks) == 1 or marks[0] != marks[-1]:
        return marks[-1]
    return {",": ".", ".": ","}[marks[0]] if re.fullmatch(r"\d{1,3}(?:[.,]\d{2,3})*[.,]\d{3}", digits) else None


def _day(year: str, month: int, day: int, cell: str) -> Time | None:
    if len(year) == 2:
        raise Ambiguous(f"{cell!r} does not say its century; write dates as 2019-05-24")
    valid = 1 <= month <= 12 and day <= calendar.monthrange(2000, month)[1]
    return time_of(f"{year}-{month:02d}-{day:02d}") if valid else None


class Spelling:
    """How one table writes dates and numbers, as far as its cells have shown."""

    def __init__(self, separator: str = ",") -> None:
        self._day_first: set[bool] = set()
        self._marks: set[str] = set()
        self._usual_mark = None if separator == ";" else "."

    def learn(self, cells: Iterable[str]) -> None:
        for cell in cells:
            if match := _NUMERIC.fullmatch(cell):
                first, second = int(match[1]), int(match[3])
                if (first > 12) != (second > 12):
                    self._day_first.add(first > 12)
            elif (match := _AMOUNT.fullmatch(cell)) and (mark := _decimal_mark(match["digits"])):
                self._marks.add(mark)

    def value(self, cell: str, years: bool) -> Time | Quantity | None:
        """None for a cell that is neither a date nor a number."""
        if years and re.fullmatch(r"-?\d{1,4}(?:\.0)?", cell):
            return Time(int(float(cell)))
        return self._time(cell) or self._quantity(cell)

    def _time(self, cell: str) -> Time | None:
        if match := _ISO.fullmatch(cell):
            year, month, day = filter(None, match.groups())
            return _day(year, int(month), int(day), cell) if int(month) else time_of(year)
        if match := _NUMERIC.fullmatch(cell):
            first, second = int(match[1]), int(match[3])
            orders = {first > 12} if max(first, second) > 12 or first == second else self._day_first
            if match[2] == "." and len(match[4]) == 2:
                return None  # a version number
            if len(orders := orders or ({True} if match[2] == "." else set())) != 1:
                raise Ambiguous(f"{cell!r} may have its day or its month first; write dates as 2019-05-24")
            return _day(match[4], second, first, cell) if True in orders else _day(match[4], first, second, cell)
        if (match := _WORDED.fullmatch(cell)) and (number := _MONTH_NUMBERS.get(match[2].lower())):
            day = match[1] or match[3]
            return _day(match[4], number, int(day or 0), cell) if day or len(match[4]) == 4 else None
        time = None if re.fullmatch(r"-?\d+", cell) else Time.parse(cell)
        return time if time and time.month <= 12 and time.day <= 31 and (time.month or "/" in cell) else None

    def _quantity(self, cell: str) -> Quantity | None:
        if not (match := _AMOUNT.fullmatch(cell)) or re.match(r"0\d", digits := match["digits"]):
            return None
        mark = _decimal_mark(digits)
        if _EITHER.fullmatch(digits):
            mark = next(iter(self._marks)) if len(self._marks) == 1 else self._usual_mark
            if mark is None:
                whole = re.sub(r"\D", "", digits)
                raise Ambiguous(f"{cell!r} may be {whole} or a fraction; write {whole}, or {digits}0 for the fraction")
        elif mark is None and re.search(r"[.,]", digits):
            return None
        number = re.sub(rf"[^\d{mark or ''}]", "", digits).replace(",", ".")
        sign = "-" if match["minus"] or match["sign"] in ("-", "−", "(") else ""
        unit = match["currency"] or match["symbol"] or match["unit"] or ""
        return quantity_of(sign + number + (match["exponent"] or ""), unit)
