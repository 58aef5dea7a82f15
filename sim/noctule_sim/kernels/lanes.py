"""Eight float32 numbers as one value inside a kernel, so that eight lives step at the cost of one.

Each operation is an LLVM vector instruction that IEEE 754 defines exactly, so LLVM may use whichever
vector unit the processor has. The Python bodies say what the instructions do; kernels do not run them.
"""

import operator
from collections.abc import Callable
from functools import reduce
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, models, register_model
from numpy.typing import NDArray

from noctule_sim.kernels.arrays import Singles
from noctule_sim.kernels.jit import Function, kernel

WIDTH = 8
Lanes: TypeAlias = NDArray[np.floating[Any]]
Operand: TypeAlias = Lanes | float
"""A number stands for the same number in every lane."""

inlined = kernel(cache=False, forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True, _nrt=False)
"""For the parts of a kernel, which Python cannot call."""

Emitter: TypeAlias = Callable[..., ir.Value]

_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
_INTS = ir.VectorType(ir.IntType(32), WIDTH)


class _LanesType(types.Type):  # type: ignore[misc]
    """What numba calls a `Lanes` value."""


_LANES = _LanesType("Lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _compiled_as(
    emit: Emitter, result: types.Type = _LANES, *, indexed: bool = False
) -> Callable[[Function], Function]:
    """Compile calls with `emit`. If `indexed`, the arguments start with an array and a flat index into it."""

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:  # noqa: ANN401
        pairs = list(zip(values, signature.args, strict=True))
        place = [context.make_array(pairs[0][1])(context, builder, values[0]).data, values[1]] if indexed else []
        operands = [
            value if kind == _LANES else _spread(builder, context.cast(builder, value, kind, types.float32))
            for value, kind in pairs[len(place) :]
        ]
        value = emit(builder, *place, *operands)
        return context.get_dummy_value() if result == types.void else value

    def register(function: Function) -> Function:
        class Typing(AbstractTemplate):  # type: ignore[misc]
            key = function

            def generic(self, arguments: tuple[types.Type, ...], keywords: object) -> object:
                is_ours = function.__module__ == __name__ or _LANES in arguments
                return result(*arguments) if is_ours else None

        infer_global(function, types.Function(Typing))
        if function.__module__ == __name__:
            lower_builtin(function, types.VarArg(types.Any))(lower)
        else:
            for kinds in [(_LANES, _LANES), (_LANES, types.Number), (types.Number, _LANES)]:
                lower_builtin(function, *kinds)(lower)
        return function

    return register


def _spread(builder: ir.IRBuilder, number: ir.Value) -> ir.Value:
    first = builder.insert_element(_FLOATS(ir.Undefined), number, _INTS.element(0))
    return builder.shuffle_vector(first, first, _INTS(0))


def _llvm(name: str) -> Emitter:
    def emit(builder: ir.IRBuilder, *operands: ir.Value) -> ir.Value:
        kind = ir.FunctionType(_FLOATS, [_FLOATS] * len(operands))
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}f32")
        return builder.call(function, operands)

    return emit


def _address(builder: ir.IRBuilder, data: ir.Value, index: ir.Value, kind: ir.Type) -> ir.Value:
    return builder.bitcast(builder.gep(data, [index]), kind.as_pointer())


def _store_signs(builder: ir.IRBuilder, data: ir.Value, index: ir.Value, *values: ir.Value) -> None:
    byte = ir.IntType(WIDTH)
    address = builder.gep(builder.bitcast(data, byte.as_pointer()), [builder.udiv(index, index.type(WIDTH))])
    signs = reduce(builder.and_, [builder.bitcast(value, _INTS) for value in values])
    builder.store(builder.bitcast(builder.icmp_signed("<", signs, _INTS(0)), byte), address)


