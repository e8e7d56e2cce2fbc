"""The manual's links lead somewhere, its generated table is current, and the README's example runs."""

import re

from pagebind.backends.kernels.manual.modules import modules_page
from pagebind.project.inputs import Inputs
from pagebind.project.locations import Locations


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_to_a_file_and_a_heading(root):
    broken = []
    for page in [root / "README.md", *root.glob("docs/*.md")]:
        for file, anchor in re.findall(r"\]\((?!https?:)([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
            target = page.parent / file if file else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append((page.name, file, anchor))
    assert broken == []


def test_the_readme_lists_every_page(root):
    readme = (root / "README.md").read_text()
    assert [page.name for page in root.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []


def test_the_readmes_example_runs(root, capsys):
    (example,) = re.findall(r"```python\n(.*?)```", (root / "README.md").read_text(), re.DOTALL)
    exec(example, {})
    assert capsys.readouterr().out == "(32, 1) penlight.Size([16, 8])\n"


def test_the_table_of_modules_is_current(root):
    assert (root / "docs/modules.md").read_text() == modules_page(Inputs(Locations.find())), (
        "run make references"
    )
