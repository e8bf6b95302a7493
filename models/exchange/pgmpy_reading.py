"""BIF, XMLBIF, XDSL and NET, through pgmpy's readers.

Those readers skip or misread some of what the formats allow. So each file is first brought into the plain form
that they know, and what has no such form is refused.
"""

import math
import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np

from models.data import cells
from models.errors import ModelError, ThetalabError, quoted
from models.exchange.plain_tables import stored_table
from models.exchange.report import Notes
from models.exchange.sources import Source
from models.network.model import Model, Node
from models.network.record import repeated

with warnings.catch_warnings():
    # On import pgmpy announces the end of classes that are not used here.
    warnings.simplefilter("ignore", FutureWarning)
    from pgmpy.readwrite import BIFReader, NETReader, XDSLReader, XMLBIFReader

_STRING = r'"(?:[^"\\]|\\.)*+"'


_KEYWORDS = "table|default|variable|probability|property|node|potential|decision|utility|function|instance|data|states"


class _Found(NamedTuple):
    name: str
    states: Mapping[str, Sequence[str]]
    parents: Mapping[str, Sequence[str]]
    tables: Mapping[str, Any]
    """States × rows."""


def read(source: Source, notes: Notes) -> Model:
    title, reader = _READERS[source.extension]
    try:
        found = reader(source)
    except ElementTree.ParseError as error:
        raise ModelError(f"{source.name}: this is not valid XML: {error}.") from None
    except ThetalabError as error:
        raise ModelError(f"{source.name}: {error}") from None
    # pgmpy's readers have no errors of their own: a fault in the file surfaces as any of Python's.
    except Exception as error:
        raise ModelError(f"{source.name}: this cannot be read as {title} ({type(error).__name__}: {error}).") from None
    if not found.states:
        raise ModelError(f"{source.name}: there are no {title} nodes in it.")
    nodes = []
    if source.extension != ".bif" and re.search(r"<comment>|\blabel\s*=\s*\"[^\"]|<PROPERTY>\w", source.text()):
        notes.add("lost", "Labels, comments and positions")
    for name in found.tables.keys() - found.states.keys():
        notes.fault(source.name, f'there is a table for "{name}", which is not a node.')
    for name, states in found.states.items():
        with notes.at(source.name):
            if not any(states):
                states = [f"state{place}" for place in range(len(states))]
                notes.add("defaults", "States without names are numbered", name)
            parents = list(found.parents.get(name, ()))
            if unknown := [parent for parent in parents if parent not in found.states]:
                raise ModelError(f'"{name}" has the parent {quoted(unknown)}, which is not a node.')
            if name not in found.tables:
                raise ModelError(f'"{name}" has no table.')
            shape = (math.prod(len(found.states[parent]) for parent in parents), len(states))
            table = stored_table(np.asarray(found.tables[name], dtype=float).T.ravel(), name, shape, notes)
            nodes.append(
                Node.checked(
                    {"name": name, "states": states, "parents": parents, "distribution": {"table": table.tolist()}}
                )
            )
    notes.check()
    notes.add("read", f"{title}, as plain tables with the states from highest to lowest", source.name)
    return Model.empty().changed(name=found.name or source.name.rpartition(".")[0], nodes=nodes)


class _Masked:
    """A text without comments, and with a plain word in place of each quoted string and each `awkward` word."""

    def __init__(self, text: str, comments: str, awkward: str) -> None:
        self._strings: dict[str, str] = {}
        words: dict[str, str] = {}

        def masked(match: re.Match[str]) -> str:
            if match["comment"]:
                return " "
            own = match["word"] or re.sub(r"\\(.)", r"\1", match[0][1:-1])
            if re.fullmatch(r"[A-Za-z0-9_]+", own) and not re.fullmatch(f"{awkward}|{_KEYWORDS}", own):
                return own
            word = words.setdefault(own, f"masked__{len(words)}")
            self._strings[word] = own
            return word

        pattern = rf"{_STRING}|(?P<comment>{comments})|(?<![\w.])(?P<word>{awkward})"
        self.text = re.sub(pattern, masked, text, flags=re.DOTALL)

    def word(self, masked: str) -> str:
        return self._strings.get(masked, masked)

    def restored(
        self, name: str | None, states: Mapping[str, Any], parents: Mapping[str, Any], tables: Mapping[str, Any]
    ) -> _Found:
        own = self.word
        return _Found(
            own(name or ""),
            {own(node): list(map(own, words)) for node, words in states.items()},
            {own(node): list(map(own, words)) for node, words in parents.items()},
            {own(node): table for node, table in tables.items()},
        )