def _transpose(builder: ir.IRBuilder, data: ir.Value, index: ir.Value) -> None:
    """Each round swaps one bit of the row's number with the same bit of the column's."""
    starts = [builder.add(index, index.type(row * WIDTH)) for row in range(WIDTH)]
    addresses = [_address(builder, data, start, _FLOATS) for start in starts]
    rows = [builder.load(address, align=4) for address in addresses]
    for bit in (1, 2, 4):
        masks = [
            [WIDTH * bool(column & bit) + (column & ~bit | row & bit) for column in range(WIDTH)]
            for row in range(WIDTH)
        ]
        rows = [builder.shuffle_vector(rows[row & ~bit], rows[row | bit], _INTS(masks[row])) for row in range(WIDTH)]
    for row, address in zip(rows, addresses, strict=True):
        builder.store(row, address, align=4)


def _ldexp(builder: ir.IRBuilder, values: ir.Value, exponents: ir.Value) -> ir.Value:
    shifted = builder.shl(builder.fptosi(exponents, _INTS), _INTS(np.finfo(np.float32).nmant))
    return builder.bitcast(builder.add(builder.bitcast(values, _INTS), shifted), _FLOATS)


_compiled_as(ir.IRBuilder.fadd)(operator.add)
_compiled_as(ir.IRBuilder.fsub)(operator.sub)
_compiled_as(ir.IRBuilder.fmul)(operator.mul)
_compiled_as(ir.IRBuilder.fdiv)(operator.truediv)


@_compiled_as(lambda code, data, index: code.load(_address(code, data, index, _FLOATS), align=4), indexed=True)
def load(array: Singles, index: int) -> Lanes:
    return array.ravel()[index : index + WIDTH].copy()


@_compiled_as(
    lambda code, data, index, values: code.store(values, _address(code, data, index, _FLOATS), align=4),
    types.void,
    indexed=True,
)
def store(array: Singles, index: int, values: Operand) -> None:
    array.ravel()[index : index + WIDTH] = values


@_compiled_as(_store_signs, types.void, indexed=True)
def store_all_negative(bits: NDArray[np.uint64], index: int, *values: Lanes) -> None:
    """Set the bit of each lane in which all `values` are negative."""
    bits.view(np.uint8)[index // WIDTH] = np.packbits(np.signbit(values).all(axis=0), bitorder="little")[0]


@_compiled_as(_transpose, types.void, indexed=True)
def transpose(array: Singles, index: int) -> None:
    square = array.ravel()[index : index + WIDTH * WIDTH].reshape(WIDTH, WIDTH)
    square[:] = square.T.copy()


@_compiled_as(lambda code, values: values)
def spread(value: float) -> Lanes:
    return np.full(WIDTH, value, np.float32)


@_compiled_as(_llvm("fma"))
def fma(a: Operand, b: Operand, c: Operand) -> Lanes:
    return np.asarray(np.add(np.multiply(a, b, dtype=np.float64), c), np.float32)


@_compiled_as(_llvm("sqrt"))
def sqrt(values: Lanes) -> Lanes:
    return np.sqrt(values)


@_compiled_as(_llvm("floor"))
def floor(values: Lanes) -> Lanes:
    return np.floor(values)


@_compiled_as(_ldexp)
def ldexp(values: Lanes, exponents: Lanes) -> Lanes:
    """The exponents are whole numbers, and the result must be a normal float32."""
    return np.ldexp(values, exponents.astype(np.int32))


@_compiled_as(lambda code, a, b: code.select(code.fcmp_ordered("<", a, b), a, b))
def minimum(a: Lanes, b: Operand) -> Lanes:
    return np.where(a < b, a, b)


@_compiled_as(lambda code, a, b: code.select(code.fcmp_ordered(">", a, b), a, b))
def maximum(a: Lanes, b: Operand) -> Lanes:
    return np.where(a > b, a, b)


@_compiled_as(lambda code, test, a, b: code.select(code.fcmp_ordered(">", test, _FLOATS(0)), a, b))
def where_positive(test: Lanes, a: Operand, b: Operand) -> Lanes:
    return np.where(test > 0, a, b)
