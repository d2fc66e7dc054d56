"""Arrow columns from Python values.

`pa.array` does the same, but loads pandas: 0.3 s in every worker of every stage. So these lay out
Arrow's buffers themselves: the values end to end, and the offset at which each starts.
"""

from collections.abc import Mapping, Sequence, Sized
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray


def strings(values: Sequence[str | None]) -> pa.Array:
    encoded = [value.encode(errors="replace") if value else b"" for value in values]
    is_present = _bits([value is not None for value in values]) if None in values else None
    text = pa.py_buffer(b"".join(encoded))
    return pa.Array.from_buffers(pa.string(), len(values), [is_present, _offsets(encoded), text])


def binaries(values: Sequence[bytes]) -> pa.Array:
    data = pa.py_buffer(b"".join(values))
    return pa.Array.from_buffers(pa.binary(), len(values), [None, _offsets(values), data])


def booleans(values: Sequence[bool]) -> pa.Array:
    return pa.Array.from_buffers(pa.bool_(), len(values), [None, _bits(values)])


def numbers(values: NDArray[Any]) -> pa.Array:
    data = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, data])


def string_lists(values: Sequence[Sequence[str]]) -> pa.Array:
    items = strings([*chain.from_iterable(values)])
    kind = pa.list_(pa.string())
    return pa.Array.from_buffers(kind, len(values), [None, _offsets(values)], children=[items])


def edited(column: pa.Array, changes: Mapping[int, str | None]) -> pa.Array:
    """With new values in some rows, and without the rows whose new value is None."""
    pieces, start = [], 0
    for row, value in sorted(changes.items()):
        pieces += [column[start:row]] if value is None else [column[start:row], strings([value])]
        start = row + 1
    return pa.concat_arrays([*pieces, column[start:]])


def encoded_bytes(column: pa.Array) -> int:
    """The length of a column's strings in UTF-8."""
    offsets = np.frombuffer(column.buffers()[1], np.int32)[column.offset :]
    return int(offsets[len(column)] - offsets[0])


def _offsets(values: Sequence[Sized]) -> pa.Buffer:
    """Where each value starts, and where the last one ends."""
    return pa.py_buffer(np.cumsum([0, *map(len, values)], dtype=np.int32))


def _bits(values: ArrayLike) -> pa.Buffer:
    return pa.py_buffer(np.packbits(np.asarray(values, bool), bitorder="little"))