def _check_numbers(name: str, text: str, rows: Sequence[str] = ()) -> None:
    for word in text.split():
        if cells.number(word.lower()) is None:
            raise ModelError(f'the table of "{name}" has "{word[:30]}", which is not a number.')
    if repeated(rows):
        raise ModelError(f'the table of "{name}" has a row twice.')


class _QuickBifReader(BIFReader):  # type: ignore[misc]
    """pgmpy takes a second to build its grammars, and would do so for each file."""

    get_variable_grammar = staticmethod(cache(lambda: BIFReader.get_variable_grammar(None)))
    get_probability_grammar = staticmethod(cache(lambda: BIFReader.get_probability_grammar(None)))


def _bif(source: Source) -> _Found:
    masked = _Masked(
        source.text(), r"//[^\n]*|/\*.*?(?:\*/|\Z)", r"(?!(?:table|default)\b)[\w.-]*?(?:table|default)[\w.-]*"
    )
    text = " ".join(re.sub(r"(?<=[{;])\s*property\b[^;]*;", " ", masked.text).split())
    if re.search(r"[{;] ?default\b", text):
        raise ModelError("default rows are not read. Write each row out.")
    for head, body in re.findall(r"\bprobability ?\( ?([^ |)]+)[^{]*\{([^}]*)", text):
        rows = re.findall(r"\(([^)]*)\)", body.replace(" ", ""))
        _check_numbers(masked.word(head), re.sub(r"\([^)]*\)|\btable\b|[,;]", " ", body), rows)
    # A block must end its line, and its rows must begin theirs.
    text = re.sub(r"\}(?! ?;)", "}\n", re.sub(r"\) ?\{", ") {\n", text))
    reader = _QuickBifReader(string=re.sub(r"\A ?network[^{]*\{[^}]*\}", "", text) + "\n")
    name = re.match(r" ?network ([^{ ]+)", text)
    return masked.restored(
        name[1] if name else "", reader.variable_states, reader.variable_parents, reader.variable_cpds
    )


class _LinearNetReader(NETReader):  # type: ignore[misc]
    def get_states(self) -> dict[str, list[str]]:
        """pgmpy's own scans the whole file again for each node."""
        blocks = re.findall(r"\bnode ([\w-]+) ?\{([^}]*)\}", self.network)
        return {
            name: re.findall(r'[^\s",]+', "".join(re.findall(r"\bstates ?= ?\(([^)]*)\)", body)))
            for name, body in blocks
        }


def _net(source: Source) -> _Found:
    masked = _Masked(source.text(), r"%[^\n]*", r"(?=[\w.]*?(?:\.|[^\x00-\x7f]))[^\W\d][\w.]*")
    text = " ".join(masked.text.split())
    if others := re.findall(r"\b(?:decision|utility|continuous node|function|instance) ([\w-]+) ?[{:]", text):
        raise ModelError(f"{quoted(others)}: only discrete chance nodes can be read.")
    potentials = re.findall(r"\bpotential ?(\([^)]*\)) ?\{([^}]*)\}", text)
    plain = [
        f"node {name} {{{' '.join(re.findall(r'(?<![A-Za-z_])states ?=[^;]*;', body))}}}"
        for name, body in re.findall(r"\bnode ([\w-]+) ?\{([^}]*)\}", text)
    ]
    for head, body in potentials:
        if not (data := re.search(r"\bdata ?=([^;]*);", body)):
            raise ModelError(f"the potential {head} has no data.")
        _check_numbers(masked.word(re.split(r"[ |)]", head.strip("( "))[0]), re.sub(r"[()]", " ", data[1]))
        plain.append(f"potential {head} {{data = {data[1].replace('(', ' ').replace(')', ' ')};}}")
    reader = _LinearNetReader(string="\n".join(["net {}", *plain]))
    return masked.restored("", reader.variable_states, reader.variable_parents, reader.variable_cpds)


