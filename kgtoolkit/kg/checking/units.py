"""Units of measure, by the names that text and graphs give them."""

import re

# dimension, size in the dimension's first unit, names
_TABLE = """
length 1 m|metre|meter
length 1000 km|kilometre|kilometer
length 0.01 cm|centimetre|centimeter
length 0.001 mm|millimetre|millimeter
length 1609.344 mi|mile
length 0.9144 yd|yard
length 0.3048 ft|foot|feet
length 0.0254 inch|inches
area 1 m2|m²|sq m|square metre|square meter
area 1e6 km2|km²|sq km|square km|square kilometre|square kilometer
area 2589988.11 mi2|sq mi|square mile
area 0.09290304 sq ft|square foot|square feet
area 1e4 ha|hectare
area 4046.8564 acre
mass 1 kg|kilogram|kilo
mass 0.001 g|gram
mass 1e-6 mg|milligram
mass 1e-9 µg|mcg|microgram
mass 1000 tonne|metric ton
mass 0.45359237 lb|pound
mass 0.028349523 oz|ounce
volume 1 l|litre|liter
volume 0.001 ml|millilitre|milliliter
volume 1000 m3|m³|cubic metre|cubic meter
time 1 sec|second
time 60 min|minute
time 3600 h|hr|hour
time 86400 day
time 604800 week
time 2629800 month
time 31557600 year|annum
speed 1 km/h|kph|kilometre per hour|kilometres per hour|kilometers per hour
speed 1.609344 mph|mile per hour|miles per hour
power 1 w|watt
power 1000 kw|kilowatt
power 1e6 mw|megawatt
data 1 mb|megabyte
data 1000 gb|gigabyte
data 1e6 tb|terabyte
share 1 %|percent|per cent
celsius 1 °c|degree celsius|degrees celsius
fahrenheit 1 °f|degree fahrenheit|degrees fahrenheit
dollars 1 $|usd|dollar|us dollar|united states dollar
euros 1 €|eur|euro
sterling 1 £|gbp|pound sterling|pounds sterling
yen 1 ¥|jpy|yen|japanese yen
"""

_UNITS = {
    spelling: (dimension, float(size))
    for dimension, size, names in (line.split(" ", 2) for line in _TABLE.strip().splitlines())
    for name in names.split("|")
    for spelling in ((name, f"{name}s") if name[-1].isalpha() and len(name) > 1 else (name,))
}

_MONEY = re.compile("price|cost|fee|fare|revenue|turnover|salary|wage|budget|income|profit|worth|usd|eur|gbp", re.I)

UNIT_PATTERN = "|".join(map(re.escape, sorted(_UNITS, key=len, reverse=True)))


def conversion(source: str, target: str) -> float | None:
    """How many of the target unit make one of the source; None if they do not measure the same thing."""
    source, target = source.lower(), target.lower()
    if source == target:
        return 1.0
    if source in _UNITS and target in _UNITS and _UNITS[source][0] == _UNITS[target][0]:
        return _UNITS[source][1] / _UNITS[target][1]
    return None


def is_money(unit: str) -> bool:
    return any(conversion(unit, symbol) for symbol in "$€£¥")


def names_money(label: str) -> bool:
    """Whether a relation of this name holds sums of money, even if the graph gives no currency."""
    return _MONEY.search(label) is not None
