"""Draws the comparisons as an SVG: a line of three marks for each, on a logarithmic scale."""

import math
from html import escape

from peers import Comparison
from tables import number

LABELS, DECADE, LINE, TOP = 350, 80, 26, 62
SHORTEST = 1e-5
TICKS = {1e-4: "0.1 ms", 1e-3: "1 ms", 1e-2: "10 ms", 1e-1: "0.1 s", 1: "1 s", 10: "10 s"}
FLOOR, OURS, THEIRS = "#999", "#0969da", "#bc4c00"


def place(seconds: float) -> int:
    return round(LABELS + DECADE * math.log10(max(seconds, SHORTEST) / SHORTEST))


def text(x: int, y: int, words: str, anchor: str = "start") -> str:
    return f'<text x="{x}" y="{y + 4}" text-anchor="{anchor}">{escape(words)}</text>'


def mark(x: int, y: int, colour: str) -> str:
    return f'<circle cx="{x}" cy="{y}" r="{3 if colour == FLOOR else 5}" fill="{colour}"/>'


def svg(comparisons: list[Comparison]) -> str:
    width, height = place(100) + 110, TOP + LINE * len(comparisons)
    parts = [f'<rect width="{width}" height="{height}" fill="white"/>']
    for at, (name, colour) in enumerate([("floor", FLOOR), ("hardpan", OURS), ("peer", THEIRS)]):
        parts += [mark(LABELS + 90 * at, 14, colour), text(LABELS + 90 * at + 10, 14, name)]
    for seconds, name in TICKS.items():
        parts.append(f'<path d="M{place(seconds)} {TOP - 14}V{height}" stroke="#e4e4e4"/>')
        parts.append(text(place(seconds), TOP - 24, name, "middle"))
    for at, each in enumerate(comparisons):
        y, ours, theirs = TOP + LINE * at, place(each.ours.seconds), place(each.theirs.seconds)
        parts += [text(LABELS - 10, y, each.work, "end"), f'<path d="M{ours} {y}H{theirs}" stroke="#bbb"/>']
        parts += [mark(ours, y, OURS), mark(theirs, y, THEIRS)]
        parts += [mark(place(each.floor), y, FLOOR)] if each.floor else []
        parts.append(text(theirs + 10, y, f"{each.peer}, {number(each.speedup)}×"))
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="12">'
    return "\n".join([opening, *parts, "</svg>", ""])
