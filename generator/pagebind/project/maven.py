"""Finds the jars that Maven coordinates stand for. jgo reads the POMs; only the given repositories are asked."""

from __future__ import annotations

import hashlib
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from xml.etree.ElementTree import ParseError

import requests
from jgo.maven import (
    Artifact,
    Component,
    Dependency,
    MavenContext,
    MavenVersion,
    Project,
    PythonResolver,
    version_in_range,
)

from pagebind.model.diagnostics import Diagnostic, InputError, Position
from pagebind.model.settings import cache_folder
from pagebind.project.manifest import digest
from pagebind.read.pages import print_warning

_TIMEOUT_SECONDS = 30


class Maven:
    def __init__(self, repositories: Sequence[str]) -> None:
        """Each repository is a URL or a folder. Without any, it is Maven Central."""
        urls = [place for place in repositories if "://" in place]
        self._context = _Context(
            resolver=_Resolver(),
            # Two repositories may hold different files under the same coordinates.
            repo_cache=cache_folder() / "maven-1" / digest("\n".join(repositories).encode()),
            local_repos=[Path(place) for place in repositories if place not in urls],
            remote_repos={str(number): url for number, url in enumerate(urls)} if repositories else None,
            timeout=_TIMEOUT_SECONDS,
        )

    def javadoc(self, coordinates: str) -> Path:
        with _faults_of(coordinates):
            return self._component(coordinates).artifact("javadoc").resolve()

    def jars(self, coordinates: Sequence[str]) -> tuple[Path, ...]:
        """The jars themselves, then all that they need to run, nearest first."""
        with _faults_of(", ".join(coordinates)):
            given = [self._component(each).artifact() for each in coordinates]
            described = [Dependency(artifact) for artifact in given if _has_pom(artifact)]
            needed = self._context.resolver.resolve(described)[1] if described else []
            artifacts = [*given, *(dependency.artifact for dependency in needed)]
            for dependency in needed:
                _has_pom(dependency.artifact)  # jgo is silent about one that it cannot get
            jars = (each.component.artifact(each.classifier) for each in artifacts if each.packaging != "pom")
            return tuple(dict.fromkeys(jar.resolve() for jar in jars))

    def _component(self, coordinates: str) -> Component:
        group, name, version = coordinates.split(":")
        return self._context.project(group, name).at_version(version)


class _AbsentError(ValueError):
    """Every repository answered, and none has the file."""


def _has_pom(artifact: Artifact) -> bool:
    """As in Maven, a jar without one is used, with a warning."""
    try:
        artifact.component.pom()
    except _AbsentError as error:
        print_warning(
            Diagnostic(Position(str(artifact.component)), f"its dependencies are not known: {error}")
        )
        return False
    return True


class _Context(MavenContext):
    def project(self, groupId: str, artifactId: str) -> Project:
        return _Project(self, groupId, artifactId)


class _Project(Project):
    def at_version(self, version: str) -> Component:
        return _Component(self, version)


class _Component(Component):
    """jgo would take a range such as `[1.0,2.0)` for the name of a version."""

    @property
    def resolved_version(self) -> str:
        if not self.version.startswith(("[", "(")):
            return super().resolved_version
        if not self.project.metadata.versions:
            self.project.update()
        released = (each for each in self.project.metadata.versions if not each.endswith("-SNAPSHOT"))
        if not (fitting := [each for each in released if version_in_range(each, self.version)]):
            raise ValueError(f"{self.project} has no version in {self.version}")
        return max(fitting, key=MavenVersion)


class _Resolver(PythonResolver):
    """jgo's own download would keep a file that is cut short or fails its checksum."""

    def download(self, artifact: Artifact) -> Path:
        context, target = artifact.context, artifact.cached_path
        assert target
        if not Path(os.path.normpath(target)).is_relative_to(context.repo_cache):
            raise ValueError(f"{artifact} are not coordinates")
        if context.remote_repos:
            artifact.component.update_snapshot_metadata()
        path = f"{artifact.component.path_prefix.as_posix()}/{artifact.filename}"
        for repository in context.remote_repos.values():
            if (content := _get(f"{repository}/{path}")) is None:
                continue
            stated = (_get(f"{repository}/{path}.sha1") or b"").lower().split()
            if stated and hashlib.sha1(content).hexdigest().encode() not in stated:
                raise ValueError(f"{repository}/{path} does not match its checksum")
            target.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
                Path(scratch, target.name).write_bytes(content)
                return Path(scratch, target.name).replace(target)
        places = " or ".join(map(str, [*context.local_repos, *context.remote_repos.values()]))
        raise _AbsentError(f"there is no {path} in {places}")


def _get(url: str) -> bytes | None:
    try:
        response = requests.get(url, timeout=_TIMEOUT_SECONDS)
    except requests.RequestException as error:
        raise ValueError(f"cannot fetch {url}: {type(error).__name__}") from None
    if response.status_code == requests.codes.not_found:
        return None
    if not response.ok:
        raise ValueError(f"cannot fetch {url}: {response.status_code} {response.reason}")
    return response.content


@contextmanager
def _faults_of(coordinates: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, RuntimeError) as error:
        raise InputError.at(Position(coordinates), str(error)) from None
    except (ParseError, AssertionError) as error:  # jgo asserts that a POM has what it must
        raise InputError.at(Position(coordinates), f"a POM that it needs is damaged: {error}") from None
