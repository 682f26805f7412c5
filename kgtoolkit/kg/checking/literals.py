"""Comparing a stated date or number with the graph's, at the precision stated."""

import datetime

from kgtoolkit.kg.checking.claims import Claim, Fit
from kgtoolkit.kg.checking.stated import Range, Stated, days_of
from kgtoolkit.kg.checking.units import conversion, is_money, names_money
from kgtoolkit.kg.values import Quantity, Time

CALENDAR_DAYS = 17  # the most that Julian and Gregorian dates differ by, in months of 31 days
DRIFT = 1.2
DRIFT_A_YEAR = 1.025


def _meet(a: Range, b: Range) -> bool:
    return a[0] <= b[1] and b[0] <= a[1]


def fit_time(stated: Stated, held: Time) -> Fit:
    first, last = days_of(held)
    ranges = stated.days()
    if any(low <= first and last <= high for low, high in ranges):
        return Fit.HOLDS
    slack = CALENDAR_DAYS if held.julian else 0
    # An end of a range ("between 1940 and 1960") rules nothing out.
    if stated.hedge == "range" or any(_meet(days, (first - slack, last + slack)) for days in ranges):
        return Fit.COMPATIBLE
    return Fit.DIFFERS if ranges else Fit.COMPATIBLE


def fit_quantity(claim: Claim, stated: Stated, held: Quantity, unit: str, measured: int | None) -> Fit:
    """`unit` is the name of the graph's unit, and `measured` the year of its figure."""
    if stated.quantity is None:
        return Fit.COMPATIBLE
    claimed = stated.quantity.unit
    # Money in a graph without units is taken at face value; metres or feet would be a guess.
    factor = conversion(unit, claimed) if unit and claimed else 1.0
    if factor is None or (claimed and not unit and is_money(claimed) and not names_money(claim.relation.label)):
        return Fit.COMPATIBLE
    amount = float(held.amount) * factor
    if _meet(stated.amounts(generous=False), (amount, amount)):
        return Fit.HOLDS
    if stated.hedge == "range" or (claimed and not unit and not is_money(claimed)):
        return Fit.COMPATIBLE
    ratio = 1.0 if factor == 1.0 else 1.01
    if claim.relation.changes:
        today = datetime.date.today().year
        ratio = DRIFT * DRIFT_A_YEAR ** min(abs((claim.year or measured or today) - (measured or today)), 400)
    low, high = sorted((amount / ratio, amount * ratio))
    return Fit.COMPATIBLE if _meet(stated.amounts(generous=True), (low, high)) else Fit.DIFFERS
