"""Keeping BLAS to the caller's thread, since NumPy's pool and SciPy's fight over cores."""

import functools
from contextlib import AbstractContextManager

import scipy.linalg  # noqa: F401 - its BLAS must be loaded before it can be found
from threadpoolctl import ThreadpoolController


def one_thread() -> AbstractContextManager[object]:
    return _controller().limit(limits=1, user_api="blas")


@functools.cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController()
