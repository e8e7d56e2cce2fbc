"""Compresses a text with the installed LZ4 and reads it back in pieces, through a package made from Javadoc.

pagebind generate --pages lz4-1.9.4-1.5.8-javadoc.jar --out build
PYTHONPATH=build python examples/lz4_frames.py
"""

import lz4


def checked(code: int) -> int:
    if lz4.LZ4F_isError(code):
        raise ValueError(lz4.LZ4F_getErrorName(code).getString())
    return code


def compress(data: bytes) -> bytes:
    preferences = lz4.LZ4FPreferences().compressionLevel(9)
    preferences.frameInfo().contentChecksumFlag(lz4.LZ4F_contentChecksumEnabled)
    frame = bytearray(lz4.LZ4F_compressFrameBound(len(data), preferences))
    size = checked(lz4.LZ4F_compressFrame(frame, len(frame), data, len(data), preferences))
    return bytes(frame[:size])


def decompress(frame: bytes) -> bytes:
    context = lz4.LZ4FDecompressionContext()  # null, until C fills it in
    checked(lz4.LZ4F_createDecompressionContext(context, lz4.LZ4F_VERSION))
    data, piece, rest = bytearray(), bytearray(1 << 12), memoryview(frame)
    try:
        while True:
            written, read = [len(piece)], [len(rest)]  # lists stand for the two `size_t *`
            wants_more = checked(lz4.LZ4F_decompress(context, piece, written, rest, read, None))
            data += piece[: written[0]]
            rest = rest[read[0] :]
            if not wants_more:
                return bytes(data)
            if not (written[0] or read[0]):
                raise ValueError("the frame is cut short")
    finally:
        lz4.LZ4F_freeDecompressionContext(context)


if __name__ == "__main__":
    text = b"one command turns a library's Javadoc into a package. " * 1000
    packed = compress(text)
    print(f"LZ4 {lz4.LZ4_versionString().getString()}: {len(text)} bytes into {len(packed)}")
    print("round trip:", decompress(packed) == text)
