"""What the bag-of-words methods share: the lexicon, the files, calibration and results."""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

from kgtoolkit.documents import Document
from kgtoolkit.lm.bags.words import Bag, Lexicon
from kgtoolkit.lm.calibration import THRESHOLD, Calibration
from kgtoolkit.lm.detector import Knowledge, Method, TrainSettings
from kgtoolkit.lm.holdout import hold_out
from kgtoolkit.lm.options import parse_options
from kgtoolkit.publishing import read_record
from kgtoolkit.results import Result

if TYPE_CHECKING:
    from scipy.sparse import csr_array

RECORD, WEIGHTS = "words.json", "weights.safetensors"

Weights = dict[str, NDArray[np.float32]]
Error = Callable[[Bag], float]


class BagOptions(msgspec.Struct, frozen=True):
    words: Annotated[int, msgspec.Meta(ge=1)] = 10_000


Options = TypeVar("Options", bound=BagOptions)


class _Trained(msgspec.Struct, frozen=True):
    lexicon: Lexicon
    calibration: Calibration


class BagDetector:
    def __init__(self, trained: _Trained, error: Error) -> None:
        self._trained, self._error = trained, error

    def score(self, batches: Iterable[Sequence[Document]]) -> Iterator[list[Result]]:
        for documents in batches:
            yield [self._result(document) for document in documents]

    def _result(self, document: Document) -> Result:
        anomaly = self._trained.calibration.anomaly(self._error(self._trained.lexicon.bag(document.text)), 0)
        return Result(document.id, anomaly, anomaly, None, anomaly > THRESHOLD)


def bag_method(
    defaults: Options,
    fit: Callable[["csr_array", Options, TrainSettings], Weights],
    error_of: Callable[[Weights], Error],
) -> Method:
    """The method that fits weights to the corpus's (documents, words) matrix, and scores by reconstruction error."""

    def train(documents: Sequence[Document], _: Knowledge | None, settings: TrainSettings, folder: Path) -> None:
        from kgtoolkit.lm.training import is_first_process

        options = parse_options(defaults, settings.options)
        fitted, held = hold_out(documents, random.Random(settings.seed))
        lexicon = Lexicon.fit([document.text for document in fitted], options.words)
        weights = fit(_matrix([lexicon.bag(document.text) for document in fitted], lexicon), options, settings)
        if is_first_process():
            error = error_of(weights)
            calibration = Calibration.fit([error(lexicon.bag(d.text)) for d in held], None, settings.flag_share)
            save_file({name: np.ascontiguousarray(array) for name, array in weights.items()}, folder / WEIGHTS)
            (folder / RECORD).write_bytes(msgspec.json.encode(_Trained(lexicon, calibration)))

    def load(folder: Path, _: Knowledge | None) -> BagDetector:
        return BagDetector(read_record(folder / RECORD, _Trained), error_of(load_file(folder / WEIGHTS)))

    return Method(train, load)


def _matrix(bags: Sequence[Bag], lexicon: Lexicon) -> "csr_array":
    from scipy.sparse import csr_array

    weights, columns = np.concatenate([bag.weights for bag in bags]), np.concatenate([bag.columns for bag in bags])
    starts = np.cumsum([0, *(len(bag.columns) for bag in bags)])
    return csr_array((weights.astype(np.float32), columns, starts), (len(bags), len(lexicon.words)))
