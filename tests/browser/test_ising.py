import json
from xml.etree import ElementTree

from benchmarks.simulated import responses
from tests.conftest import REFERENCE

SMALL = (REFERENCE / "ising-small.csv").read_bytes()


def test_it_opens_on_the_simulated_cars(arrive):
    user = arrive("ising")
    assert "Simulated from" in user.text(".file-name")
    picture = "".join(ElementTree.fromstring(user.download("Download the diagram as SVG")).itertext())
    assert all(word in picture for word in ("Advanced", "Economical", "Practical", "Sporty", "Pearson"))
    user.click("Green")
    assert "Environmentally friendly" in user.text(".sheet")
    user.click("Two directions", "tab")
    assert user.download("Download the asymmetric weights as PNG").startswith(b"\x89PNG")
    user.click("What if", "tab")
    user.click("Green on")
    assert "Exact." in user.text(".chances")
    rows = [line.split(",") for line in user.download("Download the probabilities as CSV").decode().splitlines()]
    mean, chance = next(map(float, row[2:4]) for row in rows if row[0] == "Environmentally friendly")
    assert chance > 2 * mean


def test_one_upload_serves_both_pages_and_the_bootstrap_outlasts_a_reload(arrive):
    user = arrive("patterns")
    user.upload(SMALL)
    user.click("Ising", "link")
    assert "Edges 9" in user.text(".facts")
    user.click("Nodes", "tab")
    user.paste("Group of v02", "<i>A</i>\nB\n")
    user.click("Bootstrap", "tab")
    user.page.get_by_label("Resamples").first.fill("10000")
    user.click("Drop cases")
    user.page.get_by_text("of 10,000").wait_for()
    user.set("Gamma", 0.5)
    assert "Edges 7" in user.text(".facts")
    user.click("Cancel")
    user.page.get_by_label("Resamples").first.fill("100")
    user.click("Run the bootstrap")
    user.reload()
    user.page.get_by_text("From 100 resamples with γ = 0.5").wait_for()
    saved = user.download("Save the fit")
    assert json.loads(saved)["groups"] == {"v02": "<i>A</i>", "v03": "B"}

    other = arrive("ising")
    other.control("Open a fit").set_input_files({"name": "fit.json", "mimeType": "application/json", "buffer": saved})
    other.page.get_by_text("A saved fit").wait_for()
    other.settle()
    assert other.download("Save the fit") == saved
    other.set("Gamma", 0.25)
    assert "Edges 9" in other.text(".facts")


def test_large_data_are_estimated_as_a_job(arrive):
    user = arrive("ising")
    user.upload(responses(60, 260).to_csv(index=False))
    user.click("Estimate the network")
    user.page.get_by_text("Ising network:").wait_for(timeout=60_000)
    assert "more variables than respondents" in user.text(".controls")
