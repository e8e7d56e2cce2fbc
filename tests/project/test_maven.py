"""Maven coordinates, looked up in a repository that each test lays out in a folder or serves on loopback."""

import functools
import hashlib
import http.server
import io
import threading
import zipfile
from pathlib import Path

import pytest
from click.testing import CliRunner

from pagebind.cli import main
from pagebind.model.diagnostics import InputError
from pagebind.project.coordinates import Published
from support.javadoc import declaration_page

APP = "org.acme:app:1.0"


def dependency(name, version="1.0", more=""):
    version = version and f"<version>{version}</version>"
    return (
        f"<dependency><groupId>org.acme</groupId><artifactId>{name}</artifactId>{version}{more}</dependency>"
    )


def jar(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def publish(repository, name, version="1.0", needs=(), more="", methods=("public void run()",)):
    (folder := repository / "org/acme" / name / version).mkdir(parents=True)
    pom = (
        '<project xmlns="http://maven.apache.org/POM/4.0.0"><modelVersion>4.0.0</modelVersion>'
        f"<groupId>org.acme</groupId><artifactId>{name}</artifactId><version>{version}</version>"
        f"{more}<dependencies>{''.join(needs)}</dependencies></project>"
    )
    page = declaration_page("public class App", "Methods", *methods, package="org.acme.app")
    files = {".pom": pom.encode(), ".jar": jar({}), "-javadoc.jar": jar({"org/acme/app/App.txt": page})}
    for suffix, content in files.items():
        (folder / f"{name}-{version}{suffix}").write_bytes(content)
        (folder / f"{name}-{version}{suffix}.sha1").write_text(hashlib.sha1(content).hexdigest())


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("PAGEBIND_CACHE", str(tmp_path / "cache"))
    folder = tmp_path / "repository"
    parent = (
        "<parent><groupId>org.acme</groupId><artifactId>parent</artifactId><version>1.0</version></parent>"
    )
    managed = f"<dependencies>{dependency('core', '${core.version}')}</dependencies>"
    settings = f"<properties><core.version>2.0</core.version></properties><dependencyManagement>{managed}"
    publish(folder, "parent", more=f"<packaging>pom</packaging>{settings}</dependencyManagement>")
    unwanted = [
        dependency("tests", more="<scope>test</scope>"),
        dependency("container", more="<scope>provided</scope>"),
        dependency("extra", more="<optional>true</optional>"),
    ]
    publish(folder, "app", needs=[dependency("core", ""), *unwanted], more=parent)
    publish(folder, "core", "2.0", needs=[dependency("log", more="<scope>runtime</scope>")])
    publish(folder, "log")
    return folder


@pytest.fixture
def url(folder, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    class Quiet(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *arguments):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), functools.partial(Quiet, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def jars(repository, coordinates=APP):
    return [path.name for path in Published.among([Path(coordinates)], [str(repository)]).jars()]


def pagebind(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def test_the_jars_are_those_needed_to_run(folder, url):
    assert (
        jars(folder) == jars(folder.as_uri()) == jars(url) == ["app-1.0.jar", "core-2.0.jar", "log-1.0.jar"]
    )


def test_a_version_range_takes_the_highest_in_it(folder, url):
    publish(folder, "ranged", needs=[dependency("log", "[1.0,2.0)")])
    for version in ("1.5", "2.0"):
        publish(folder, "log", version)
    versions = "".join(f"<version>{version}</version>" for version in ("1.0", "1.5", "2.0"))
    (folder / "org/acme/log/maven-metadata.xml").write_text(
        "<metadata><groupId>org.acme</groupId><artifactId>log</artifactId>"
        f"<versioning><versions>{versions}</versions></versioning></metadata>"
    )
    assert (
        jars(folder, "org.acme:ranged:1.0")
        == jars(url, "org.acme:ranged:1.0")
        == ["ranged-1.0.jar", "log-1.5.jar"]
    )


@pytest.mark.parametrize(("pom", "count"), [("app/1.0/app-1.0.pom", 1), ("core/2.0/core-2.0.pom", 2)])
def test_a_jar_without_a_pom_is_used_with_a_warning(folder, capsys, pom, count):
    (folder / "org/acme" / pom).unlink()
    assert jars(folder) == ["app-1.0.jar", "core-2.0.jar"][:count]
    assert capsys.readouterr().err.count(f"its dependencies are not known: there is no org/acme/{pom}") == 1


def test_what_was_fetched_is_kept(folder, url):
    fetched = jars(url)
    folder.rename(folder.with_name("gone"))
    assert jars(url) == fetched


def test_a_damaged_download_is_refused_and_not_kept(folder, url):
    path = folder / "org/acme/log/1.0/log-1.0.jar"
    whole = path.read_bytes()
    path.write_bytes(whole[:-1])
    with pytest.raises(InputError, match=r"log-1\.0\.jar does not match its checksum"):
        jars(url)
    path.write_bytes(whole)
    assert "log-1.0.jar" in jars(url)


def test_generate_takes_the_pages_and_the_class_path(url, tmp_path):
    result = pagebind("generate", "--pages", APP, "--repository", url, "--out", tmp_path)
    assert "app: 1 class, on the jpype back end" in result.stdout
    assert "log-1.0.jar" in (tmp_path / "app/_library.py").read_text()


def test_diff_compares_two_versions(folder):
    publish(folder, "app", "2.0", methods=("public void start()",))
    result = pagebind("diff", APP, "org.acme:app:2.0", "--repository", folder)
    assert (result.exit_code, "run()" in result.stdout, "start()" in result.stdout) == (1, True, True)


@pytest.mark.parametrize(
    ("pages", "damaged", "content", "message"),
    [
        ("org.acme:app", None, None, "neither a file nor Maven coordinates"),
        ("org.acme:app:9", None, None, "there is no org/acme/app/9/app-9-javadoc.jar in"),
        (APP, "log/1.0/log-1.0.jar", None, "there is no org/acme/log/1.0/log-1.0.jar in"),
        (APP, "parent/1.0/parent-1.0.pom", None, "there is no org/acme/parent/1.0/parent-1.0.pom in"),
        (APP, "core/2.0/core-2.0.pom", "<project", "a POM that it needs is damaged"),
        ("pages.jar", None, None, "--repository: it needs pages given as GROUP:ARTIFACT:VERSION"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(folder, tmp_path, pages, damaged, content, message):
    if damaged:
        (folder / "org/acme" / damaged).unlink()
    if content:
        (folder / "org/acme" / damaged).write_text(content)
    result = pagebind("generate", "--pages", pages, "--repository", folder, "--out", tmp_path / "out")
    assert (result.exit_code, result.stderr.count("\n"), (tmp_path / "out").exists()) == (2, 1, False)
    assert message in result.stderr


def test_a_repository_is_a_folder_or_a_url_without_a_login(folder, url):
    with pytest.raises(InputError, match="neither a folder nor an http or https URL"):
        jars(folder / "absent")
    with pytest.raises(InputError, match=r"put it in ~/\.netrc"):
        jars(url.replace("://", "://me:secret@"))
