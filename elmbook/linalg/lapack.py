"""Calling SciPy's LAPACK so that other threads run meanwhile.

Its public wrappers hold the GIL, which makes a fit by QR 1.3 to 1.6 times slower on two cores.
"""

import ctypes
from collections.abc import Callable
from functools import cache

import numpy as np
import scipy
from scipy.linalg import cython_blas, cython_lapack


def call(routine: str, *arguments: bytes | float | np.ndarray) -> None:
    """Pass every argument by address, as Fortran does."""
    _function(routine)(*map(_address, arguments))


def _address(value: bytes | float | np.ndarray) -> object:
    if isinstance(value, np.ndarray):
        if value.dtype != np.float64 or (len(value) > 1 and value.strides[0] != 8):
            raise TypeError("LAPACK needs float64 arrays whose columns are contiguous.")
        return ctypes.c_void_p(value.ctypes.data)
    if isinstance(value, bytes):
        return value
    return ctypes.byref(
        ctypes.c_double(value) if isinstance(value, float) else _integer()(value)
    )


@cache
def _integer() -> type:
    blas = scipy.show_config("dicts")["Build Dependencies"]["blas"]
    return ctypes.c_int64 if blas.get("cython blas ilp64") else ctypes.c_int32


@cache
def _function(routine: str) -> Callable:
    """Find a routine in the table that SciPy exports to compiled code."""
    capsule = (cython_blas.__pyx_capi__ | cython_lapack.__pyx_capi__)[routine]
    api = ctypes.pythonapi
    name_of = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", api))
    prototype = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    address_of = prototype(("PyCapsule_GetPointer", api))
    return ctypes.CFUNCTYPE(None)(address_of(capsule, name_of(capsule)))
