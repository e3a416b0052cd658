"""Turns runs into medians and ratios, and prints them as Markdown."""

import html
import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from bench.engines import Run

HEADER = "| Work | Peer | Ours, ms | Peer, ms | Wall | CPU | Memory | Ours, MB |\n|---|---|--:|--:|--:|--:|--:|--:|"


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    memory: float

    @staticmethod
    def median(runs: Sequence[Run]) -> "Cost":
        return Cost(*(statistics.median(getattr(run, name) for run in runs) for name in ("wall", "cpu", "memory")))


@dataclass(frozen=True)
class Result:
    """One piece of work, as we and a peer did it."""

    name: str
    peer_name: str
    ours: Cost
    peer: Cost

    @property
    def ratio(self) -> float:
        return self.ours.wall / self.peer.wall

    def row(self) -> str:
        cells = [
            self.name.replace("|", r"\|"),
            self.peer_name,
            f"{self.ours.wall * 1000:.0f}",
            f"{self.peer.wall * 1000:.0f}",
        ]
        ratios = [self.ratio, self.ours.cpu / self.peer.cpu, self.ours.memory / self.peer.memory]
        cells += ["" if math.isnan(ratio) else f"{ratio:.2f}" for ratio in ratios]
        cells.append("" if math.isnan(self.ours.memory) else f"{self.ours.memory / 2**20:.0f}")
        return "| " + " | ".join(cells) + " |"


def total(name: str, results: Sequence[Result]) -> Result:
    def add(costs: list[Cost]) -> Cost:
        return Cost(sum(c.wall for c in costs), sum(c.cpu for c in costs), max(c.memory for c in costs))

    return Result(
        f"{name} in total",
        results[0].peer_name,
        add([result.ours for result in results]),
        add([result.peer for result in results]),
    )


def geometric_mean(name: str, results: Sequence[Result]) -> Result:
    def mean(costs: list[Cost]) -> Cost:
        columns = zip(*((cost.wall, cost.cpu, cost.memory) for cost in costs), strict=True)
        return Cost(*map(statistics.geometric_mean, columns))

    worst = max(results, key=lambda result: result.ratio)
    return Result(
        f"{name}, mean of {len(results)} (worst: {worst.name.removeprefix(name).strip()}, {worst.ratio:.2f})",
        worst.peer_name,
        mean([result.ours for result in results]),
        mean([result.peer for result in results]),
    )


def chart(results: Sequence[Result]) -> str:
    """An SVG of the wall-time ratios on a logarithmic axis. Bars to the left of the line are wins."""
    line, middle, per_doubling = 24, 760, 50
    parts = ['<rect width="100%" height="100%" fill="white"/>']
    for i, result in enumerate(results, 1):
        length = max(-4, min(4, math.log2(result.ratio))) * per_doubling
        colour = "#2a7f62" if length <= 0 else "#b5482a"
        parts += [
            f'<text x="8" y="{i * line}">{html.escape(f"{result.name} / {result.peer_name}")}</text>',
            f'<rect x="{middle + min(length, 0):.0f}" y="{i * line - 13}" width="{abs(length):.0f}" height="16"'
            f' fill="{colour}"/>',
            f'<text x="{middle + max(length, 0) + 6:.0f}" y="{i * line}">{result.ratio:.2f}×</text>',
        ]
    height = (len(results) + 1) * line
    parts.append(f'<line x1="{middle}" x2="{middle}" y1="0" y2="{height}" stroke="black"/>')
    size = f'width="1020" height="{height}" font-family="sans-serif" font-size="13"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {size}>', *parts, "</svg>", ""])
