from datetime import date
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kgtoolkit.kg.checking.claims import Claim, Fit
from kgtoolkit.kg.checking.literals import fit_quantity, fit_time
from kgtoolkit.kg.checking.relations import Relation
from kgtoolkit.kg.checking.stated import find_stated
from kgtoolkit.kg.values import Kind, Quantity, Time

SPELLINGS = ["%-d %B %Y", "%B %-d, %Y", "%b %-d %Y", "%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%d-%b-%Y"]
SPELLINGS += ["%-d\u00a0%B\u00a0%Y", "%B\n%-d,  %Y"]
quick = settings(max_examples=150, derandomize=True, deadline=None)


def only(words):
    (stated,) = find_stated(f"It was {words}, they say.")
    return stated


@quick
@given(st.dates(date(1000, 1, 1), date(2100, 1, 1)), st.sampled_from(SPELLINGS))
def test_a_day_is_read_in_any_usual_spelling(day, spelling):
    assert day.isoformat() in map(str, only(day.strftime(spelling)).times)


@quick
@given(st.integers(0, 10**13), st.sampled_from(["", ",", " ", "\u202f"]))
def test_a_number_is_read_with_any_grouping(number, separator):
    assert only(f"{number:,}".replace(",", separator)).quantity == Quantity(Decimal(number))


@quick
@given(
    st.lists(st.sampled_from([*"0123456789,.-/ $%İß٣😀\n", "May ", "1941", " BC", "th ", " million", "about ", "km"]))
)
def test_what_is_found_lies_in_order_within_the_text(pieces):
    text, done = "".join(pieces), 0
    for stated in find_stated(text):
        assert done <= stated.start < stated.end <= len(text)
        assert stated.times or stated.quantity
        done = stated.end


@pytest.mark.parametrize(
    "text", ["the X200", "on 3 October", "version 1.2.3.4", "a man", "May flowers", "1" + ",000" * 200]
)
def test_parts_of_names_and_days_without_a_year_are_not_values(text):
    assert find_stated(text) == []


@pytest.mark.parametrize(
    ("words", "held", "fit"),
    [
        ("the 24th of May, 1941", "1941-05-24", Fit.HOLDS),
        ("May 1941", "1941-05-24", Fit.HOLDS),
        ("1941", "1941-05-24", Fit.HOLDS),
        ("the 1940s", "1941-05-24", Fit.HOLDS),
        ("the 20th century", "1941-05-24", Fit.HOLDS),
        ("around 1940", "1941-05-24", Fit.HOLDS),
        ("before 1950", "1941-05-24", Fit.HOLDS),
        ("05/06/1941", "1941-05-06", Fit.HOLDS),
        ("05/06/1941", "1941-06-05", Fit.HOLDS),
        ("44 BC", "-0044-03-15 Julian", Fit.HOLDS),
        ("24 May 1941", "1941", Fit.COMPATIBLE),
        ("4 January 1643", "1642-12-25 Julian", Fit.COMPATIBLE),
        ("25 May 1941", "1941-05-24", Fit.DIFFERS),
        ("June 1941", "1941-05-24", Fit.DIFFERS),
        ("1942", "1941-05-24", Fit.DIFFERS),
        ("after 1950", "1941-05-24", Fit.DIFFERS),
        ("the 19th century", "1941", Fit.DIFFERS),
    ],
)
def test_dates_are_compared_at_the_precision_stated(words, held, fit):
    assert fit_time(only(words), Time.parse(held)) is fit


@pytest.mark.parametrize(
    ("words", "held", "drifts", "fit"),
    [
        ("83 million", "83149300", False, Fit.HOLDS),
        ("about 80 million", "83149300", False, Fit.HOLDS),
        ("more than fifty million", "83149300", False, Fit.HOLDS),
        ("29,032 feet", "8849 metre", False, Fit.HOLDS),
        ("8.8 km", "8849 metre", False, Fit.HOLDS),
        ("$12.50", "12.5", False, Fit.HOLDS),
        ("$5m", "5000000", False, Fit.HOLDS),
        ("81,500,123", "83149300", True, Fit.COMPATIBLE),
        ("12 kg", "8849 metre", False, Fit.COMPATIBLE),
        ("29,032 feet", "8849", False, Fit.COMPATIBLE),
        ("81,500,123", "83149300", False, Fit.DIFFERS),
        ("8 million", "83149300", True, Fit.DIFFERS),
        ("under 50 million", "83149300", True, Fit.DIFFERS),
        ("8,849 feet", "8849 metre", False, Fit.DIFFERS),
        ("$13.50", "12.5", False, Fit.DIFFERS),
    ],
)
def test_numbers_are_compared_with_units_and_slack(words, held, drifts, fit):
    stated, quantity = only(words), Quantity.parse(held)
    claim = Claim(0, Relation(1, "price", "price", Kind.QUANTITY, 1, "one", changes=drifts), stated)
    assert fit_quantity(claim, stated, quantity, quantity.unit, None) is fit
