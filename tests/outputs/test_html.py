import itertools

from hypothesis import given, settings
from hypothesis import strategies as st

from kgtoolkit import Finding, Results
from kgtoolkit.outputs import html
from kgtoolkit.outputs.drawing import draw
from kgtoolkit.outputs.marks import Mark, segments

MARKUP = '"><img src=x onerror=alert(1)></script>'
quick = settings(max_examples=60, derandomize=True, deadline=None)


def test_markup_in_a_text_an_id_or_a_label_stays_text(tmp_path, wrong):
    result = wrong(MARKUP, MARKUP, text=f"Bob Dylan was born in Chicago. {MARKUP}")
    Results([result]).report(tmp_path / "report.html")
    for shown in ((tmp_path / "report.html").read_text(), result._repr_html_(), html.checked_text(result)):
        assert "<img" not in shown
        assert shown.count("&lt;img src=x") >= 2


def test_only_wikidata_ids_link_to_wikidata(wrong):
    shown = html.checked_text(wrong(duluth="Q485708"))
    assert "wikidata.org/wiki/Q392" in shown and "wikidata.org/wiki/Property:P19" in shown
    assert "wiki/Q485708" not in shown


def test_a_notebook_shows_the_first_results_marked_up(wrong):
    shown = Results([wrong()] * 25)._repr_html_()
    assert shown.count('class="mark contradicted"') == 20
    assert "5 more" in shown


@quick
@given(
    st.text("ab😀", min_size=20, max_size=20), st.lists(st.tuples(st.integers(0, 15), st.integers(1, 5), st.booleans()))
)
def test_segments_give_back_the_text_whatever_overlaps(text, spans):
    found = [
        Mark(Finding(start, start + size, text[start : start + size], None, 0), "contradicted" if grave else "name")
        for start, size, grave in spans
    ]
    pieces = list(segments(text, found))
    assert "".join(piece for piece, _ in pieces) == text
    shown = [(piece, found[index]) for piece, index in pieces if index is not None]
    assert all(piece == mark.mention.text for piece, mark in shown)
    assert any(mark.kind == "contradicted" for _, mark in shown) == any(grave for *_, grave in spans)


@quick
@given(st.lists(st.tuples(st.sampled_from("sabcv"), st.just("r"), st.sampled_from("sabcdev")), min_size=1))
def test_a_drawing_holds_the_claim_and_no_two_nodes_overlap(facts):
    finding = Finding(0, 1, "v", "v", 1, "contradicted", "s", "r", "v", evidence=tuple(facts))
    drawing = draw(finding, lambda node: node * 60)
    assert {"subject", "value"} <= {node.role for node in drawing.nodes}
    assert all(node.x >= node.width / 2 and node.x + node.width / 2 <= drawing.width for node in drawing.nodes)
    for one, other in itertools.combinations(drawing.nodes, 2):
        assert one.y != other.y or abs(one.x - other.x) >= (one.width + other.width) / 2
