"""Turns one declaration into a `JavaClass`: names are resolved, and what Java leaves implicit is stated."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from pagebind.backends.jpype.java.catalog import Catalog
from pagebind.backends.jpype.java.types import (
    ANYTHING,
    OBJECT,
    PRIMITIVES,
    VOID,
    Field,
    JavaClass,
    Kind,
    Method,
    Origin,
    Parameter,
    Ref,
    class_ref,
    outer_of,
)
from pagebind.model import declarations as declared

NULLABLE = ("Nullable", "CheckForNull", "NullableDecl")
_NULL = re.compile(r"\bnull\b", re.IGNORECASE)
_DENIAL = re.compile(r"\b(?:not?|non|never|cannot|neither)\b|n't\b", re.IGNORECASE)
_IMPLICIT_BASES = {"record": "java.lang.Record", "annotation": "java.lang.annotation.Annotation"}


def is_interface(cls: declared.Class) -> bool:
    return cls.form in ("interface", "annotation")


def is_public(member: declared.Declaration) -> bool:
    """Pages in some layouts leave `public` unsaid."""
    return not {"protected", "private", "synthetic"} & set(member.modifiers)


@dataclass(frozen=True)
class Resolver:
    catalog: Catalog
    name: str
    cls: declared.Class
    origin: Origin

    def resolved(self) -> JavaClass:
        cls = self.cls
        scope = self._scope(cls.type_parameters, "class variable", self._outer_variables())
        variables = tuple(scope[parameter.name] for parameter in cls.type_parameters)
        can_construct = cls.form in ("class", "record") and "abstract" not in cls.modifiers
        return JavaClass(
            name=self.name,
            origin=self.origin,
            is_interface=is_interface(cls),
            public="public" in cls.modifiers or (self.origin != "jar" and is_public(cls)),
            variables=variables,
            supers=self._supers(scope),
            fields=tuple(self._field(each, scope) for each in cls.constants + cls.fields if is_public(each)),
            constructors=tuple(
                self._constructor(each, scope)
                for each in cls.constructors
                if can_construct and is_public(each)
            ),
            methods=tuple(self._method(each, scope) for each in cls.methods if is_public(each)),
            deprecated=cls.deprecated,
            doc=cls.doc,
        )

    def _outer_variables(self) -> dict[str, Ref]:
        """An inner class may use its outer class's variables, which Python cannot say."""
        scope: dict[str, Ref] = {}
        name = self.name
        while (outer := outer_of(name)) and (cls := self.catalog.find(name := outer)[0]):
            variables = self._scope(cls.type_parameters, "class variable", {})
            scope = {key: class_ref(variable.erasure) for key, variable in variables.items()} | scope
        return scope

    def _scope(
        self, parameters: Iterable[declared.TypeParameter], kind: Kind, around: Mapping[str, Ref]
    ) -> dict[str, Ref]:
        bounds = {parameter.name: parameter.bounds for parameter in parameters}

        def raw_bounds(name: str, seen: tuple[str, ...] = ()) -> Iterable[Ref]:
            for bound in bounds[name]:
                if bound.name in bounds and not bound.package:
                    yield from () if bound.name in seen else raw_bounds(bound.name, (*seen, name))
                elif (resolved := self._type(replace(bound, arguments=()), around)).is_variable:
                    yield from resolved.arguments
                elif resolved.name != OBJECT or len(bounds[name]) > 1:
                    yield class_ref(resolved.name)

        return {**around, **{name: Ref(kind, name, tuple(raw_bounds(name))) for name in bounds}}

    def _supers(self, scope: Mapping[str, Ref]) -> tuple[Ref, ...]:
        cls = self.cls
        supers = [self._type(type_, scope) for type_ in (cls.extends, *cls.interfaces) if type_]
        if cls.form == "enum":
            supers.insert(0, class_ref("java.lang.Enum", class_ref(self.name)))
        elif cls.form in _IMPLICIT_BASES:
            supers.insert(0, class_ref(_IMPLICIT_BASES[cls.form]))
        return () if self.name == OBJECT else (*supers, ANYTHING)

    def _type(
        self, type_: declared.Type, scope: Mapping[str, Ref], annotations: Iterable[declared.Annotation] = ()
    ) -> Ref:
        if type_.name == "?":
            side, bound = type_.bound or ("extends", None)
            found = Ref("wildcard", side, (self._type(bound, scope) if bound else ANYTHING,))
        elif type_.name in PRIMITIVES:
            found = Ref("primitive", type_.name)
        elif type_.name in scope and not type_.package:
            found = scope[type_.name]
        else:
            arguments = (self._type(argument, scope) for argument in type_.arguments)
            found = class_ref(self.catalog.name_of(type_, self.name), *arguments)
        for _ in range(type_.dimensions + type_.varargs):
            found = Ref("array", arguments=(found,))
        nullable = any(each.name in NULLABLE for each in (*annotations, *type_.annotations))
        return found.or_null() if nullable else found

    def _field(self, field: declared.Field, scope: Mapping[str, Ref]) -> Field:
        is_constant = is_interface(self.cls) or field in self.cls.constants
        return Field(
            name=field.name,
            owner=self.name,
            type=self._type(field.type, scope, field.annotations),
            static=is_constant or field.static,
            final=is_constant or "final" in field.modifiers,
            deprecated=field.deprecated,
            doc=field.doc,
        )

    def _constructor(self, constructor: declared.Method, scope: Mapping[str, Ref]) -> Method:
        method = replace(self._method(constructor, scope), name="<init>")
        if (outer := outer_of(self.name)) and self.cls.form == "class" and not self.cls.static:
            return replace(method, params=(Parameter("outer", class_ref(outer), outer), *method.params))
        return method

    def _method(self, method: declared.Method, around: Mapping[str, Ref]) -> Method:
        scope = self._scope(method.type_parameters, "method variable", around)
        has_body = method.static or "default" in method.modifiers
        # Unchecked exceptions are named only in the comment, and are caught all the same.
        told = (self._type(declared.Type(name), scope) for name, _ in method.doc.throws if name)
        return Method(
            name=method.name,
            owner=self.name,
            label=method.signature,
            static=method.static,
            abstract=is_interface(self.cls) and not has_body,
            params=tuple(self._parameter(param, method.doc, scope) for param in method.params),
            varargs=any(param.type.varargs for param in method.params),
            returns=self._type(method.returns, scope, method.annotations) if method.returns else VOID,
            throws=(
                *(self._type(type_, scope) for type_ in method.throws),
                *(each for each in told if each.kind == "class" and self.catalog.find(each.name)[0]),
            ),
            deprecated=method.deprecated,
            doc=method.doc,
        )

    def _parameter(self, param: declared.Parameter, doc: declared.Doc, scope: Mapping[str, Ref]) -> Parameter:
        type_ = self._type(param.type, scope, param.annotations)
        # Without a page, nothing says whether null will do, so it is not refused.
        if self.origin != "pages" or _allows_null(dict(doc.params).get(param.name, "")):
            type_ = type_.or_null()
        return Parameter(param.name, type_, type_.erasure)


def _allows_null(comment: str) -> bool:
    """Whether it says what null does, as in "may be null" or "null means the default", and never denies it."""
    clauses = [clause for clause in re.split(r"[,;(]|\.\s", comment) if _NULL.search(clause)]
    return bool(clauses) and not any(map(_DENIAL.search, clauses))
