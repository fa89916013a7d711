"""Holding a block while a function's body runs, whichever kind of function it is."""

import functools
import inspect
import sys
from collections.abc import AsyncGenerator, Awaitable, Callable, Generator
from contextlib import AbstractContextManager
from typing import Any

Block = AbstractContextManager[None]


def decorated(function: Callable[..., Any], block: Block, of_task: Block) -> Any:
    """`of_task` stays open across an `await`, and leaves the other tasks outside."""

    def plain(*args: Any, **kwargs: Any) -> Any:
        with block:
            result = function(*args, **kwargs)
        # Another decorator, or a callable object, hides what kind of function it is.
        if inspect.isgenerator(result):
            return stepped(result, block)
        if inspect.iscoroutine(result):
            return awaited(result, of_task)
        if inspect.isasyncgen(result):
            return async_generator_function(lambda: result, of_task)()
        return result

    def generator(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        return (yield from stepped(function(*args, **kwargs), block))

    async def coroutine(*args: Any, **kwargs: Any) -> Any:
        with of_task:
            return await function(*args, **kwargs)

    wraps = functools.wraps(function)
    if inspect.isgeneratorfunction(function):
        return wraps(generator)
    if inspect.iscoroutinefunction(function):
        return wraps(coroutine)
    if inspect.isasyncgenfunction(function):
        return wraps(async_generator_function(function, of_task))
    return wraps(plain)


async def awaited(body: Awaitable[Any], block: Block) -> Any:
    with block:
        return await body


def stepped(body: Generator[Any, Any, Any], block: Block) -> Generator[Any, Any, Any]:
    resume: Callable[[Any], Any] = body.send
    given = None
    while True:
        try:
            with block:
                value = resume(given)
        except StopIteration as stop:
            return stop.value
        try:
            resume, given = body.send, (yield value)
        except BaseException as thrown:
            if sys.is_finalizing():
                # It is being collected at exit, too late for a block to open.
                raise
            resume, given = body.throw, thrown


def async_generator_function(
    function: Callable[..., AsyncGenerator[Any, Any]], block: Block
) -> Callable[..., AsyncGenerator[Any, Any]]:
    async def stepping(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
        body = function(*args, **kwargs)
        resume: Callable[[Any], Any] = body.asend
        given = None
        while True:
            try:
                value = await awaited(resume(given), block)
            except StopAsyncIteration:
                return
            try:
                resume, given = body.asend, (yield value)
            except BaseException as thrown:  # noqa: BLE001
                resume, given = body.athrow, thrown

    return stepping
