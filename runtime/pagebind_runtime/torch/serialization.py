"""Saves and loads tensors, and state nested around them, as safetensors. Loading never runs code."""

from __future__ import annotations

import contextlib
import os
import stat
from collections.abc import Mapping
from typing import IO, Any, TypeAlias

import numpy as np

from pagebind_runtime.tensor import Tensor, wrap
from pagebind_runtime.tensor.core import native_array
from pagebind_runtime.tensor.devices import check_device
from pagebind_runtime.tensor.dtypes import Array, bfloat16

__all__ = ["from_bytes", "load", "save", "to_bytes"]

File: TypeAlias = "str | os.PathLike[str] | IO[bytes]"

FORMAT = 1
_METADATA_KEY = "penlight"
_ELEMENTS = {
    "BOOL": "?", "U8": "u1", "I8": "i1", "U16": "<u2", "I16": "<i2", "U32": "<u4", "I32": "<i4",
    "U64": "<u8", "I64": "<i8", "F16": "<f2", "F32": "<f4", "F64": "<f8", "C64": "<c8",
}  # fmt: skip


def save(obj: Any, f: File) -> None:
    """Write a tensor, or dicts, lists and tuples of tensors, numbers and strings, to a path or a binary file.

    A path holds either its earlier content or all of the new, whenever the process stops.
    """
    data = to_bytes(obj)
    if isinstance(f, str | os.PathLike):
        _write_atomically(os.fspath(f), data)
    elif hasattr(f, "write"):
        f.write(data)
    else:
        raise TypeError(f"save(state, path) needs a path or a binary file second, got {type(f).__name__}")


def load(f: File, map_location: Any = None, *, weights_only: bool | None = None, widen: bool = True) -> Any:
    """Read what `save` wrote, or any safetensors file. With `widen`, float16 and bfloat16 become float32."""
    if not (callable(map_location) or isinstance(map_location, Mapping)):
        check_device(map_location)
    if isinstance(f, str | os.PathLike):
        with open(f, "rb") as file:
            return from_bytes(file.read(), os.fspath(f), widen=widen)
    if not hasattr(f, "read"):
        raise TypeError(f"load() needs a path or a binary file, got {type(f).__name__}")
    return from_bytes(f.read(), str(getattr(f, "name", "the stream")), widen=widen)


def to_bytes(state: Any) -> bytes:
    import json

    from safetensors.numpy import save as serialize

    arrays: dict[str, Array] = {}
    structure = _encode(state, (), arrays)
    # A plain state dict needs no structure, and so stays readable after another tool adds or removes tensors.
    is_flat = structure == {"dict": [[name, {"tensor": name}] for name in arrays]}
    layout: dict[str, Any] = {"order": list(arrays)} if is_flat else {"structure": structure}
    layout |= {"tied": tied} if (tied := _tied(arrays)) else {}
    dense = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    return serialize(dense, {"format": "pt", _METADATA_KEY: json.dumps({"format": FORMAT, **layout})})


def _tied(arrays: Mapping[str, Array]) -> list[list[str]]:
    """The groups of names that show the very same memory."""
    names: dict[object, list[str]] = {}
    for name, array in arrays.items():
        if array.size:
            names.setdefault((array.ctypes.data, array.shape, array.strides, array.dtype), []).append(name)
    return [group for group in names.values() if len(group) > 1]


def _tie(names: list[str], tensors: dict[str, Tensor]) -> None:
    """Another tool may have changed or removed some of them since."""
    present = [name for name in names if name in tensors]
    for name in present[1:]:
        first, other = tensors[present[0]], tensors[name]
        if first.dtype == other.dtype and np.array_equal(first._data, other._data, equal_nan=True):
            tensors[name] = first.detach()


def from_bytes(data: bytes, name: str = "the data", *, widen: bool = True) -> Any:
    import json

    from safetensors import SafetensorError, deserialize

    try:
        entries = deserialize(data)
    except SafetensorError as error:
        raise RuntimeError(f"cannot load {name}: {_diagnose(data, name, error)}") from None
    tensors = {key: wrap(_array(entry, key, name, widen)) for key, entry in sorted(entries)}
    header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
    text = (header.get("__metadata__") or {}).get(_METADATA_KEY)
    if text is None:
        return tensors
    try:
        layout = json.loads(text)
        if layout["format"] != FORMAT:
            raise RuntimeError(
                f"cannot load {name}: it has format {layout['format']!r}, and this version of penlight reads "
                f"format {FORMAT}; upgrade penlight"
            )
        for names in layout.get("tied", ()):
            _tie(names, tensors)
        if "structure" in layout:
            return _decode(layout["structure"], tensors)
        return {key: tensors[key] for key in layout["order"] if key in tensors} | tensors
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise RuntimeError(f"cannot load {name}: its metadata is damaged ({error!r})") from None


