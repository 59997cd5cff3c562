"""Analyses as nested boxes in HTML, for notebooks and the report."""

from collections.abc import Sequence
from html import escape
from typing import Any, Protocol

from agdsl.render.drawing import NOT_MATHS, clipped, direction

# The least probability of each shade, from the surest down.
SHADES = (0.95, 0.8, 0.6, 0.0)
ANALYSIS_STYLE = """
.ag-row { line-height: 1.5; margin: 2px 0; text-align: start; }
.ag-span { display: inline-block; vertical-align: top; margin: 2px; padding: 0 4px; color: #1c2430;
  border: 1px solid #8793a3; border-radius: 4px; text-align: center; overflow-wrap: anywhere; }
.ag-span small { display: block; font-size: 10px; line-height: 1.4; color: #434e5e; }
.ag-bare { display: inline-block; vertical-align: top; margin: 3px 2px; overflow-wrap: anywhere;
  white-space: pre-wrap; min-width: 0.6em; }
.ag-shade0 { background: #e6f0fa; border-color: #b5cbe3; }
.ag-shade1 { background: #fdf5d3; border-color: #dfcf86; }
.ag-shade2 { background: #fde0b0; border-color: #dba755; }
.ag-shade3 { background: #f8bba6; border-color: #cf7252; }
"""
_NOTEBOOK_ROWS, _NOTEBOOK_SYMBOLS = 10, 500


class Drawn(Protocol):
    """What a drawing needs of an analysis."""

    @property
    def symbols(self) -> list[str]: ...

    @property
    def spans(self) -> Sequence[Any]: ...

    @property
    def joiner(self) -> str: ...


def analysis_html(analysis: Drawn, labelled: bool, most_symbols: int) -> str:
    """Each span as a box that is shaded by its probability. It needs ANALYSIS_STYLE."""
    symbols = [clipped(symbol) for symbol in analysis.symbols[:most_symbols]]
    spans = [span for span in analysis.spans if span.start < len(symbols)]
    pieces: list[str] = []
    unclosed: list[tuple[int, int, str]] = []  # The start, end and closing tags of each.
    done = 0

    def write_up_to(end: int) -> None:
        nonlocal done
        alone = unclosed and unclosed[-1][:2] == (done, end)
        if text := escape(analysis.joiner.join(symbols[done:end])):
            pieces.append(f"<bdi>{text}</bdi>" if alone else f'<bdi class="ag-bare">{text}</bdi>')
        done = end

    for span in [*spans, None]:
        start = span.start if span else len(symbols)
        while unclosed and unclosed[-1][1] <= start:
            write_up_to(unclosed[-1][1])
            pieces.append(unclosed.pop()[2])
        write_up_to(start)
        if span:
            label = escape(clipped(span.label))
            shade = sum(span.probability < least for least in SHADES)
            title = f"{label}: {span.probability:.0%}"
            pieces.append(f'<span class="ag-span ag-shade{shade}" title="{title}">')
            caption = f'<small dir="ltr">{label}</small>' * labelled
            unclosed.append((start, min(span.end, len(symbols)), f"{caption}</span>"))
    if len(symbols) < len(analysis.symbols):
        pieces.append('<span class="ag-bare">…</span>')
    return f'<div class="ag-row" dir="{direction(symbols)}">{"".join(pieces)}</div>'


def notebook_html(analyses: Sequence[Drawn]) -> str:
    """The first few analyses, with their style."""
    shown = analyses[:_NOTEBOOK_ROWS]
    labelled = len({span.label for analysis in shown for span in analysis.spans}) > 1
    rows = [analysis_html(each, labelled, _NOTEBOOK_SYMBOLS) for each in shown]
    rest = f"The first {len(shown)} of {len(analyses):,} rows" * (len(shown) < len(analyses))
    return f'<style>{ANALYSIS_STYLE}</style><div class="{NOT_MATHS}">{"".join(rows)}{rest}</div>'
