"""The hybrid page without a browser, and the other pages on a hybrid model."""

from hypothesis import given, settings
from hypothesis import strategies as st

from gadgets.pages import model_files
from gadgets.pages.hybrid import questions
from models.examples import HYBRID, example
from tests.visitor import Visitor


@settings(max_examples=50)
@given(
    st.sampled_from(HYBRID),
    st.sampled_from(["answers", "compare", "cut"]),
    st.sampled_from(["question", "edit"]),
    st.data(),
)
def test_any_use_of_the_controls_gives_a_page_or_a_message(tmp_path_factory, name, view, side, data):
    visitor = Visitor(tmp_path_factory.mktemp("store"), example(name), "hybrid")
    visitor.wander(data, questions.choose_view(view), questions.choose_side(side), steps=8)
    assert "NaN" not in "".join(visitor.trees)


@settings(max_examples=50)
@given(st.sampled_from(HYBRID), st.sampled_from(["network", "compensatory", "regression", "mirt", ""]), st.data())
def test_other_pages_take_a_hybrid_model(tmp_path_factory, name, page, data):
    visitor = Visitor(tmp_path_factory.mktemp("store"), example(name), page)
    visitor.wander(data, steps=10)
    assert "NaN" not in "".join(visitor.trees)


def test_saving_asks_about_constants_on_trial(tmp_path):
    visitor = Visitor(tmp_path, example("rods"), "hybrid")
    visitor.do(questions.try_constant(("mu", "s1"), 6.0))
    assert visitor.model == example("rods")
    assert "not yet confirmed" in visitor.do(model_files.save(".json", None))
    visitor.do(model_files.save(".json", True))
    assert '"s1": 6.0' in visitor.file["content"]
