"""Reading the numbers out of pickles without unpickling them.

An unpickler calls what a file names, and allocates what it claims. Here a call stays a record of a call, and
nothing is ever larger than the bytes that spell it out.
"""

import io
import math
import pickletools
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np

from silver_core.files.archives import open_zip

MOST_OPCODES = 100_000
UNREADABLE = (ValueError, TypeError, LookupError, AttributeError, OverflowError)
"""What the functions here, and picking through their results, raise for a file of another form."""
_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False}
_COUNTED_TUPLES = {"TUPLE1": 1, "TUPLE2": 2, "TUPLE3": 3}
_STORAGES = {"Float": "<f4", "Double": "<f8", "Half": "<f2", "Long": "<i8", "Int": "<i4", "Bool": "?"}


@dataclass(eq=False, repr=False)
class Call:
    """A class or function that the pickle names, or what calling one would have made."""

    name: str
    arguments: Any = ()
    state: Any = None
    items: dict[str, Any] = field(default_factory=dict)


def _set_items(target: Any, pairs: list[Any]) -> None:
    items = target.items if isinstance(target, Call) else target
    # Hashing any other key could take exponential time.
    items.update(pair for pair in zip(pairs[::2], pairs[1::2], strict=True) if isinstance(pair[0], str))


class _Machine:
    def __init__(self) -> None:
        self.stack: list[Any] = []
        self.marks: list[int] = []
        self.memo: dict[int, Any] = {}

    def _take(self, start: int) -> list[Any]:
        taken = self.stack[start:]
        del self.stack[start:]
        return taken

    def _change(self, name: str, values: list[Any]) -> None:
        target = self.stack[-1]
        if name == "BUILD":
            target.state = values[0]
        elif name.startswith("SETITEM"):
            _set_items(target, values)
        elif isinstance(target, list):
            target.extend(values)

    def _made(self, opcode: Any, argument: Any, values: list[Any]) -> Any:
        name = opcode.name
        if name in _CONSTANTS:
            return _CONSTANTS[name]
        if name.endswith("GET"):
            return self.memo[argument]
        if name.endswith("GLOBAL"):
            return Call(".".join(part[:100] for part in values or argument.split(" ")))
        if name in ("REDUCE", "NEWOBJ", "NEWOBJ_EX"):
            return Call(values[0].name, values[1])
        if name == "BINPERSID":
            return values[0]
        if name == "EMPTY_DICT":
            return {}
        if name.endswith(("TUPLE", "LIST", "SET")) or name in _COUNTED_TUPLES:
            return values
        if argument is None or opcode.stack_before:
            raise ValueError(f"the opcode {name} is not read")
        return argument

    def run(self, opcode: Any, argument: Any) -> None:
        name = opcode.name
        marked = pickletools.markobject in opcode.stack_before
        if name == "MARK":
            self.marks.append(len(self.stack))
        elif name == "MEMOIZE" or name.endswith("PUT"):
            self.memo[len(self.memo) if argument is None else argument] = self.stack[-1]
        elif name in ("BUILD", "SETITEM", "SETITEMS", "APPEND", "APPENDS", "ADDITEMS"):
            self._change(name, self._take(self.marks.pop() if marked else 1 - len(opcode.stack_before)))
        elif name not in ("PROTO", "FRAME"):
            values = self._take(self.marks.pop() if marked else len(self.stack) - len(opcode.stack_before))
            if opcode.stack_after:
                self.stack.append(self._made(opcode, argument, values))


def read_pickle(stream: io.BytesIO) -> Any:
    """The next pickle in the stream. Tuples and sets come as lists, and every object as a `Call`."""
    machine = _Machine()
    for opcode, argument, _ in islice(pickletools.genops(stream), MOST_OPCODES):
        if opcode.name == "STOP":
            return machine.stack[-1]
        machine.run(opcode, argument)
    raise ValueError("too many opcodes")


def numpy_values(pickled: Call) -> np.ndarray:
    """The values of a pickled array or scalar of floats, in one row, under protocol 5 or an earlier one."""
    if pickled.name.endswith("scalar"):
        kind, data = pickled.arguments
    else:
        data, kind = pickled.arguments[:2] if pickled.state is None else (pickled.state[4], pickled.state[2])
    return np.frombuffer(data, {"f4": "<f4", "f8": "<f8"}[kind.arguments[0]]).astype(float)


def _storage_type(storage: list[Any]) -> np.dtype:
    return np.dtype(_STORAGES[storage[1].name.removeprefix("torch.").removesuffix("Storage")])


def _views(pickled: Call, stored: Callable[[str], bytes]) -> dict[str, np.ndarray]:
    views = {}
    for name, tensor in (pickled.items if isinstance(pickled, Call) else pickled).items():
        if tensor.name != "torch._utils._rebuild_tensor_v2":
            raise ValueError("not a tensor")
        storage, offset, shape, strides = tensor.arguments[:4]
        kind = _storage_type(storage)
        if not all(isinstance(number, int) and 0 <= number < 2**40 for number in (offset, *shape[:9], *strides[:9])):
            raise ValueError("not a shape")
        # NumPy checks that the view lies within the bytes.
        steps = [stride * kind.itemsize for stride in strides[:9]]
        views[name] = np.ndarray(shape[:9], kind, stored(storage[2]), offset * kind.itemsize, steps)
    return views


def _legacy_views(stream: io.BytesIO) -> dict[str, np.ndarray]:
    """Before version 1.6, torch wrote five pickles and then each storage, after its number of values."""
    *_, pickled, keys = (read_pickle(stream) for _ in range(5))
    tensors = pickled.items if isinstance(pickled, Call) else pickled
    kinds = {tensor.arguments[0][2]: _storage_type(tensor.arguments[0]) for tensor in tensors.values()}
    storages = {key: stream.read(int.from_bytes(stream.read(8), "little") * kinds[key].itemsize) for key in keys}
    return _views(pickled, storages.__getitem__)


def _zipped_views(archive: zipfile.ZipFile) -> dict[str, np.ndarray]:
    files = {name.partition("/")[2]: archive.read(name) for name in set(archive.namelist())}
    storages = {name.removeprefix("data/"): content for name, content in files.items()}
    return _views(read_pickle(io.BytesIO(files["data.pkl"])), storages.__getitem__)


def read_state_dict(content: bytes) -> dict[str, np.ndarray]:
    """The tensors that `torch.save` wrote, in single precision."""
    if content.startswith(b"PK"):
        # torch does not compress, so its archive holds no more than its own size.
        with open_zip(io.BytesIO(content), "policy.pth", len(content)) as archive:
            views = _zipped_views(archive)
    else:
        views = _legacy_views(io.BytesIO(content))
    # A view can claim far more values than its file holds. Shared layers are named at most three times.
    if sum(math.prod(view.shape) for view in views.values()) > 2 * len(content):
        raise ValueError("too many values")
    with np.errstate(all="ignore"):
        return {name: view.astype(np.float32, order="C") for name, view in views.items()}
