"""Where each box of a directed graph goes, in layers from the top down (after Sugiyama et al. 1981)."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

_ACROSS, _DOWN, _MARGIN = 12, 36, 10
_PASSAGE = 6

Point = tuple[float, float]


@dataclass(frozen=True)
class Placement:
    corners: dict[str, Point]
    """The top left of each box."""
    routes: dict[tuple[str, str], list[Point]]
    """For each arrow, the points that it passes straight down through, in pairs."""
    width: float
    height: float


def moved(x: float, y: float) -> str:
    """As an SVG transform."""
    return f"translate({x:g} {y:g})"


def layered(parents: Mapping[str, Sequence[str]]) -> list[list[str]]:
    """`parents` lists each node after its own parents. A layer that is full overflows into the next."""
    widest = max(7, math.ceil(1.3 * math.sqrt(len(parents))))
    layers: list[list[str]] = []
    depths: dict[str, int] = {}
    for name, above in parents.items():
        depth = max((depths[parent] + 1 for parent in above), default=0)
        while depth < len(layers) and len(layers[depth]) >= widest:
            depth += 1
        if depth == len(layers):
            layers.append([])
        layers[depth].append(name)
        depths[name] = depth
    return layers


def place(
    layers: Sequence[Sequence[str]], parents: Mapping[str, Sequence[str]], sizes: Mapping[str, Point]
) -> Placement:
    """Arrows that skip a layer get a passage through it, one for all arrows from the same box."""
    depths = {name: depth for depth, layer in enumerate(layers) for name in layer}
    reach = dict(depths)
    for name, above in parents.items():
        for parent in above:
            reach[parent] = max(reach[parent], depths[name] - 1)

    # The centre at which each box's arrows leave each layer: the box itself, and then its passages.
    centres: dict[tuple[str, int], float] = {}
    spans: list[Point] = []
    passing: list[str] = []
    left, right, top = 0.0, 0.0, float(_MARGIN)
    for depth, layer in enumerate(layers):
        sources = {name: parents[name] for name in layer} | {name: [name] for name in passing}
        wanted = {
            name: fmean([centres[source, depth - 1] for source in above] or [0]) for name, above in sources.items()
        }
        order = sorted(sources, key=wanted.__getitem__)
        widths = [_PASSAGE if depths[name] < depth else sizes[name][0] for name in order]
        edge = -(sum(widths) + _ACROSS * (len(order) - 1)) / 2
        left, right = min(left, edge), max(right, -edge)
        for name, width in zip(order, widths, strict=True):
            centres[name, depth] = edge + width / 2
            edge += width + _ACROSS
        spans.append((top, top + max(sizes[name][1] for name in layer)))
        top = spans[-1][1] + _DOWN + min(len(layers[depth + 1]) * 2 if depth + 1 < len(layers) else 0, 20)
        passing = [name for name in order if reach[name] > depth]

    shift = _MARGIN - left
    corners = {
        name: (centres[name, depth] + shift - sizes[name][0] / 2, spans[depth][0]) for name, depth in depths.items()
    }
    routes = {}
    for name, above in parents.items():
        arriving = sorted(above, key=lambda parent: centres[parent, depths[name] - 1])
        for turn, parent in enumerate(arriving):
            first = depths[parent]
            points = [(centres[parent, depth] + shift, y) for depth in range(first, depths[name]) for y in spans[depth]]
            points[0] = (points[0][0], spans[first][0] + sizes[parent][1])
            # Arrowheads sit side by side, so that they can be counted.
            aside = (turn - (len(arriving) - 1) / 2) * min(18, 120 / len(arriving))
            routes[parent, name] = [*points, (centres[name, depths[name]] + shift + aside, spans[depths[name]][0])]
    return Placement(corners, routes, right - left + 2 * _MARGIN, (spans[-1][1] if spans else 0) + _MARGIN)


def arrow_path(points: Sequence[Point]) -> str:
    """Straight down through each layer, curved between them, and ending in an arrowhead."""
    *through, (end_x, end_y) = points
    steps = [f"M{through[0][0]:g} {through[0][1]:g}"]
    for (x, y), (next_x, next_y) in zip(through[1::2], [*through[2::2], (end_x, end_y - 6)], strict=True):
        middle = (y + next_y) / 2
        steps.append(f"V{y:g}C{x:g} {middle:g} {next_x:g} {middle:g} {next_x:g} {next_y:g}")
    return "".join(steps) + "v5m-4 -5l4 5l4 -5"
