"""The help of `agc run`, which has too many options for one list."""

import textwrap
from typing import Any

from typer.core import TyperCommand

from agdsl.options import OPTIONS, spelling

_COMMON = {
    "Reading the data": ("input", "column", "encoding"),
    "What you know": ("known", "dictionary", "param"),
    "How long it runs": ("sweeps", "chains", "seed"),
    "Results": ("format", "out", "gold"),
}
EVERY_OPTION = "--help-all"


class GroupedHelp(TyperCommand):
    """It explains the options that most runs need, and only names the others."""

    explains_all = False

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        self.explains_all = EVERY_OPTION in args
        return super().parse_args(ctx, ["--help"] if self.explains_all else args)

    def format_options(self, ctx: Any, formatter: Any) -> None:
        records: dict[Any, Any] = {each.name: each.get_help_record(ctx) for each in self.params}
        for title, names in {"Arguments": ("grammar", "data"), **_COMMON}.items():
            with formatter.section(title):
                formatter.write_dl([records.pop(name) for name in names])
        for panel in dict.fromkeys(option.panel for option in OPTIONS.values()):
            others = [name for name in records if OPTIONS[name].panel == panel]
            with formatter.section(f"More on {panel.lower()}"):
                if self.explains_all:
                    formatter.write_dl([records[name] for name in others])
                else:
                    _write_flags(formatter, [f"--{spelling(name)}" for name in others])
        if not self.explains_all:
            formatter.write_paragraph()
            formatter.write_text(f"`{ctx.command_path} {EVERY_OPTION}` explains these too.")


def _write_flags(formatter: Any, flags: list[str]) -> None:
    """The formatter's own wrapping would break a flag at a hyphen."""
    indent = " " * formatter.current_indent
    lines = textwrap.wrap("  ".join(flags), formatter.width - len(indent), break_on_hyphens=False)
    formatter.write("".join(f"{indent}{line}\n" for line in lines))
