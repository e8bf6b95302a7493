"""A model's tables as BIF, XMLBIF, XDSL or NET, through pgmpy's writers."""

import warnings
from xml.etree import ElementTree

import numpy as np

from models.exchange.plain_tables import discrete_nodes, safe_names
from models.exchange.report import Notes
from models.network.distributions import Table
from models.network.model import Model
from models.network.tables import Network

with warnings.catch_warnings():
    # On import pgmpy announces the end of classes that are not used here.
    warnings.simplefilter("ignore", FutureWarning)
    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.models import DiscreteBayesianNetwork
    from pgmpy.readwrite import BIFWriter, NETWriter, XDSLWriter, XMLBIFWriter

# pyAgrum reads numbers in single precision, and fails on one too small for that.
_SMALLEST = 1e-37
_BOXES_ACROSS = 8
# pgmpy's BIF reader finds these in the middle of a name.
_BIF_WORDS = "table|default|variable|probability"


class _ExactNetWriter(NETWriter):  # type: ignore[misc]
    def net_cpd(self, var_name: str) -> str:
        """pgmpy's own keeps eight decimals, which would make a rare state impossible."""
        return str(np.moveaxis(self.tables[var_name], 0, -1).tolist()).translate(str.maketrans("[]", "()", ","))


def write(model: Model, extension: str, notes: Notes) -> bytes:
    network = _network(model, _BIF_WORDS * (extension == ".bif"), notes)
    if extension != ".xdsl":
        return str({".bif": BIFWriter, ".net": _ExactNetWriter}.get(extension, XMLBIFWriter)(network)).encode()
    if any(len(node.parents) > 1 for node in model.discrete.values()):
        notes.add("lost", "pyAgrum misreads GeNIe's order of rows under several parents. For pyAgrum, use BIF or NET")
    root = XDSLWriter(network, network_id=network.name).root
    # pgmpy puts the boxes at random on one spot, and keeps only sixteen decimals.
    for place, position in enumerate(root.iter("position")):
        left, top = 20 + 170 * (place % _BOXES_ACROSS), 20 + 90 * (place // _BOXES_ACROSS)
        position.text = f"{left} {top} {left + 150} {top + 50}"
    for cells, table in zip(root.iter("probabilities"), network.get_cpds(), strict=True):
        cells.text = " ".join(map(repr, table.get_values().T.ravel().tolist()))
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, encoding="UTF-8", xml_declaration=True))


def _network(model: Model, unsafe: str, notes: Notes) -> DiscreteBayesianNetwork:
    nodes, tables, network = discrete_nodes(model, notes), Network(model), DiscreteBayesianNetwork()
    names = safe_names((node.name for node in nodes), notes, None, unsafe)
    states = {names[node.name]: list(safe_names(node.states, notes, node.name, unsafe).values()) for node in nodes}
    [network.name] = safe_names([model.name or "model"], Notes(), None, unsafe).values()
    network.add_nodes_from(names.values())
    for node in nodes:
        name, parents, table = names[node.name], [names[parent] for parent in node.parents], tables.table(node.name)
        network.add_edges_from([(parent, name) for parent in parents])
        cells = np.where(table > 0, np.maximum(table, _SMALLEST), 0).T
        family = {member: states[member] for member in (name, *parents)}
        network.cpds.append(
            TabularCPD(
                name, len(node.states), cells, parents or None, [len(states[own]) for own in parents] or None, family
            )
        )
        if not isinstance(node.distribution, Table):
            notes.add("lost", "Parameters, whose tables are written in their place", node.name)
        if node.values or node.bounds or node.title or node.description or node.labels or node.prior_weight:
            notes.add("lost", "State values, bounds, titles, labels and prior weights", node.name)
    return network
