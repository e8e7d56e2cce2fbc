"""A declaration's comment: its description, its deprecation and the list of its tags."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TypeVar

from pagebind.model.declarations import Declaration, Doc
from pagebind.read.html.markup import plain
from pagebind.read.html.prose import markdown, plain_and_markdown
from pagebind.read.syntax import Scope

_Declared = TypeVar("_Declared", bound=Declaration)

# Only its label says what a tag is. These are Javadoc's in English, German, Japanese and Chinese.
_LABELS = {
    "param": (
        *("Parameters", "Parameter", "パラメータ", "参数"),
        *("Record Components", "Datensatzkomponenten", "レコード・コンポーネント", "记录组件"),
    ),
    "type param": ("Type Parameters", "Typparameter", "型パラメータ", "类型参数"),
    "return": ("Returns", "Gibt zurück", "戻り値", "返回"),
    "throws": ("Throws", "Löst aus", "例外", "抛出"),
    "default": ("Default", "Standard", "デフォルト", "默认值"),
}
_TAGS = {label: tag for tag, labels in _LABELS.items() for label in labels}
# The label of a deprecation before JDK 8, which gave it a class.
DEPRECATED_LABEL = r"(?:Deprecated\.|推奨されていません。|非推奨。|已过时。)"

_ITEM = re.compile(r"<(d[td])\b[^<>]*+>", re.IGNORECASE)
_ITEM_END = re.compile(r"</d[dl]>", re.IGNORECASE)
_NAMED = re.compile(
    r"\s*+(?:<span\b[^<>]*+>)?<code\b[^<>]*+>(.*?)</code>\s*+(?:-(.*))?", re.IGNORECASE | re.DOTALL
)


@dataclass(frozen=True, slots=True)
class Comment:
    """The markup of each part."""

    body: str = ""
    tags: str = ""
    deprecation: str | None = None

    def items(self) -> Iterator[tuple[str, str]]:
        """The name of each tag that is kept, and its markup."""
        tag = None
        pieces = _ITEM.split(self.tags)
        for element, markup in zip(pieces[1::2], pieces[2::2], strict=True):
            if element.lower() == "dt":
                tag = _TAGS.get(plain(markup).strip().rstrip(":\uff1a"))
            elif tag:
                yield tag, _ITEM_END.split(markup, maxsplit=1)[0]

    def default(self) -> str | None:
        """Of an annotation type's element."""
        return dict(self.items()).get("default")


def with_comment(declared: _Declared, comment: Comment) -> _Declared:
    params: list[tuple[str, str]] = []
    throws: list[tuple[str, str]] = []
    returns = ""
    for tag, markup in comment.items():
        if tag == "return":
            returns = markdown(markup)
        elif tag != "default" and (named := _NAMED.match(markup)):
            name, text = plain(named[1]).strip(), markdown(named[2] or "")
            if tag == "throws":
                # JDK 25 lists an annotated exception again, with its annotations.
                name = name.rpartition(" ")[2]
                name = Scope(qualifies=True).split(name)[1] if "." in name.strip(".") else name
                if text or name not in dict(throws):
                    throws.append((name, text))
            elif text:
                params.append((f"<{name}>" if tag == "type param" else name, text))
    description, body = plain_and_markdown(comment.body)
    doc = Doc(body, tuple(params), returns, tuple(throws), markdown(comment.deprecation or ""))
    if not doc and comment.deprecation is None:
        return declared
    return replace(declared, deprecated=comment.deprecation is not None, description=description, doc=doc)
