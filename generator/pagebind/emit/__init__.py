"""Renders a finished plan to text. Nothing is decided here."""

from __future__ import annotations

import textwrap
from collections.abc import Mapping
from pathlib import Path

import jinja2

from pagebind.emit.tidy import WIDTH, tidy
from pagebind.model.literals import quote
from pagebind.model.plan import Plan, PlannedFile


def render(plan: Plan, templates: Path) -> dict[str, str]:
    """The text of each planned file, by its path in the package."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(templates),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"docstring": docstring, "quote": quote}
    environment.globals["package"] = plan.package
    texts, python = {}, {}
    for file in sorted(plan.files, key=lambda file: file.path):
        if file.source:
            texts[file.path] = file.source.read_text("utf-8")
        else:
            texts[file.path] = environment.get_template(file.template).render(file.context)
            if file.path.endswith((".py", ".pyi")):
                python[file.path] = texts[file.path]
    return texts | tidy(python)


def render_page(template: str, context: Mapping[str, object], templates: Path) -> str:
    """A page of the manual, which belongs to no package."""
    return render(Plan("", (PlannedFile("page", template, context),)), templates)["page"]


def docstring(text: str, indent: int = 0) -> str:
    """A docstring that holds `text` as text, whatever is in it, for a statement indented by `indent`."""
    paragraphs = [" ".join(paragraph.split()) for paragraph in text.strip().split("\n\n")]
    escaped = (
        "".join(c if c.isascii() and c.isprintable() and c != "\\" else ascii(c)[1:-1] for c in paragraph)
        for paragraph in paragraphs
    )
    width = WIDTH - indent - len('""""""')
    body = "\n\n".join(
        textwrap.fill(paragraph.replace('"', '\\"'), width, break_long_words=False, break_on_hyphens=False)
        for paragraph in escaped
    )
    closing = '\n"""' if "\n" in body else '"""'
    return textwrap.indent(f'"""{body}{closing}', " " * indent).lstrip()
