"""RDF triples, whatever their syntax, as names and facts. Wikibase's own go to `wikibase_rdf`."""

import re
from hashlib import sha256
from io import BufferedReader

from pyoxigraph import BlankNode, Literal, NamedNode, Quad

from kgtoolkit.kg.readers import wikibase
from kgtoolkit.kg.readers.batch import WIKIDATA_IRI, Batch, Reading, Rows, name_in, readable
from kgtoolkit.kg.readers.cells import names_a_value, takes_years
from kgtoolkit.kg.readers.wikibase_rdf import TERMS, TYPE, XSD, WikibaseTriples, in_language, rdf_time
from kgtoolkit.kg.stores.manifest import TRIPLES
from kgtoolkit.kg.values import Kind, quantity_of
from kgtoolkit.kg.vocabulary import Vocabulary

_OWL = "http://www.w3.org/2002/07/owl#"
_CONSTRAINTS = {
    f"{_OWL}FunctionalProperty": Vocabulary().single_value[0],
    f"{_OWL}SymmetricProperty": Vocabulary().symmetric[0],
}
_PROPERTY = re.compile(r"http://www\.w3\.org/.*#\w*Property")
_NUMBER = re.compile(r"decimal|double|float|.*[iI]nteger|(?:unsigned)?(?i:int|long|short|byte)")
_TIME = ("date", "dateTime", "dateTimeStamp", "gYear", "gYearMonth")
_wikidata = re.compile(WIKIDATA_IRI).fullmatch


def context_of(stream: BufferedReader) -> str:
    """A scope for the file's blank nodes that a second ingest gets too, and whether a Wikibase wrote it."""
    head = stream.peek()
    return sha256(head[:4096]).hexdigest()[:8] + " wikibase" * (b"//wikiba.se/ontology" in head)


class Triples:
    def __init__(self, reading: Reading, context: str) -> None:
        self.rows, self._language = Rows(TRIPLES), reading.language
        self._scope, _, is_wikibase = context.partition(" ")
        self._wikibase = WikibaseTriples(self.rows, reading.language, bool(is_wikibase))
        self._guessed: set[tuple[bool, str]] = set()

    def take(self) -> Batch:
        self._guessed.clear()
        return self.rows.take()

    def blank(self, node: BlankNode) -> str:
        return node.value

    def _id(self, node: NamedNode | BlankNode, is_relation: bool = False) -> str:
        if isinstance(node, BlankNode):
            return f"_:{self._scope}-{self.blank(node)}"
        if match := _wikidata(iri := node.value):
            return match[1]
        if (is_relation, iri) not in self._guessed:
            self._guessed.add((is_relation, iri))
            self.rows.guess(iri, readable(iri) if is_relation else name_in(iri), is_relation)
        return iri

    def add(self, triple: Quad) -> None:
        subject, relation, value = triple.subject, triple.predicate.value, triple.object
        if not isinstance(subject, NamedNode | BlankNode) or not isinstance(value, NamedNode | BlankNode | Literal):
            self.rows.skipped["statements about statements"] += 1
        elif self._wikibase.add(subject, relation, value):
            return
        elif isinstance(value, Literal):
            self._add_literal(subject, triple.predicate, value)
        elif relation == TYPE and _PROPERTY.fullmatch(value.value):
            self.rows.name(id := self._id(subject, True), is_relation=True)
            if value.value in _CONSTRAINTS:
                self.rows.guess(Vocabulary().constraint[0], "property constraint")
                self.rows.fact(id, Vocabulary().constraint[0], Kind.ENTITY, _CONSTRAINTS[value.value])
        else:
            self.rows.fact(self._id(subject), self._id(triple.predicate, True), Kind.ENTITY, self._id(value))

    def _add_literal(self, subject: NamedNode | BlankNode, relation: NamedNode, literal: Literal) -> None:
        text, datatype = literal.value, literal.datatype.value.removeprefix(XSD)
        if not in_language(literal.language and literal.language.split("-")[0], self._language.split("-")[0]):
            self.rows.skipped[wikibase.FOREIGN] += 1
        elif relation.value in TERMS:
            if text.strip():
                self.rows.term(self._id(subject), TERMS[relation.value], text.strip())
        elif datatype in _TIME or _NUMBER.fullmatch(datatype):
            is_year = datatype not in _TIME and names_a_value(relation.value) and takes_years(relation.value, [text])
            kind = Kind.TIME if is_year or datatype in _TIME else Kind.QUANTITY
            if value := rdf_time(text.strip()) if kind == Kind.TIME else quantity_of(text):
                self.rows.fact(self._id(subject), self._id(relation, True), kind, str(value))
            else:
                self.rows.skipped[wikibase.UNREADABLE] += 1
        else:
            self.rows.fact(self._id(subject), self._id(relation, True), Kind.TEXT, text)


def cause_of(error: SyntaxError) -> str:
    return re.sub(r"^Parser error (?:at|between) .*?: ", "", error.msg)
