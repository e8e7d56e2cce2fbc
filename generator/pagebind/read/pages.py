"""The classes under some paths, read when they are first asked for."""

from __future__ import annotations

import posixpath
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

from pagebind.model.declarations import Class, Type
from pagebind.model.diagnostics import Diagnostic, InputError, Position, raise_if_any, suggestion
from pagebind.read.layouts import read_page
from pagebind.read.merge import merge_pages
from pagebind.read.page import NotAPage, Page
from pagebind.read.sources import Source, list_sources
from pagebind.read.strays import is_document, is_stray
from pagebind.read.tokens import DOTTED

_CLAIMED_NAME = re.compile(rb"(?:<(?i:title)>\s*|\b(?:class|interface|enum|record) )([\w$.]+)")


def print_warning(diagnostic: Diagnostic) -> None:
    print(f"warning: {diagnostic}", file=sys.stderr)


class Pages:
    """Pages, folders and jars, seen as one set of classes. Sources that give one class are merged."""

    def __init__(
        self,
        paths: Iterable[Path],
        warn: Callable[[Diagnostic], None] = print_warning,
        *,
        keep_going: bool = False,
    ) -> None:
        self.skipped: list[Diagnostic] = []
        """With `keep_going`, the faults of the pages that were asked for and could not be read."""
        self.skipped_names: set[str] = set()
        """The simple names of their classes, as far as the names of their files tell."""
        self._keep_going = keep_going
        self._paths = list(dict.fromkeys(map(Path, paths)))
        self._warn = warn
        self._sources: list[Source] = []
        self._path_faults: list[Diagnostic] = []
        for path in self._paths:
            try:
                self._sources += list_sources(path, warn)
            except InputError as error:
                self._path_faults += error.diagnostics
        self._results: dict[Source, Page | InputError | None] = {}
        self._by_name: dict[str, list[Source]] | None = None
        self._classes: dict[str, tuple[Class, ...]] = {}

    @property
    def files(self) -> tuple[Path, ...]:
        """The pages and jars that classes can come from."""
        return tuple(dict.fromkeys(source.path for source in self._sources))

    def all(self) -> tuple[Class, ...]:
        """Every class, by qualified name. Raises with the faults of every bad page."""
        faults = list(self._path_faults)
        self._by_name = {}
        for source in _with_progress(self._sources):
            self._file_under_declared_name(source, self._by_name)
        classes: list[Class] = []
        for name in self._by_name:
            try:
                classes += self._named(name)
            except InputError as error:
                faults += error.diagnostics
        raise_if_any(faults)
        if not classes:
            cause = (
                "none could be read" if self.skipped else "only indexes and other pages that declare nothing"
            )
            raise InputError.at(Position(", ".join(map(str, self._paths))), f"no class pages: {cause}")
        return tuple(sorted(classes, key=lambda declared: declared.qualified_name))

    def samples(self) -> Iterator[Class]:
        """Enough classes to tell what library it is: of a folder that is one package, its smallest page's."""
        folders: dict[str, list[Source]] = {}
        for source in chain.from_iterable(self._index().values()):
            folders.setdefault(posixpath.dirname(source.name), []).append(source)
        found = False
        for folder, sources in folders.items():
            for page in map(self._read, sorted(sources, key=lambda source: source.size)):
                if isinstance(page, Page):
                    found = True
                    yield page.declared
                    if folder.replace("/", ".").endswith(f".{page.declared.package}"):
                        break
        if not found:
            yield from self.all()  # which says what is wrong with the pages

    def names(self) -> tuple[str, ...]:
        """The simple name of every class, found without reading most pages."""
        return tuple(sorted(self._index()))

    def find(self, name: str) -> tuple[Class, ...]:
        """The classes with a simple or qualified name; only their pages are read."""
        return tuple(
            declared
            for simple in _simple_names(name)
            if simple in self._index()
            for declared in self._named(simple)
            if name in (declared.name, declared.qualified_name)
        )

    def select(self, names: Iterable[str]) -> tuple[Class, ...]:
        """As `find` for each name, but one that matches nothing is an error."""
        selected: dict[str, Class] = {}
        faults: list[Diagnostic] = []
        self._index()
        for name in names:
            try:
                found = self.find(name)
            except InputError as error:
                faults += error.diagnostics
                continue
            selected |= {declared.qualified_name: declared for declared in found}
            if not found and self.skipped_names.isdisjoint(_simple_names(name)):
                hint = suggestion(name, self.names()) or suggestion(name.rpartition(".")[2], self.names())
                faults.append(Diagnostic(Position("--only"), f"the pages have no class {name}{hint}"))
                faults += self._faults_of(self._results)  # a bad page may be the one that is meant
        raise_if_any(faults)
        if self.skipped and not selected:
            raise InputError.at(Position("--only"), "the page of no selected class could be read")
        return tuple(selected[name] for name in sorted(selected))

    def resolve(self, type_: Type, user: Class) -> Class | None:
        """The class that `user` means by a type, if it has a page."""
        candidates = self._named(type_.name) if type_.name in self._index() else ()
        for declared in candidates:
            if declared.package in (type_.package or user.package, None):
                return declared
        return candidates[0] if len(candidates) == 1 and not type_.package else None

    def _index(self) -> dict[str, list[Source]]:
        if self._by_name is None:
            by_name: dict[str, list[Source]] = {}
            for source in self._sources:
                if _is_named_after_its_class(source):
                    by_name.setdefault(source.stem, []).append(source)
                else:
                    self._file_under_declared_name(source, by_name)
            named = [source for source in self._sources if source.origin == "named"]
            raise_if_any(self._path_faults + ([] if self._keep_going else self._faults_of(named)))
            for source in named:
                self._refuse_or_skip(source.stem, self._faults_of([source]))
            self._by_name = by_name
        return self._by_name

    def _file_under_declared_name(self, source: Source, by_name: dict[str, list[Source]]) -> None:
        if result := self._read(source):
            by_name.setdefault(result.declared.name if isinstance(result, Page) else source.stem, []).append(
                source
            )

    def _named(self, name: str) -> tuple[Class, ...]:
        if name not in self._classes:
            sources = self._index()[name]
            faults = self._faults_of(sources)
            results = map(self._read, sources)
            pages = [page for page in results if isinstance(page, Page) and page.declared.name == name]
            classes = merge_pages(pages, faults)
            self._refuse_or_skip(name, faults)
            self._classes[name] = tuple(classes)
            for page in pages:
                for warning in page.warnings:
                    self._warn(warning)
        return self._classes[name]

    def _refuse_or_skip(self, name: str, faults: list[Diagnostic]) -> None:
        if not self._keep_going:
            raise_if_any(faults)
        for fault in faults:
            self.skipped_names.add(name)
            if fault not in self.skipped:
                self.skipped.append(fault)
                self._warn(replace(fault, message=f"{fault.message}; the page is left out"))

    def _read(self, source: Source) -> Page | InputError | None:
        if source not in self._results:
            try:
                self._results[source] = read_page(source.read(), source.name)
            except InputError as error:
                is_passed_over = isinstance(error, NotAPage) and self._passes_over(source, error)
                # A new error, since a traceback would keep the page alive.
                self._results[source] = None if is_passed_over else InputError(*error.diagnostics)
        return self._results[source]

    def _passes_over(self, source: Source, content: NotAPage) -> bool:
        if is_document(source, content):
            return True
        if stray := is_stray(source, content):
            self._warn(Diagnostic(Position(source.name), "not a Javadoc page; it is passed over"))
        return stray

    def _faults_of(self, sources: Iterable[Source]) -> list[Diagnostic]:
        errors = (result for result in map(self._read, sources) if isinstance(result, InputError))
        return [diagnostic for error in errors for diagnostic in error.diagnostics]


def _simple_names(name: str) -> list[str]:
    """Those that a simple or qualified name may end in."""
    parts = name.split(".")
    return [".".join(parts[index:]) for index in range(len(parts))]


def _is_named_after_its_class(source: Source) -> bool:
    """Javadoc names its pages so. People rename what they save, so a loose file must show it at its top."""
    if source.origin == "named" or not re.fullmatch(DOTTED, source.stem):
        return False
    if source.origin == "jar":
        return source.name.endswith(".html")
    try:
        claim = _CLAIMED_NAME.search(source.read(2048))
    except InputError:
        return False
    return bool(claim and claim[1] == source.stem.encode())


def _with_progress(sources: list[Source]) -> Iterable[Source]:
    if not sys.stderr.isatty():
        return sources
    from tqdm import tqdm

    return tqdm(sources, desc="reading", unit=" pages", delay=0.5, leave=False)
