"""Usage: plot.py ratios|sizes RESULTS PICTURE.svg

Draws what compare.py printed: a bar for each case, or bandwidth over message size for each library.
"""

import math
import re
import sys
from dataclasses import dataclass
from pathlib import Path

WIDTH = 760
COLORS = ["#e08a2e", "#4f9d69", "#c4504f", "#8769b6", "#4fb0c0", "#777777"]
FERRY_COLOR = "#2b5f9e"


@dataclass(frozen=True)
class Result:
    case: str
    costs: dict[str, float]

    @property
    def ratio(self) -> float:
        return min(cost for name, cost in self.costs.items() if name != "ferry") / self.costs["ferry"]


def read_results(path: Path) -> list[Result]:
    rows = re.findall(r"^(.*?) +\[line \d+\] (.*)$", path.read_text(), re.MULTILINE)
    results = [Result(case, {n: float(c) for n, c in re.findall(r"([\w-]+)=(\d+)", rest)}) for case, rest in rows]
    return [result for result in results if result.costs.get("ferry")]


def text(x: float, y: float, words: str, anchor: str = "start", color: str = "#222") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{color}">{words}</text>'


def line(points: list[tuple[float, float]], color: str = "#ddd", width: float = 1) -> str:
    listed = " ".join(f"{x:.0f},{y:.0f}" for x, y in points)
    return f'<polyline points="{listed}" fill="none" stroke="{color}" stroke-width="{width}"/>'


def picture(height: int, shapes: list[str]) -> str:
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" font-family="sans-serif"'
    background = '<rect width="100%" height="100%" fill="#fff"/>'
    return "\n".join([f'{opening} font-size="11">', background, *shapes, "</svg>\n"])


def draw_ratios(results: list[Result]) -> str:
    def x_of(ratio: float) -> float:
        return 320 + 60 * math.log2(ratio)

    results = [result for result in results if len(result.costs) > 1]
    height = 50 + 14 * len(results)
    shapes = [text(x_of(1), 14, "The best peer's cost over Ferry's")]
    for ratio in 0.5, 1, 2, 4, 8, 16, 32, 64:
        shapes += [line([(x_of(ratio), 36), (x_of(ratio), height)]), text(x_of(ratio), 30, f"{ratio}×", "middle")]
    for row, result in enumerate(results):
        y, end = 46 + 14 * row, x_of(result.ratio)
        shapes += [text(8, y + 4, result.case), line([(x_of(1), y), (end, y)], FERRY_COLOR, 9)]
        shapes.append(text(max(end, x_of(1)) + 4, y + 4, f"{result.ratio:.2f}"))
    return picture(height, shapes)


def draw_sizes(results: list[Result]) -> str:
    def point(size: float, speed: float) -> tuple[float, float]:
        return 60 + 23 * (math.log2(size) - 3), 350 - 80 * (math.log10(speed) + 2)

    shapes = [text(60, 16, "Ping-pong between two ranks: GB/s over message size")]
    for speed in 0.01, 0.1, 1, 10, 100:
        x, y = point(8, speed)
        shapes += [line([(x, y), point(2**28, speed)]), text(x - 8, y + 4, f"{speed}", "end")]
    for power, label in (3, "8 B"), (10, "1 KiB"), (15, "32 KiB"), (20, "1 MiB"), (25, "32 MiB"):
        x, y = point(2**power, 0.01)
        shapes += [line([(x, y), point(2**power, 100)]), text(x, y + 18, label, "middle")]
    for index, name in enumerate(dict.fromkeys(name for result in results for name in result.costs)):
        color = FERRY_COLOR if name == "ferry" else COLORS[index % len(COLORS)]
        costs = [(int(result.case.split()[-1]), result.costs[name]) for result in results if name in result.costs]
        shapes.append(line([point(size, max(size / cost, 0.01)) for size, cost in costs], color, 2))
        shapes.append(text(660, 50 + 16 * index, name, color=color))
    return picture(380, shapes)


if __name__ == "__main__":
    if len(sys.argv) != 4 or sys.argv[1] not in ("ratios", "sizes"):
        sys.exit(__doc__)
    draw = draw_ratios if sys.argv[1] == "ratios" else draw_sizes
    Path(sys.argv[3]).write_text(draw(read_results(Path(sys.argv[2]))))
