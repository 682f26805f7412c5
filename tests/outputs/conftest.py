import pytest

from kgtoolkit import Document, Finding, Result
from kgtoolkit.results import Counts


@pytest.fixture
def wrong():
    """Makes the result of "Bob Dylan was born in Chicago.", with any id and any name for Duluth."""

    def wrong(id="1", duluth="Duluth", anomaly=0.99, text="Bob Dylan was born in Chicago."):
        claim = {"subject": "Q392", "relation": "P19", "value": "Q1297", "expected": ("Q485708",)}
        why = f"the graph gives Bob Dylan's place of birth as {duluth}"
        evidence = (("Q392", "P19", "Q485708"),)
        mentions = (
            Finding(0, 9, "Bob Dylan", "Q392", 0.03),
            Finding(22, 29, "Chicago", "Q1297", anomaly, "contradicted", **claim, evidence=evidence, explanation=why),
        )
        labels = {"Q392": "Bob Dylan", "Q1297": "Chicago", "P19": "place of birth", "Q485708": duluth}
        result = Result(id, anomaly, None, 1 - anomaly, True, True, Counts(contradicted=1), mentions, labels)
        return result.of(Document(id, text))

    return wrong
