"""The installed javadoc, in each language and with the options that change its pages, gives the same classes."""

import subprocess

import pytest

from pagebind.read import Pages
from support.javadoc import FIXTURES, declarations

OPTIONS = [
    "",
    "-locale ja -docencoding Shift_JIS",
    "-locale zh_CN -docencoding GBK",
    "-locale de -docencoding UTF-16",
    "-notree -noindex -nonavbar -nohelp -nodeprecatedlist",
    "-nocomment",
    "-linksource -use -splitindex -noqualifier all --no-platform-links -bottom <pre>end</pre>",
]

# Written from the Java sources.
EXPECTED = {
    "Maybe": [
        "@Documented @Target(value=TYPE_USE) public @interface Maybe",
        "public static final int LIMIT",
        'public String value() default ""',
        "@Deprecated public int[] levels() default {1, 2}",
    ],
    "Mode": [
        "public enum Mode",
        "Enum Constants",
        "public static final Mode FAST",
        "Deprecated. public static final Mode SAFE",
        "public static final Mode USUAL",
        "public static Mode[] values()",
        "public static Mode valueOf(String name)",
        "public int cost()",
    ],
    "Packet": [
        "public abstract sealed class Packet<T> extends AbstractList<T>",
        "@Maybe public byte[] body",
        "protected Packet(@Maybe int... sizes)",
        "@Maybe public <K extends @Maybe Object> byte[] send(@Maybe Map.Entry<K, @Maybe String> to,"
        " @Maybe List<? extends @Maybe K>[] keys) throws @Maybe IOException",
        '@Rule(name="a<b>") public void title()',
        "Deprecated. public void old()",
        "public int size()",
    ],
    "Rule": ["@Documented public @interface Rule", "public String name()", "public Mode mode() default FAST"],
    "Token": ["public sealed interface Token", "public default int length()"],
    "Token.Other": ["public static non-sealed class Token.Other implements Token", "public Other()"],
    "Token.Word": [
        "public static record Token.Word<T extends Comparable<T>>(@Maybe String text, @Maybe T[] payload)"
        " implements Token",
        "public Word(@Maybe String text, @Maybe T[] payload)",
        "public final String toString()",
        "public final int hashCode()",
        "public final boolean equals(Object o)",
        "@Maybe public String text()",
        "@Maybe public T[] payload()",
    ],
}


@pytest.mark.parametrize("options", OPTIONS)
def test_a_module_is_read_as_its_source_declares(installed, tmp_path, options):
    command = [installed("javadoc", "default-jdk-headless"), *options.split(), "-d", tmp_path]
    command += ["-quiet", "-Xdoclint:none", "-encoding", "UTF-8", "-J-XX:TieredStopAtLevel=1"]
    subprocess.run(
        [*command, "--module-source-path", FIXTURES / "module", "--module", "demo.mod"], check=True
    )
    warnings = []
    classes = {each.name: each for each in Pages([tmp_path], warnings.append).all()}
    assert {name: declarations(each) for name, each in classes.items()} == EXPECTED
    assert ({each.package for each in classes.values()}, warnings) == ({"demo.wire"}, [])
    assert [constant.name for constant in classes["Mode"].constants] == ["FAST", "SAFE"]
    if options != "-nocomment":
        assert classes["Mode"].description == "温度."
        send = classes["Packet"].methods[0].doc
        assert send.params == (("<K>", "the key"), ("to", "where"), ("keys", "which"))
        assert (send.returns, send.throws) == ("the reply", (("IOException", "if it is lost"),))
