"""How the trees' inner loops are compiled, and run side by side."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar, cast

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic
from numpy.typing import NDArray

from entreval import threads

Item = TypeVar("Item")
Result = TypeVar("Result")
Function = TypeVar("Function", bound=Callable[..., Any])

# Below this many cells, starting threads costs more than they save.
_WORTH_THREADS = 200_000


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It is cached on disk, and releases the GIL."""
    return _compiled(function, cache=True, nogil=True)


def inner(function: Function) -> Function:
    """Compile a function into the kernels that call it: a call would copy every array's header."""
    return _compiled(function, forceinline=True, **_offered(no_cpython_wrapper=True))


def _compiled(function: Function, **options: Any) -> Function:
    # Kernels allocate nothing, so they need no reference counts (`_nrt`), whose atomic updates
    # would make the threads queue for the arrays that they share.
    options |= _offered(_nrt=False, no_cfunc_wrapper=True)
    return cast("Function", njit(error_model="numpy", **options)(function))


def _offered(**options: bool) -> dict[str, bool]:
    """Those that this numba still has. They are undocumented, and change speed alone."""
    return {name: value for name, value in options.items() if hasattr(cpu_target.options, name)}


def _prefetch(_typing: Any, array: Any, index: Any) -> Any:
    """Ask the processor for an item of a contiguous array ahead of its use. It cannot fault."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for_reading, keep_close, as_data = map(cgutils.int32_t, (0, 3, 1))
        builder.call(function, [address, for_reading, keep_close, as_data])

    return types.void(array, types.intp), generate


prefetch = cast("Callable[[NDArray[Any], int], None]", intrinsic(_prefetch))


def threads_for(cells: int) -> int:
    return threads.thread_count() if cells >= _WORTH_THREADS else 1


def side_by_side(work: Callable[[Item], Result], items: Sequence[Item], cells: int) -> list[Result]:
    """`work` on each item, in order: on threads, if `cells`, the size of the whole, is worth it."""
    return list(threads.side_by_side(work, items, min(len(items), threads_for(cells))))


def enlarged(array: NDArray[Any], needed: int, axis: int = 0) -> NDArray[Any]:
    """The array with room for `needed` items along `axis`: how a kernel that ran out gets more."""
    size = array.shape[axis]
    if needed <= size:
        return array
    shape = (*array.shape[:axis], max(needed, size * 3 // 2), *array.shape[axis + 1 :])
    larger = np.empty(shape, array.dtype)
    raw = f"V{array.itemsize}"  # NumPy would copy records one field at a time
    larger.view(raw).swapaxes(0, axis)[:size] = array.view(raw).swapaxes(0, axis)
    return larger
