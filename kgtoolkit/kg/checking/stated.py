"""Dates and numbers as English text states them: each is the range of values that its wording allows."""

import math
import re
from decimal import Decimal

from msgspec import Struct

from kgtoolkit.kg.checking.units import UNIT_PATTERN
from kgtoolkit.kg.values import DAY, MONTH, YEAR, Quantity, Time

Range = tuple[float, float]

ABOUT = 0.1
ABOUT_YEARS = 5
DAYS_A_YEAR = 12 * 31  # days are counted as if every month had 31, so that "30 February" has a place too

MONTHS = "January February March April May June July August September October November December".split()
_MONTH_NUMBERS = {name[:3].lower(): number for number, name in enumerate(MONTHS, 1)}
_SMALL = (
    "two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen".split()
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_WORDS = {"one": 1, "a": 1, "half a": 0.5, "eighteen": 18, "nineteen": 19}
_WORDS |= {word: n for n, word in enumerate(_SMALL, 2)} | {word: 10 * n for n, word in enumerate(_TENS, 2)}
_SCALES = {"hundred": 2, "thousand": 3, "k": 3, "million": 6, "mn": 6, "billion": 9, "bn": 9, "trillion": 12}

_MONTH = "(?:" + "|".join(f"{name[:3]}(?:{name[3:]})?" for name in MONTHS) + r"|Sept)\.?"
_GAP = r"\s{1,3}"  # a no-break space, a line break, or a slip of the thumb
_NTH = "(?:st|nd|rd|th)"
_ERA = r"(?:\ (?P<era>BCE?\b|B\.C\.(?:E\.)?)|\ (?:AD|CE)\b)"
_GROUPED = r"\d{1,3}(?:[,\ \u00a0\u202f\u2009']\d{3}){1,6}(?:\.\d{1,18})?"
_DIGITS = _GROUPED + r"|\d{1,3}(?:\.\d{3}){2,6}|\d{1,18}(?:\.\d{1,18}|,\d\d?)?"
_PATTERN = re.compile(
    rf"""(?<![\w.,/])(?:
        (?P<iso>\d{{4}})[-/](?P<iso_month>0[1-9]|1[0-2])(?:[-/](?P<iso_day>[0-3]\d))?
      | (?P<first>[0-3]?\d)(?P<mark>[./-])(?P<second>[0-3]?\d)(?P=mark)(?P<last>\d{{4}})
      | (?:(?:(?P<day>[0-3]?\d){_NTH}?\.?(?:{_GAP}|-)(?:of{_GAP})?(?P<month>{_MONTH})
            | (?P<month_first>{_MONTH})(?:{_GAP}(?:(?:the\ )?(?P<day_second>[0-3]?\d){_NTH}?|of))?),?(?:{_GAP}|-))
        (?P<year>\d{{3,4}}|\d\d?(?=\ (?:BC|AD|CE)))(?:\ (?P<dated_era>BCE?)|\ AD|\ CE)?
      | (?P<no_year>[0-3]?\d{_NTH}?\ (?:of\ )?{_MONTH}|{_MONTH}\ [0-3]?\d{_NTH}?)
      | (?:(?P<decade>\d{{2,3}}0)['’]?s | (?P<century>\d\d?){_NTH}[\ -]century
          | (?P<era_year>\d{{1,4}})(?=\ (?:BC|B\.C|AD|CE)))
        {_ERA}?
      | AD\ (?P<after_ad>\d{{1,4}})
      | (?P<currency>[$€£¥])?(?P<minus>(?<![^\s(])[-−])?
        (?:(?P<digits>{_DIGITS})
          | (?P<word>(?:{"|".join(_TENS)})(?:-(?:one|{"|".join(_SMALL[:8])}))?
              |{"|".join(reversed(_SMALL))}|eighteen|nineteen|(?:one|half\ a|a)(?=\ (?:hundred|thousand|[mb]illion))))
        (?:\s?(?P<scale>{"|".join(_SCALES)})\b)?(?:[\s-]?(?P<unit>{UNIT_PATTERN}))?
    )(?!\w|[.,]\d)""",
    re.VERBOSE | re.IGNORECASE,
)
# Trying the pattern at every word is slow, so a cheap one finds where it can start.
_START = re.compile(
    rf"(?<![\w.,/])(?:[$€£¥]?[-−]?\d|(?:{_MONTH.lower()}|ad){_GAP}(?:the |of )?\d"
    rf"|(?:{'|'.join(_SMALL + _TENS)}|eighteen|nineteen)\b"
    r"|(?:one|half a|a) (?:hundred|thousand|[mb]illion))"
)
_HEDGE = re.compile(
    r"\b(?:(?P<above>over|above|more than|at least|exceed(?:s|ed|ing)?|in excess of|upwards of|after|later than)"
    r"|(?P<below>under|below|(?:less|fewer) than|at most|up to|before|by|prior to|earlier than)"
    r"|(?P<about>about|around|roughly|approx(?:imately|\.)|nearly|almost|some|circa|ca?\.|estimated(?: at)?|close to"
    r"|just (?:over|under))|(?P<range>between|from \S+ to|between \S+(?: \w+)? and))(?: the)? ?$|(?P<tilde>~) ?$",
    re.IGNORECASE,
)


class Stated(Struct, frozen=True):
    """A bare "1941" is both a time and an amount, and 01/02/2024 is either of two times."""

    start: int
    end: int
    times: tuple[Time, ...] = ()
    quantity: Quantity | None = None
    step: float = 0.0
    """The size of the last digit that the amount gives, counting no zeros at its end."""
    hedge: str | None = None
    """`about`, `above`, `below`, or `range` for one end of a range."""

    def days(self) -> list[Range]:
        slack = ABOUT_YEARS * DAYS_A_YEAR if self.hedge in ("about", "range") else 0
        return [self._bound(low - slack, high + slack) for low, high in map(days_of, self.times)]

    def amounts(self, generous: bool) -> Range:
        """What rounds to the amount. "300" may be rounded to hundreds, but only `generous` goes that far."""
        amount = float(self.quantity.amount) if self.quantity else math.nan
        slack = self.step if generous and self.step > 1 else min(self.step / 2, max(abs(amount) * 0.05, 0.5))
        if self.hedge in ("about", "range"):
            slack = max(self.step / 2, abs(amount) * ABOUT * (2 if generous else 1))
        return self._bound(amount - slack, amount + slack)

    def _bound(self, low: float, high: float) -> Range:
        return (-math.inf if self.hedge == "below" else low, math.inf if self.hedge == "above" else high)


def days_of(time: Time) -> Range:
    """The first and last day of the period."""
    if time.precision < YEAR:
        years = 10 ** (YEAR - time.precision)
        first = time.year // years * years if years == 10 else (abs(time.year) - 1) // years * years
        first = -first - years if time.year < 0 and years > 10 else first
        return first * DAYS_A_YEAR, (first + years + (years > 10)) * DAYS_A_YEAR - 1
    day = time.year * DAYS_A_YEAR + max(time.month - 1, 0) * 31 + max(time.day - 1, 0)
    return day, day + {YEAR: DAYS_A_YEAR, MONTH: 31}.get(time.precision, 1) - 1


def find_stated(text: str) -> list[Stated]:
    found, done = [], 0
    for start in _START.finditer(text.replace("İ", "i").lower()):  # the one letter that grows in lower case
        if start.start() >= done and (match := _PATTERN.match(text, start.start())):
            done = match.end()
            times, (quantity, step) = _times(match), _quantity(match)
            if times or quantity:
                hedge = _HEDGE.search(text, max(match.start() - 24, 0), match.start())
                kind = hedge and ("about" if hedge["tilde"] else hedge.lastgroup)
                found.append(Stated(match.start(), done, times, quantity, step, kind))
    return found


def _date(year: int, month: int, day: int) -> tuple[Time, ...]:
    return (Time(year, month, day, DAY if day else MONTH),) if 1 <= month <= 12 and day <= 31 else ()


def _times(match: re.Match[str]) -> tuple[Time, ...]:
    sign = -1 if match["era"] or match["dated_era"] else 1
    if match["iso"]:
        return _date(int(match["iso"]), int(match["iso_month"]), int(match["iso_day"] or 0))
    if match["last"]:
        year, first, second = int(match["last"]), int(match["first"]), int(match["second"])
        return _date(year, second, first) + (_date(year, first, second) if first != second else ())
    if match["year"]:
        month = _MONTH_NUMBERS.get((match["month"] or match["month_first"])[:3].lower(), 0)
        return _date(sign * int(match["year"]), month, int(match["day"] or match["day_second"] or 0))
    if match["decade"]:
        year = sign * int(match["decade"])
        return (Time(year, precision=8),) + ((Time(year + 100, precision=7),) if year % 100 == 0 else ())
    if match["century"]:
        return (Time(sign * 100 * int(match["century"]), precision=7),)
    if digits := match["era_year"] or match["after_ad"]:
        return (Time(sign * int(digits)),)
    bare = match[0].isdecimal() and 100 <= int(match[0]) <= 2200
    return (Time(int(match[0])),) if bare else ()


def _quantity(match: re.Match[str]) -> tuple[Quantity | None, float]:
    if digits := match["digits"]:
        digits = digits.replace(",", ".") if re.fullmatch(r"\d+,\d\d?", digits) else digits
        digits = re.sub(r"\D" if digits.count(".") > 1 else r"[^\d.]", "", digits)
    elif match["word"]:
        digits = str(sum(_WORDS.get(word, 0) for word in match["word"].lower().split("-")))
    else:
        return None, 0.0
    scale, unit = (match["scale"] or "").lower(), match["unit"] or ""
    if match["currency"] and not scale and unit.lower() == "m":  # "$5m" is no length
        scale, unit = "million", ""
    power = _SCALES.get(scale, 0)
    last = -len(digits.partition(".")[2]) if "." in digits else len(digits) - len(digits.rstrip("0") or "0")
    amount = Decimal(digits).scaleb(power) * (-1 if match["minus"] else 1)
    return Quantity(amount, unit or match["currency"] or ""), 10.0 ** (last + power)
