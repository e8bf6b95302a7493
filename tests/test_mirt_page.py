"""The MIRT page, without a browser."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gadgets.pages import shell
from gadgets.pages.mirt import actions
from gadgets.pages.tuning import actions as tuning_actions
from models.examples import example
from tests.models.test_item_response import MODEL
from tests.visitor import Visitor


@settings(max_examples=30)
@given(st.sampled_from(["mirt", "mirt?node=x", "network?node=x", "dpc?node=x"]), st.data())
def test_any_use_of_the_controls_gives_a_page_or_a_message(tmp_path_factory, address, data):
    visitor = Visitor(tmp_path_factory.mktemp("store"), MODEL, address)
    visitor.wander(data, steps=16)
    assert "NaN" not in visitor.do(shell.refresh())


@pytest.mark.parametrize("view", ["item", "curve"])
@pytest.mark.parametrize("level", ["1PL", "2PL", "3PL"])
def test_opening_a_node_and_pressing_ok_changes_nothing(tmp_path, view, level):
    visitor = Visitor(tmp_path, example("tutorial"), "mirt")
    difficulty = actions.set_parameter("b" if view == "curve" else "d", 0.7)
    visitor.do(actions.choose_view(view), actions.choose_model("level", level), difficulty, actions.add_to_network())
    added = visitor.model
    visitor.do(actions.reset(), actions.choose_view("nine"), actions.choose_node("item1"), actions.ok("item1", False))
    assert visitor.model == added
    assert added.node("item1").distribution.d == pytest.approx(0.7 * (1.5 if view == "curve" and level != "1PL" else 1))


def test_a_gadget_sends_an_item_response_node_here(tmp_path):
    visitor = Visitor(tmp_path, MODEL, "offset?node=x")
    assert "Open it in MIRT" in visitor.do(tuning_actions.ok(False))
    assert visitor.model == MODEL
