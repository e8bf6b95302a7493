from xml.etree import ElementTree

from benchmarks.harness import SERVE, serving

UNTIDY = (
    "Spring test\r\n\r\nid;Größe;<b>b</b>;c\r\n007;yes;no;9\r\n008;no;yes;yes\r\n009;yes;yes;no\r\n010;no;no;yes\r\n"
)


def test_it_opens_on_lsat_and_compares_it_with_a_model(arrive):
    user = arrive("patterns")
    assert "594 of 1,000" in user.text(".facts")
    assert (user.page.locator(".pattern").count(), user.page.locator(".rise").count()) == (30, 2)
    user.choose("Patterns", "all")
    user.click("Total 2")
    assert user.page.locator(".pattern").count() == 10
    user.click("Open the LSAT model")
    assert "E 34.6 z −1.0" in user.page.get_by_role("button", name="00011, 29").text_content()
    user.click("00011, 29")
    assert user.page.locator(".pattern").count() == 4
    assert user.download("Download the diagram for Graphviz").count(b"->") == 3
    assert "Item 3, Item 2" in "".join(ElementTree.fromstring(user.download("Download the diagram as SVG")).itertext())
    assert user.download("Download the diagram as PNG").startswith(b"\x89PNG")


def test_violations_lead_to_rest_score_groups(arrive):
    user = arrive("patterns")
    user.click("Violations", "tab")
    assert "14 → 16\t0.428" in user.text(".view")
    user.click("Draw within rest scores")
    assert "Rest score 3, total 1" in user.page.locator(".canvas").text_content()


def test_an_upload_is_asked_about_corrected_kept_and_private(arrive, tmp_path):
    with serving(SERVE, tmp_path) as address:
        user = arrive("patterns", address)
        user.upload(UNTIDY.encode("cp1252"))
        assert '"c" has "9" in row 4' in user.text(".view")
        user.click('Treat "9" as missing')
        assert "1 of 4 respondents left out" in user.text(".notes")
        user.click("Check and correct")
        user.choose("Role of c", "unused")
        user.reload()
        assert "4 rows of 2 items" in user.text(".notes")
        assert user.text(".items tbody th") == "1. Größe\n2. <b>b</b>"
        assert "data.csv" in arrive("patterns", address, beside=user).text(".file-name")
        assert "LSAT" in arrive("patterns", address).text(".file-name")
        user.upload(UNTIDY.encode("cp1252"))
        assert '"c" has "9" in row 4' in user.text(".view")


def test_a_slow_upload_shows_progress_and_can_be_cancelled(arrive):
    user = arrive("patterns")
    network = user.page.context.new_cdp_session(user.page)
    network.send("Network.enable")
    conditions = {"offline": False, "latency": 0, "downloadThroughput": -1, "uploadThroughput": 200_000}
    network.send("Network.emulateNetworkConditions", conditions)
    file = {"name": "big.csv", "mimeType": "text/csv", "buffer": b"a,b\n" + b"0,1\n" * 1_000_000}
    user.control("Upload data").set_input_files(file)
    user.page.wait_for_selector("progress[value^='0.']")
    user.click("Cancel")
    assert user.page.locator("progress").count() == 0
    assert "LSAT" in user.text(".file-name")
