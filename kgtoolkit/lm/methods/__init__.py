"""The registry of detection methods. Other packages add theirs under the entry point group `kgtoolkit.methods`."""

from importlib.metadata import EntryPoint, entry_points

from kgtoolkit.errors import InputError
from kgtoolkit.lm.detector import Method

GROUP = "kgtoolkit.methods"

BUILT_IN = {
    "grounded": "kgtoolkit.lm.methods.grounded:GROUNDED",
    "date": "kgtoolkit.lm.methods.date:DATE",
    "date-wklm": "kgtoolkit.lm.methods.date_wklm:DATE_WKLM",
    "date-ernie": "kgtoolkit.lm.methods.date_ernie:DATE_ERNIE",
    "date-wklm-ernie": "kgtoolkit.lm.methods.date_wklm_ernie:DATE_WKLM_ERNIE",
    "date-wklm-coke": "kgtoolkit.lm.methods.date_wklm_coke:DATE_WKLM_COKE",
    "nmf": "kgtoolkit.lm.methods.nmf:NMF",
    "vae": "kgtoolkit.lm.methods.vae:VAE",
}


def names() -> list[str]:
    return list(dict.fromkeys([*BUILT_IN, *entry_points(group=GROUP).names]))


def method(name: str) -> Method:
    if name in BUILT_IN:
        return EntryPoint(name, BUILT_IN[name], GROUP).load()
    for point in entry_points(group=GROUP, name=name):
        return point.load()
    raise InputError(f"there is no method {name!r}; the methods are {', '.join(names())}")
