"""The figures as an SVG bar chart: a panel for each workload, each with its own linear scale."""

from collections.abc import Sequence
from xml.sax.saxutils import escape

from field.markdown import heading
from field.results import Results, Timed, spell_seconds
from field.tools import OURS
from field.workloads import Workload

COLUMNS, PANEL, LABEL, BAR, ROW, HEAD, MARGIN = 2, 450, 186, 180, 21, 46, 16
# It paints its own background, since a page's theme need not be the one that the browser tells an image.
STYLE = """
  svg { --paper: #fff; --ink: #1f2328; --faint: #59636e; --ours: #0969da; --peer: #9aa4af }
  @media (prefers-color-scheme: dark) {
    svg { --paper: #0d1117; --ink: #f0f6fc; --faint: #9198a1; --ours: #4493f8; --peer: #59636e }
  }
  .paper { fill: var(--paper, #fff) }
  text { font: 12px system-ui, sans-serif; fill: var(--ink, #1f2328) }
  .title { font-size: 14px; font-weight: 600 }
  .note, .floor text { fill: var(--faint, #59636e) }
  .ours text { font-weight: 600 }
  .ours rect { fill: var(--ours, #0969da) }
  .peer rect { fill: var(--peer, #9aa4af) }
  .floor rect { fill: none; stroke: var(--faint, #59636e) }
  .floor text { font-style: italic }
"""


def bar(timed: Timed, longest: float, y: int) -> str:
    kind = "ours" if timed.tool is OURS else "floor" if timed.tool.floor_of else "peer"
    width = max(1.5, BAR * timed.seconds / longest)
    return (
        f'<g class="{kind}">'
        f'<text x="{LABEL - 8}" y="{y + 11}" text-anchor="end">{escape(timed.tool.title)}</text>'
        f'<rect x="{LABEL}" y="{y}" width="{width:.1f}" height="14"/>'
        f'<text x="{LABEL + width + 6:.1f}" y="{y + 11}">{spell_seconds(timed)}</text></g>'
    )


def panel(results: Results, work: Workload, x: int, y: int) -> str:
    bars, lead = results.timed(work), results.lead(work)
    note = "" if lead is None else f"{lead:.1f} times the best peer's speed"
    return "\n".join(
        [
            f'<g transform="translate({x} {y})">',
            f'<text class="title" y="14">{escape(heading(results, work))}</text>',
            f'<text class="note" y="31">{note}</text>',
            *(bar(timed, bars[-1].seconds, HEAD - 6 + n * ROW) for n, timed in enumerate(bars)),
            "</g>",
        ]
    )


def chart(results: Results, works: Sequence[Workload]) -> str:
    parts, y = [], MARGIN
    for first in range(0, len(works), COLUMNS):
        row = works[first : first + COLUMNS]
        parts += [panel(results, work, MARGIN + n * PANEL, y) for n, work in enumerate(row)]
        y += HEAD + ROW * max(len(results.timed(work)) for work in row) + MARGIN
    legend = "Shorter is faster. Each panel has its own scale. Hollow bars are floors, not peers."
    width, height = COLUMNS * PANEL + MARGIN, y + 2 * MARGIN
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"'
            f' viewBox="0 0 {width} {height}" role="img">',
            "<title>The time that icekeel and its peers take for each workload</title>",
            f"<style>{STYLE}</style>",
            f'<rect class="paper" width="{width}" height="{height}" rx="6"/>',
            *parts,
            f'<text class="note" x="{MARGIN}" y="{y + 12}">{legend}</text>',
            "</svg>\n",
        ]
    )
