"""The registry of detection methods. Other packages add theirs under the entry point group `kgtoolkit.methods`."""

from importlib.metadata import EntryPoint, entry_points

from kgtoolkit.errors import InputError
from kgtoolkit.lm.detector import Method

GROUP = "kgtoolkit.methods"

_BUILT_IN = {
    "grounded": "kgtoolkit.lm.methods.grounded:GROUNDED",
}


def names() -> list[str]:
    return list(dict.fromkeys([*_BUILT_IN, *entry_points(group=GROUP).names]))


def method(name: str) -> Method:
    if name in _BUILT_IN:
        return EntryPoint(name, _BUILT_IN[name], GROUP).load()
    for point in entry_points(group=GROUP, name=name):
        return point.load()
    raise InputError(f"there is no method {name!r}; the methods are {', '.join(names())}")
