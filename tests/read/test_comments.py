"""Javadoc copies a comment's HTML into the page unchecked, and none of it may cost a member."""

import re

import pytest

from support.javadoc import RELEASES, html, read

CLEAN = read(html(21)).declared
WORDS = {
    "the <title> element": "the <title> element",
    "a <STYLE> or <script> tag": "a <STYLE> or <script> tag",
    "<textarea>, <plaintext> and <xmp>": "<textarea>, <plaintext> and <xmp>",
    "an open <!-- comment": "an open <!-- comment",
    "past </body></html> too": "past </body></html> too",
    "a <style>p { color: red }</style>whole style": "a whole style",
    "a \0null and a \x07bell": "a null and a bell",
    "<table><tr><td><b>left open": "left open",
    "<select><option>a choice": "a choice",
}


def with_comment(release, markup):
    page = html(release)
    assert "Adds one." in page and "Holds shapes" in page
    return read(page.replace("Adds one.", f"{markup}.").replace("Holds shapes", markup)).declared


@pytest.mark.parametrize("release", RELEASES)
@pytest.mark.parametrize("markup", WORDS, ids=range(len(WORDS)))
def test_a_stray_tag_or_character_loses_no_member_and_no_words(release, markup):
    shelf = with_comment(release, markup)
    assert shelf == CLEAN
    assert shelf.description.startswith(f"{WORDS[markup]} in a row.")
    assert shelf.methods[1].description == f"{WORDS[markup]}. Calls add(int) when full."


@pytest.mark.parametrize("release", RELEASES)
def test_an_example_under_a_heading_is_no_member(release):
    opening = '<section class="example">' if release >= 17 else ""
    shelf = with_comment(release, f"{opening}<h4>Use</h4><pre>public void other()</pre>")
    assert shelf == CLEAN
    assert "```\npublic void other()\n```" in shelf.methods[1].doc.body


def test_tags_as_jdk_25_writes_them():
    tags = """<dl class="notes"><dt>Type Parameters:</dt>
        <dd><span id="type-param-K"><code>K</code> - the key</span></dd>
        <dt>Throws:</dt><dd><code>IOException</code> - if it is lost</dd>
        <dd><code>@Maybe IOException</code></dd></dl>"""
    page = re.sub("when full.</div>", lambda end: end[0] + tags, html(25))
    doc = read(page).declared.methods[1].doc
    assert (doc.params[0], doc.throws) == (("<K>", "the key"), (("IOException", "if it is lost"),))