def _xml(source: Source) -> ElementTree.Element:
    if "<!ENTITY" in source.text():
        raise ModelError("XML entities are not read.")
    root = ElementTree.fromstring(source.content())
    for element in root.iter():
        element.text = " ".join((element.text or "").split())
    return root


def _xmlbif(source: Source) -> _Found:
    root = _xml(source)
    if root.tag == "smile":
        return _xdsl(source)
    if others := [
        own.findtext("NAME", "") for own in root.iter("VARIABLE") if own.get("TYPE", "nature").lower() != "nature"
    ]:
        raise ModelError(f"{quoted(others)}: decision and utility nodes cannot be read.")
    reader = XMLBIFReader(string=ElementTree.tostring(root, encoding="unicode"))
    return _Found(reader.network_name, reader.variable_states, reader.variable_parents, reader.variable_CPD)


def _xdsl(source: Source) -> _Found:
    root = _xml(source)
    nodes = root.findall("nodes/*")
    if others := [f"{node.get('id')} ({node.tag})" for node in nodes if node.tag not in ("cpt", "deterministic")]:
        raise ModelError(f"{quoted(others)}: only chance and deterministic nodes can be read. Convert these in GeNIe.")
    if twice := repeated(node.get("id", "") for node in nodes):
        raise ModelError(f"more than one node is named {twice}.")
    if root.find("dynamic") is not None:
        raise ModelError("dynamic networks cannot be read.")
    for node in nodes:
        node[:] = [part for part in node if part.tag != "parents" or part.text]
        if node.tag == "deterministic":
            states, outcomes = (
                [state.get("id") for state in node.findall("state")],
                node.findtext("resultingstates", "").split(),
            )
            node.tag = "cpt"
            ElementTree.SubElement(node, "probabilities").text = " ".join(
                str(int(state == own)) for own in outcomes for state in states
            )
    _undo_agrum_s_order(root)
    reader = XDSLReader(string=ElementTree.tostring(root, encoding="unicode"))
    for name, columns in reader.variable_CPD.items():
        if len(set(map(len, columns))) > 1:
            raise ModelError(f'the probabilities of "{name}" do not make whole rows.')
    return _Found(reader.network_name, reader.variable_states, reader.variable_parents, reader.variable_CPD)


def _undo_agrum_s_order(root: ElementTree.Element) -> None:
    """GeNIe varies the last parent fastest. aGrUM, as far as version 3.3, writes the first one fastest."""
    writer = next((own.get("app", "") for own in root.iter("genie")), "")
    several = [own for own in root.iter("parents") if " " in (own.text or "")]
    if writer.startswith("aGrUM") and several:
        if [int(part) for part in re.findall(r"\d+", writer)[:2]] > [3, 3]:
            raise ModelError(f"it is not known in which order {writer} writes XDSL tables. Save it as BIF or NET.")
        for parents in several:
            parents.text = " ".join(reversed((parents.text or "").split()))


_READERS: dict[str, tuple[str, Callable[[Source], _Found]]] = {
    ".bif": ("BIF", _bif),
    ".net": ("Hugin NET", _net),
    ".xdsl": ("GeNIe XDSL", _xdsl),
    **dict.fromkeys((".xml", ".xmlbif", ".bifxml"), ("XMLBIF", _xmlbif)),
}
