from models.examples import example
from models.exchange import files
from tests.models.test_exchange import NODES, Q


def test_peanut_tables_open_in_their_gadget_and_export_to_netica(arrive):
    user = arrive("compensatory")
    user.open_files({"a.csv": NODES, "b.csv": Q.replace("1.5", "x")})
    assert "b.csv, row 2, column A.s" in user.alerts()
    assert user.saved() == example("tutorial")
    user.open_files({"a.csv": NODES, "b.csv": Q})
    assert "The link partialCredit" in user.text(".report")
    assert user.value("alpha s") == 1.5
    user.click("Export")
    assert b"lnAlphas" in user.download("Netica .dne")
    user.click("Export")
    assert user.download("Peanut tables, one workbook .xlsx").startswith(b"PK")
    assert "only the states are written" in user.text(".report")


def test_a_table_that_disagrees_is_kept_until_it_is_rebuilt(arrive):
    text = files.write(example("tutorial"), ".dne")[0].decode().replace("thetalab =", "other =")
    user = arrive("")
    user.open_files({"m.dne": text.replace('betas = "list(1.0, 0.0)"', 'betas = "list(2.0, 0.0)"')})
    assert user.saved().node("partial3").distribution.table
    user.click("Rebuild 1 node from the parameters")
    assert user.saved().node("partial3").dibello.transitions["FullCredit"].beta == 2
