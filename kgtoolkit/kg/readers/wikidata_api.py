"""A polite client of Wikidata's API: one request at a time, and each reply kept so that a rerun need not ask again."""

import os
import time
import zlib
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import httpx
import msgspec

from kgtoolkit.errors import KgtoolkitError
from kgtoolkit.kg.readers.batch import Batch, Reading
from kgtoolkit.kg.readers.wikibase import MISSING, Entities, entity_type, site_of
from kgtoolkit.progress import say
from kgtoolkit.publishing import digest, write_atomically

ADDRESS = "https://www.wikidata.org/w/api.php"
PER_REQUEST = 50
PAUSE = 0.35
"""Seconds from the start of one request to the next."""
_TRIES = 8
_LONGEST_WAIT = 600
_BUSY = ("maxlag", "ratelimited", "readonly")


class _Error(msgspec.Struct):
    code: str
    info: str = ""
    id: str = ""


class _Match(msgspec.Struct):
    text: str = ""


class _Hit(msgspec.Struct):
    id: str
    match: _Match = msgspec.field(default_factory=_Match)


class _Reply(msgspec.Struct):
    error: _Error | None = None
    search: list[_Hit] | None = None
    entities: msgspec.Raw = msgspec.Raw()


class Api:
    def __init__(self, address: str, reading: Reading, folder: Path) -> None:
        self._address, self._reading, self._folder = address, reading, folder
        folder.mkdir(parents=True, exist_ok=True)
        about = os.environ.get("KGTOOLKIT_CONTACT") or "checks text against a slice of Wikidata"
        agent = f"kgtoolkit/{version('kgtoolkit')} ({' '.join(about.split())}) httpx/{httpx.__version__}"
        self._client = httpx.Client(headers={b"User-Agent": agent.encode()}, timeout=60)
        self._next = 0.0

    def close(self) -> None:
        self._client.close()

    def search(self, name: str) -> list[str]:
        """The items that have this very label or alias. The API also matches the starts of longer ones."""
        language = self._reading.language
        reply = self._get(action="wbsearchentities", search=name, language=language, type="item", limit=PER_REQUEST)
        return [hit.id for hit in reply.search or () if hit.match.text.casefold() == name.casefold()]

    def entities(self, ids: Sequence[str], by_title: bool = False) -> Iterator[Batch]:
        """A batch for each request. With `by_title`, the ids are titles of Wikipedia articles."""
        language = self._reading.language
        for start in range(0, len(ids), PER_REQUEST):
            entities, asked = Entities(language), list(ids[start : start + PER_REQUEST])
            while asked:
                which = (
                    {"sites": site_of(language), "titles": "|".join(asked)} if by_title else {"ids": "|".join(asked)}
                )
                reply = self._get(action="wbgetentities", languages=f"{language}|mul", **which)
                if not reply.error:
                    try:
                        entities.add(entity_type(language)(entities=reply.entities))
                    except (ValueError, msgspec.DecodeError) as error:
                        raise KgtoolkitError(f"{self._address}: {error}") from None
                    break
                if reply.error.id not in asked:
                    raise KgtoolkitError(f"{self._address}: {reply.error.info}")
                asked.remove(reply.error.id)  # an id beyond the highest fails the whole request
                entities.rows.skipped[MISSING] += 1
            if by_title:
                entities.rows.skipped.pop(MISSING, None)
            yield entities.batch()

    def _get(self, **parameters: Any) -> _Reply:
        kept = self._folder / digest(parameters)
        if kept.exists():
            return msgspec.json.decode(zlib.decompress(kept.read_bytes()), type=_Reply)
        for attempt in range(_TRIES):
            time.sleep(max(0, self._next - time.monotonic()))
            self._next = time.monotonic() + PAUSE
            asked_wait = ""
            try:
                response = self._client.get(self._address, params={**parameters, "format": "json", "maxlag": 5})
                asked_wait, cause = response.headers.get("Retry-After", ""), f"status {response.status_code}"
                if response.status_code != 429 and response.status_code < 500:
                    reply = self._reply(response)
                    if not reply.error or reply.error.code not in _BUSY:
                        write_atomically(kept, zlib.compress(response.content, 1))
                        return reply
                    cause = reply.error.code
            except (httpx.InvalidURL, httpx.ConnectError) as error:
                cause = f"cannot connect: {error}"
                if attempt:
                    break
            except httpx.HTTPError as error:
                cause = str(error) or type(error).__name__
            if (wait := int(asked_wait) if asked_wait.isdecimal() else 3 * PAUSE * 2**attempt) > _LONGEST_WAIT:
                break
            if wait >= 5:
                say(f"The API is busy ({cause}); waiting {wait:.0f} s")
            self._next = max(self._next, time.monotonic() + wait)
        raise KgtoolkitError(f"{self._address}: no answer ({cause}); the same command goes on from here")

    def _reply(self, response: httpx.Response) -> _Reply:
        try:
            reply = msgspec.json.decode(response.content, type=_Reply)
        except msgspec.DecodeError:
            reply = _Reply()
        if reply.error and reply.error.code not in (*_BUSY, "no-such-entity"):
            raise KgtoolkitError(f"{self._address}: {reply.error.info or reply.error.code}")
        if not (reply.error or reply.entities or reply.search is not None):
            hint = (
                "set KGTOOLKIT_CONTACT to your e-mail address"
                if response.status_code == 403
                else "download a dump before ingesting it"
            )
            raise KgtoolkitError(
                f"{self._address}: status {response.status_code}, and no reply of Wikidata's API; {hint}"
            )
        return reply
