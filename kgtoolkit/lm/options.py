"""A method's own settings: `--set NAME=VALUE` strings, laid over a typed record of defaults."""

import math
from collections.abc import Mapping
from typing import TypeVar

import msgspec

from kgtoolkit.errors import InputError

Options = TypeVar("Options", bound=msgspec.Struct)


def parse_options(defaults: Options, given: Mapping[str, str]) -> Options:
    """The defaults with the given fields replaced. A field's type, `Literal` or `msgspec.Meta` says what it takes."""
    types = {field.name: field.type for field in msgspec.structs.fields(defaults)}
    changes = {}
    for written, text in given.items():
        name, text = written.strip().lower().replace("-", "_"), str(text).strip()
        if name not in types:
            raise InputError(f"--set {written}: this method has no such option; it has {', '.join(types) or 'none'}")
        try:
            changes[name] = value = msgspec.convert(text, types[name], strict=False)
        except msgspec.ValidationError as error:
            choices = getattr(types[name], "__args__", ())
            hint = f"; choose from {', '.join(choices)}" if choices and isinstance(choices[0], str) else ""
            raise InputError(f"--set {written}={text}: {error}{hint}") from None
        if isinstance(value, float) and not math.isfinite(value):
            raise InputError(f"--set {written}={text}: expected a finite number")
    return msgspec.structs.replace(defaults, **changes)
