from typing import Annotated, Literal

import pytest
from msgspec import Meta, Struct

from kgtoolkit.errors import InputError
from kgtoolkit.lm.options import parse_options


class Settings(Struct, frozen=True):
    layers: Annotated[int, Meta(ge=1)] = 2
    head_rate: float = 0.1
    generator: Literal["random", "mlm"] = "random"
    frozen: bool = True


def test_given_strings_replace_defaults_with_their_types():
    given = {"Head-Rate": "1e-5", "generator": " mlm", "frozen": "false"}
    assert parse_options(Settings(layers=3), given) == Settings(3, 1e-5, "mlm", False)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"layer": "2"}, "--set layer: .* it has layers, head_rate"),
        ({"layers": "0"}, "--set layers=0: .*>= 1"),
        ({"layers": "two"}, "--set layers=two: Expected `int`"),
        ({"head_rate": "nan"}, "finite"),
        ({"generator": "gpt"}, "choose from random, mlm"),
    ],
)
def test_a_wrong_option_is_refused_by_name(given, message):
    with pytest.raises(InputError, match=message):
        parse_options(Settings(), given)
