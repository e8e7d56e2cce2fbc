"""Lists a page's links and cleans its markup with jsoup, a Java library. Generate its package first:

pagebind generate --pages /usr/share/doc/libjsoup-java/api --classpath /usr/share/java/jsoup.jar --out build
PYTHONPATH=build python examples/jsoup_links.py
MYPYPATH=build mypy examples/jsoup_links.py
"""

from jsoup import Jsoup
from jsoup.safety import Safelist

PAGE = """
<title>Field notes</title>
<p onclick="steal()">See the <a href="/birds">birds</a> and the <a href="bees.html">bees</a>.</p>
"""


def main() -> None:
    document = Jsoup.parse(PAGE, "https://example.org/notes/")
    print(document.title())
    for link in document.select("a[href]"):  # a Java list, which Python iterates
        print(f"{link.text()}: {link.absUrl('href')}")

    depths: list[int] = []
    document.traverse(lambda node, depth: depths.append(depth))  # a callable for a NodeVisitor
    print(f"{len(depths)} nodes, {max(depths)} deep")

    paragraph = document.selectFirst("p")
    if paragraph is not None:  # the page says @Nullable, so mypy insists
        print(Jsoup.clean(paragraph.outerHtml(), Safelist.simpleText()))


if __name__ == "__main__":
    main()
