"""`thetalab infer`"""

import json
from argparse import Namespace
from typing import Any

from gadgets.cli.terminal import print_table
from models.errors import EvidenceError
from models.formats import json_model
from models.network.dibello import state_values
from models.network.edits import intervened
from models.network.evidence import typed_state
from models.network.model import Model
from models.network.summaries import eap_and_sd
from models.network.tables import Network


def run(options: Namespace) -> None:
    model = json_model.read(options.model)
    evidence = _assignments(model, options.evidence)
    model = intervened(model, _assignments(model, options.do))
    nodes = [model.node(name) for name in options.nodes or model.by_name]

    # Imported only now, so that a typing mistake is not made to wait for pgmpy.
    from models.network.inference import posteriors

    found = posteriors(Network(model), evidence, [node.name for node in nodes])
    answers: dict[str, dict[str, Any]] = {}
    for node in nodes:
        eap, sd = eap_and_sd(found[node.name], state_values(node))
        probabilities = dict(zip(node.states, found[node.name].tolist(), strict=True))
        answers[node.name] = {"probabilities": probabilities, "eap": eap, "sd": sd}
    if options.json:
        print(json.dumps({"nodes": answers, "log_likelihood": found.log_evidence}))
        return
    rows = [
        [
            name + (" (observed)" if name in evidence else ""),
            f"{round(answer['eap'], 3) + 0.0: .3f}",
            f"{answer['sd']:.3f}",
            "  ".join(f"{state} {share:.4f}" for state, share in answer["probabilities"].items()),
        ]
        for name, answer in answers.items()
    ]
    print_table(["Node", "EAP", "SD", "Probabilities"], rows)
    if evidence:
        print(f"\nLog-likelihood of the evidence: {found.log_evidence:.4f}")


def _assignments(model: Model, words: list[str]) -> dict[str, str]:
    states: dict[str, str] = {}
    for word in words:
        name, value = _split(model, word)
        state = typed_state(model.node(name), value)
        if states.setdefault(name, state) != state:
            raise EvidenceError(f'"{name}" is given as both "{states[name]}" and "{state}".')
    return states


def _split(model: Model, word: str) -> tuple[str, str]:
    """A name or a state may itself hold "=", so the model decides where to cut."""
    cuts = [(word[:index], word[index + 1 :]) for index, letter in enumerate(word) if letter == "="]
    if not cuts:
        raise EvidenceError(f'"{word}" is not of the form NODE=VALUE.')
    cuts += [(name.strip(), value.strip()) for name, value in cuts]
    named = [cut for cut in cuts if cut[0] in model.by_name]
    return next((cut for cut in named if cut[1] in model.node(cut[0]).states), (named or cuts)[0])
