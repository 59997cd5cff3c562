"""Groups of arrays and numbers that a kernel receives as one pointer.

Numba passes a tuple of arrays as seven words per array, counts references to each, and checks
every index for a minus sign. A Struct costs none of that, and compiles several times faster. In
Python its fields are ordinary arrays and numbers. In a kernel an array field has only `len` and
indexing from 0, which is checked under NUMBA_BOUNDSCHECK=1.
"""

import hashlib
import operator
from ctypes import addressof, c_char
from typing import TYPE_CHECKING, Any, ClassVar

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing import templates
from numba.extending import (
    NativeValue,
    intrinsic,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    unbox,
)

WORD = ir.IntType(64)


class StructType(types.Type):
    def __init__(self, name: str, fields: dict[str, tuple[int, Any]]) -> None:
        self.fields = fields  # The first word and the type of each field.
        # Numba and the cache tell types apart by name, so the name stands for the layout too.
        super().__init__(f"{name}_{hashlib.sha256(repr(fields).encode()).hexdigest()[:12]}")


class BufferType(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Buffer({dtype})")


class Field:
    """A descriptor that keeps a Struct's words in step with its attribute."""

    words = 1
    numba_type: Any
    name: str
    word: int

    if TYPE_CHECKING:  # With none, Python reads the attribute straight from the struct.

        def __get__(self, struct: Any, owner: type) -> Any: ...


class Int(Field):
    numba_type = types.int64

    def __get__(self, struct: Any, owner: type) -> int:
        return struct._view[self.word]

    def __set__(self, struct: Any, value: Any) -> None:
        struct._view[self.word] = int(value)


class Real(Field):
    numba_type = types.float64

    def __get__(self, struct: Any, owner: type) -> float:
        return struct._reals[self.word]

    def __set__(self, struct: Any, value: float) -> None:
        struct._reals[self.word] = float(value)


class Array(Field):
    words = 2

    def __init__(self, dtype: Any) -> None:
        self.dtype = np.dtype(dtype)
        self.records = self.dtype.names is not None  # Describing their buffer is slow.
        self.numba_type = BufferType(numba.from_dtype(self.dtype))

    def __set__(self, struct: Any, value: Any) -> None:
        # A call on one short item sets several arrays, and NumPy's own ways take microseconds.
        ready = type(value) is np.ndarray and value.dtype is self.dtype and value.ndim == 1
        if ready and len(value) and value.flags.carray:
            address = addressof(c_char.from_buffer(value.view(np.uint8) if self.records else value))
        else:
            value = np.ascontiguousarray(value, self.dtype).reshape(-1)
            address = value.ctypes.data
        struct.__dict__[self.name] = value
        struct._view[self.word], struct._view[self.word + 1] = address, len(value)


class Nested(Field):
    def __init__(self, struct_class: type["Struct"]) -> None:
        self.numba_type = struct_class._numba_type_

    def __set__(self, struct: Any, value: "Struct") -> None:
        struct.__dict__[self.name] = value
        struct._view[self.word] = value.address


class Struct:
    """Subclasses list their fields. Numbers start at zero, and arrays empty."""

    _numba_type_: ClassVar[StructType]
    _fields: ClassVar[dict[str, Field]]

    def __init_subclass__(cls) -> None:
        cls._fields = {name: field for name, field in vars(cls).items() if isinstance(field, Field)}
        word = 0
        for name, field in cls._fields.items():
            field.name, field.word = name, word
            word += field.words
        layout = {name: (field.word, field.numba_type) for name, field in cls._fields.items()}
        cls._numba_type_ = StructType(cls.__name__, layout)

    def __init__(self, **values: Any) -> None:
        # The spare words keep two threads' structs off one cache line.
        self.words = np.zeros(sum(field.words for field in self._fields.values()) + 8, np.int64)
        self._view = self.words.data  # Quicker than the array, one word at a time.
        self._reals = self.words.view(np.float64).data
        self.address = self.words.ctypes.data
        for name, field in self._fields.items():
            if isinstance(field, Array):
                setattr(self, name, np.empty(0, field.dtype))
        for name, value in values.items():
            setattr(self, name, value)

    def reserve(self, name: str, size: int, keep: int = 0) -> None:
        """Make an array field at least this long, keeping its first `keep` entries."""
        old = getattr(self, name)
        if len(old) < size:
            new = np.empty(size + size // 2, old.dtype)
            copy_records(new, old[:keep])
            setattr(self, name, new)


def copy_records(target: np.ndarray, source: np.ndarray) -> None:
    """Fill the start of `target`. NumPy copies bytes far faster than it copies records."""
    target[: len(source)].view(np.uint8)[:] = source.view(np.uint8)


@register_model(StructType)
class _StructModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: StructType) -> None:
        super().__init__(manager, kind, WORD.as_pointer())


@register_model(BufferType)
class _BufferModel(models.PrimitiveModel):
    """A pointer to the field's two words: the array's address and its length."""

    def __init__(self, manager: Any, kind: BufferType) -> None:
        super().__init__(manager, kind, WORD.as_pointer())


@unbox(StructType)
def _unbox_struct(kind: StructType, struct: Any, c: Any) -> NativeValue:
    address = c.pyapi.object_getattr_string(struct, "address")
    pointer = c.builder.bitcast(c.pyapi.long_as_voidptr(address), WORD.as_pointer())
    c.pyapi.decref(address)
    return NativeValue(pointer)


def _constant_word(builder: Any, words: Any, index: int) -> Any:
    # Only Python replaces arrays, so LLVM may keep their addresses in registers.
    word = builder.load(builder.gep(words, [WORD(index)]))
    word.set_metadata("invariant.load", builder.module.add_metadata([]))
    return word


def element_pointer(context: Any, builder: Any, kind: Any, buffer: Any, index: Any) -> Any:
    if numba.config.BOUNDSCHECK:
        cgutils.do_boundscheck(context, builder, index, _constant_word(builder, buffer, 1))
    element = context.get_data_type(kind.dtype)
    start = builder.inttoptr(_constant_word(builder, buffer, 0), element.as_pointer())
    return builder.gep(start, [index], inbounds=True)


@templates.infer_getattr
class _StructAttributes(templates.AttributeTemplate):
    key = StructType

    def generic_resolve(self, kind: StructType, name: str) -> Any:
        return kind.fields[name][1] if name in kind.fields else None


@lower_getattr_generic(StructType)
def _get_field(context: Any, builder: Any, kind: StructType, words: Any, name: str) -> Any:
    word, field = kind.fields[name]
    if isinstance(field, StructType):
        return builder.inttoptr(_constant_word(builder, words, word), WORD.as_pointer())
    pointer = builder.gep(words, [WORD(word)])
    if isinstance(field, BufferType):
        return pointer
    return builder.bitcast(builder.load(pointer), context.get_value_type(field))


@lower_setattr_generic(StructType)
def _set_number(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    word, field = signature.args[0].fields[name]
    value = context.cast(builder, args[1], signature.args[1], field)
    builder.store(builder.bitcast(value, WORD), builder.gep(args[0], [WORD(word)]))


def _type_operation(operation: Any, signature: Any) -> None:
    @templates.infer_global(operation)
    class Template(templates.AbstractTemplate):
        def generic(self, args: Any, kws: Any) -> Any:
            return signature(args[0]) if isinstance(args[0], BufferType) else None


_type_operation(len, lambda buffer: types.int64(buffer))
_type_operation(operator.getitem, lambda buffer: buffer.dtype(buffer, types.int64))
_type_operation(operator.setitem, lambda buffer: types.none(buffer, types.int64, buffer.dtype))


@lower_builtin(len, BufferType)
def _length(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return _constant_word(builder, args[0], 1)


@lower_builtin(operator.getitem, BufferType, types.int64)
def _get_element(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    pointer = element_pointer(context, builder, signature.args[0], *args)
    return context.unpack_value(builder, signature.return_type, pointer)


@lower_builtin(operator.setitem, BufferType, types.int64, types.Any)
def _set_element(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    pointer = element_pointer(context, builder, signature.args[0], *args[:2])
    context.pack_value(builder, signature.args[2], args[2], pointer)
    return context.get_dummy_value()


@intrinsic
def prefetch(typing: Any, buffer: Any, index: Any) -> Any:
    """Start to fetch an element from memory. The index may be out of range."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        size = context.get_abi_sizeof(context.get_data_type(buffer.dtype))
        address = builder.add(_constant_word(builder, args[0], 0), builder.mul(args[1], WORD(size)))
        flag = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, flag, flag, flag])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        pointer = builder.inttoptr(address, cgutils.voidptr_t)
        builder.call(function, [pointer, flag(0), flag(3), flag(1)])  # A read, of data, to keep.

    return types.none(buffer, types.int64), generate
