"""Users' own environments as one batch."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from typing import Any

import gymnasium
from gymnasium.vector import SyncVectorEnv
from gymnasium.vector.utils import iterate

Env = gymnasium.Env[Any, Any]
Step = tuple[Any, Any, bool, bool, dict[str, Any]]


class SteppedAhead(gymnasium.Wrapper[Any, Any, Any, Any]):
    """Takes its step when it is told, and reports it when Gymnasium asks."""

    def __init__(self, env: Env) -> None:
        super().__init__(env)
        self.has_ended = False
        self._taken: Step | None = None

    def step_ahead(self, action: Any) -> None:
        self._taken = None if self.has_ended else self.env.step(action)

    def step(self, action: Any) -> Step:
        taken, self._taken = self._taken or self.env.step(action), None
        self.has_ended = taken[2] or taken[3]
        return taken

    def reset(self, **options: Any) -> tuple[Any, dict[str, Any]]:
        self.has_ended, self._taken = False, None
        return self.env.reset(**options)


class ThreadedVectorEnv(SyncVectorEnv):
    """Gymnasium's `SyncVectorEnv`, with the same results, but its environments step on threads.

    An emulator lets go of the GIL, so the games run on every core while the Python around them
    takes turns. No process is started and nothing is pickled. The environments must share nothing
    that they change.
    """

    def __init__(
        self, env_fns: Iterable[Callable[[], Env]], threads: int | None = None, **options: Any
    ) -> None:
        self._stepped = [SteppedAhead(make()) for make in env_fns]
        self._threads = min(threads or os.cpu_count() or 1, len(self._stepped))
        self._pool = ThreadPoolExecutor(self._threads, "framestep")
        super().__init__([partial(identity, env) for env in self._stepped], **options)

    def step(self, actions: Any) -> Any:
        work = iter(list(zip(self._stepped, iterate(self.action_space, actions), strict=True)))
        for done in wait([self._pool.submit(step_each, work) for _ in range(self._threads)]).done:
            done.result()
        return super().step(actions)

    def close_extras(self, **options: Any) -> None:
        self._pool.shutdown()
        super().close_extras(**options)


def identity(env: Env) -> Env:
    return env


def step_each(work: Iterator[tuple[SteppedAhead, Any]]) -> None:
    for env, action in work:
        env.step_ahead(action)