def _encode(value: Any, path: tuple[str, ...], arrays: dict[str, Array]) -> Any:
    """`value` as JSON, with each tensor moved to `arrays` under its dotted path."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, int | float | str):
        return value
    if isinstance(value, Tensor | np.ndarray):
        name = ".".join(path) if path else "tensor"
        while name in arrays or name == "__metadata__":
            name += "'"
        arrays[name] = value._data if isinstance(value, Tensor) else native_array(value)
        return {"tensor": name}
    if isinstance(value, Mapping) and all(key is None or isinstance(key, int | float | str) for key in value):
        return {"dict": [[key, _encode(item, (*path, str(key)), arrays)] for key, item in value.items()]}
    if isinstance(value, list | tuple):
        items = [_encode(item, (*path, str(position)), arrays) for position, item in enumerate(value)]
        return {"list" if isinstance(value, list) else "tuple": items}
    place = f" at {'.'.join(path)!r}" if path else ""
    advice = (
        "save its state_dict()"
        if hasattr(value, "state_dict")
        else (
            "a file holds only tensors, arrays, numbers, strings, None, lists, tuples, and dicts with plain keys"
        )
    )
    raise TypeError(f"cannot save the {type(value).__name__}{place}: {advice}")


def _decode(node: Any, tensors: dict[str, Tensor]) -> Any:
    if not isinstance(node, dict):
        return node
    ((kind, content),) = node.items()
    if kind == "tensor":
        return tensors[content]
    if kind == "dict":
        return {key: _decode(item, tensors) for key, item in content}
    return {"list": list, "tuple": tuple}[kind]([_decode(item, tensors) for item in content])


def _array(entry: dict[str, Any], key: str, name: str, widen: bool) -> Array:
    kind = entry["dtype"]
    if kind == "BF16":
        array = np.frombuffer(entry["data"], "<u2").astype(np.uint16, copy=False).view(bfloat16.dtype)
    elif kind in _ELEMENTS:
        array = np.frombuffer(entry["data"], _ELEMENTS[kind])
    else:
        raise RuntimeError(f"cannot load {name}: {key!r} has type {kind}; convert it to float32 with PyTorch")
    if kind == "BOOL":
        array = array.view(np.uint8) != 0
    elif widen and kind in ("F16", "BF16"):
        array = array.astype(np.float32)
    return np.require(native_array(array), requirements=["A", "W"]).reshape(entry["shape"])


def _diagnose(data: bytes, name: str, error: Exception) -> str:
    if not data:
        return "it is empty"
    if data[8:9] == b"{" and data[5:8] == bytes(3):
        return f"it is a damaged or incomplete safetensors file ({error})"
    is_zip = data.startswith(b"PK\x03\x04")
    if (is_zip and b".npy" not in data[:256]) or (data[0] == 0x80 and data[1:2] in b"\x02\x03\x04\x05"):
        source = name if os.path.exists(name) else "model.pt"
        target = os.path.splitext(source)[0] + ".safetensors"
        target = target if target != source else f"{source}.converted"
        return (
            "it is a pickle, as torch.save writes, and reading one can run code. Convert it where PyTorch is "
            'installed:\n  python -c "import torch, safetensors.torch as st; st.save_file({k: v.contiguous().clone() '
            f"for k, v in torch.load({source!r}, 'cpu', weights_only=True).items()}}, {target!r})\""
        )
    if is_zip or data.startswith(b"\x93NUMPY"):
        return "it is a NumPy file, not safetensors; read it with numpy.load"
    if data.startswith(b"version https://git-lfs"):
        return "it is a Git LFS pointer, not the weights; run `git lfs pull`"
    return f"it is not a safetensors file, or its start is damaged (it begins with {data[:16]!r})"


def _write_atomically(path: str, data: bytes) -> None:
    if os.path.exists(path) and not os.path.isfile(path):  # a pipe or a device must not be replaced
        with open(path, "wb") as file:
            file.write(data)
        return
    target = os.path.realpath(path)
    temporary = os.path.join(os.path.dirname(target), f".penlight-{os.urandom(6).hex()}.tmp")
    try:
        with open(temporary, "xb") as file:
            with contextlib.suppress(FileNotFoundError):
                os.chmod(temporary, stat.S_IMODE(os.stat(target).st_mode))
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, target)
    except BaseException as error:
        with contextlib.suppress(OSError):
            os.unlink(temporary)
        if isinstance(error, OSError) and error.errno:
            raise OSError(error.errno, error.strerror, path) from None
        raise
