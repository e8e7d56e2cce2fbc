"""Tells the pages of JavaCPP's presets from those of a plain Java library."""

from __future__ import annotations

from pagebind.model.declarations import Annotation, Class

NUMBER_POINTERS = tuple(
    f"{name}Pointer"
    for name in (
        "Bool",
        "Boolean",
        "Byte",
        "Char",
        "CLong",
        "Double",
        "Float",
        "Int",
        "Long",
        "Short",
        "SizeT",
    )
)
POINTERS = ("Pointer", "PointerPointer", *NUMBER_POINTERS)
_JAVACPP = "org.bytedeco.javacpp"


def is_of_preset(cls: Class) -> bool:
    """Whether its own page shows that it stands for native code."""
    properties = cls.annotation("Properties")
    if is_configuration(cls) or (properties and properties.get("inherit")):
        return True
    if (base := cls.extends) is None:
        return False
    if base.package == _JAVACPP or (base.package is None and base.name in (*POINTERS, "FunctionPointer")):
        return True
    # The class of free functions has no annotation. It extends its configuration, or a helper that does.
    own, above = (package.rpartition(".")[2] for package in (cls.package or "", base.package or ""))
    return own == "global" and above in ("presets", "helper")


def is_configuration(cls: Class) -> bool:
    """Whether its annotations say what to compile against, or where the generated classes go."""
    properties = cls.annotation("Properties")
    has_target = bool(properties and (properties.get("target") or properties.get("global")))
    return has_target or any(
        each.get(key) for each in platforms_of(cls) for key in ("include", "cinclude", "link")
    )


def platforms_of(cls: Class) -> list[Annotation]:
    properties = cls.annotation("Properties")
    listed = (properties.values() if properties else ()) or [cls.annotation("Platform")]
    return [each for each in listed if isinstance(each, Annotation)]
