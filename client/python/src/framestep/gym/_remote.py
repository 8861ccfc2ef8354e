"""An environment's consoles on a daemon or a fleet, and their starts on each node."""

import os
import threading
import warnings
import weakref
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import chain

from .. import v1
from .._batch import Batch, Command
from .._blocking import Client, Session
from .._config import resolve, variable
from .._daemon import PrivateDaemon
from .._errors import FramestepError, InvalidError
from .._requests import capture
from .._results import Observation, Pixels, StepResult
from .._rpc import node_of
from .._words import inputs_after
from ._backend import Start
from ._rules import Rules
from ._starts import Starts, check_fit

# The daemon cut these short; the game did not.
INTERRUPTIONS = (v1.STOP_REASON_DEADLINE, v1.STOP_REASON_SHUTDOWN)
CLOSING_PATIENCE = 2.0
# So many inputs fit one step, however long each is.
START_INPUTS = 60

private_daemons: weakref.WeakValueDictionary[int, PrivateDaemon] = weakref.WeakValueDictionary()
starting = threading.Lock()


def private_daemon() -> PrivateDaemon:
    """One for each process, for as long as an environment holds it."""
    with starting:
        daemon = private_daemons.get(os.getpid())
        if daemon is None or not daemon.is_running:
            daemon = private_daemons[os.getpid()] = PrivateDaemon()
        return daemon


def connect(rules: Rules) -> tuple[Client, PrivateDaemon | None]:
    """An environment's own client. It must hold on to the private daemon, if that is used."""
    daemon = None if rules.daemon or variable("ADDR") else private_daemon()
    config = daemon.config if daemon else resolve(rules.daemon)
    if config.grant:
        raise InvalidError("a grant cannot make or reset sessions; use Client().session()")
    return Client(config), daemon


def whole_screen(client: Client, session_id: str, rules: Rules) -> Pixels:
    """In RGB at full size, with the environment's palette."""
    whole = capture(image="rgb")
    whole.colours.MergeFrom(rules.capture.colours)
    request = v1.ObserveRequest(session_id=session_id, capture=whole)
    return Observation(client.call(request, v1.ObserveResponse), whole).screen.array


class RemoteConsoles:
    def __init__(self, rules: Rules, count: int) -> None:
        self._rules = rules
        self._pid = os.getpid()
        self.client, self._daemon = connect(rules)
        self.sessions: list[Session] = []
        self._stream = self.client.step_stream()
        self._starts = Starts(self.client, rules)
        self._exported = lru_cache(len(rules.checkpoints) + 1)(self.client.export_checkpoint)
        self._usual: list[list[v1.Checkpoint]] = []
        """Where each session's episodes begin, unless a reset says otherwise."""
        self._stored: list[v1.Checkpoint] = []
        try:
            self._open(count)
            self.restores: Sequence[Sequence[Command]] = [
                [self._restore(start) for start in starts] for starts in self._usual
            ]
        except BaseException:
            self.close()
            raise

    def _open(self, count: int) -> None:
        rules = self._rules
        starts = [self._first_start(file) for file in rules.checkpoints or (None,)]
        for start in starts:
            check_fit(start, starts[0])
        for _ in range(count):
            session = self.client.run(
                rules.rom,
                symbols=rules.symbols,
                model="cgb" if starts[0].model == v1.MODEL_CGB else "dmg",
                initial_frames=0,
                task=rules.task,
                watches=rules.watches,
            )
            self.sessions.append(session)
            self._usual.append([self._beside(session, start) for start in starts])

    def _restore(self, start: v1.Checkpoint) -> Command:
        capture = self._rules.capture
        return Command(
            v1.RestoreCheckpointRequest(checkpoint_id=start.checkpoint_id, capture=capture)
        )

    def restores_to(self, starts: Mapping[int, Start]) -> dict[int, Command]:
        found = {i: self._beside(self.sessions[i], start) for i, start in starts.items()}
        self._starts.keep_only([*chain(*self._usual), *found.values()])
        for checkpoint_id in {start.checkpoint_id for start in found.values()}:
            check_fit(self.client.checkpoint(checkpoint_id), self._usual[0][0])
        return {index: self._restore(start) for index, start in found.items()}

    def _keep(self, checkpoint: v1.Checkpoint) -> v1.Checkpoint:
        self._stored.append(checkpoint)
        return checkpoint

    def _first_start(self, file: bytes | None) -> v1.Checkpoint:
        """Made in a session without the task, which could end during the opening."""
        rules, client = self._rules, self.client
        boot, given = rules.boot.copy(), None
        boot["freeze"] = rules.freeze
        if file is not None:
            given = self._keep(client.import_checkpoint(self._starts.prepared(file)))
            client = client.on_node(node_of(given.checkpoint_id) or "")
            boot["model"] = "cgb" if given.model == v1.MODEL_CGB else "dmg"
        boot["symbols"] = rules.symbols
        with client.run(rules.rom, **boot) as session:
            for warning in session.created.warnings:
                warnings.warn(warning, stacklevel=1)
            if given:
                session.restore(given)
            rest = rules.start
            while rest:
                played = session.step(rest[:START_INPUTS])
                rest = inputs_after(rest, played.advanced_frames)
                if rest and played.stop_reason not in ("completed", "deadline", "shutdown"):
                    raise InvalidError(
                        f"`start` ended at frame {played.frame}: {played.stop_reason}"
                    )
            return self._keep(session.save_checkpoint("episode start"))

    def _beside(self, session: Session, start: Start) -> v1.Checkpoint:
        return self._starts.on_node(node_of(session.id) or "", start)

    def play(self, inputs: list[v1.Input]) -> Command:
        return Command(v1.StepRequest(inputs=inputs, capture=self._rules.capture))

    def draw(self, seen: Sequence[Observation], pictures: Pixels) -> None:
        for picture, each in zip(pictures.reshape(len(seen), -1), seen, strict=True):
            picture.data[:] = each.screen.sample.image

    def render(self, index: int) -> Pixels:
        return whole_screen(self.client, self.sessions[index].id, self._rules)

    def save_state(self, index: int) -> bytes:
        checkpoint = self.sessions[index].save_checkpoint()
        try:
            return self.client.export_checkpoint(checkpoint).data
        finally:
            self.client.delete_checkpoint(checkpoint)

    def file_of(self, restore: Command) -> bytes:
        return self._exported(restore.item.restore.checkpoint_id).data

    def send(self, commands: Mapping[int, Command]) -> dict[int, Observation]:
        """One message to each node, unless a daemon stops a step short, which is then finished."""
        batch = Batch()
        for index, command in commands.items():
            batch._add(self.sessions[index], command)
        results: dict[int, Observation] = {}
        unfinished: dict[int, Command] = {}
        for index, result in zip(commands, self._stream.send(batch), strict=True):
            if isinstance(result, FramestepError):
                raise result
            results[index] = result
            if isinstance(result, StepResult) and result.reply.stop_reason in INTERRUPTIONS:
                step = commands[index].item.step
                if rest := inputs_after(step.inputs, result.advanced_frames):
                    unfinished[index] = Command(v1.StepRequest(inputs=rest, capture=step.capture))
        for index, end in (self.send(unfinished) if unfinished else {}).items():
            if isinstance(end, StepResult) and isinstance(begun := results[index], StepResult):
                end.reply.reward += begun.reward
                end.reply.advanced_frames += begun.advanced_frames
                end.reply.events.extend(begun.events)
                end.reply.events.sort(key=lambda event: event.frame)
            results[index] = end
        return results

    def close(self) -> None:
        """Leaves nothing on the daemon, as far as that answers."""
        # The sessions and the connection do not belong to a forked child.
        if self._pid != os.getpid():
            return
        self._stream.close()
        client = self.client.with_patience(CLOSING_PATIENCE)
        absent: set[str | None] = set()
        stored = self._stored + self._starts.imported
        ids = [session.id for session in self.sessions] + [c.checkpoint_id for c in stored]
        for position, any_id in enumerate(ids):
            if node_of(any_id) in absent:
                continue
            try:
                if position < len(self.sessions):
                    client.call(v1.CloseSessionRequest(session_id=any_id), v1.CloseSessionResponse)
                else:
                    client.delete_checkpoint(any_id)
            except FramestepError as error:
                if error.reason in ("", "SHUTTING_DOWN"):
                    absent.add(node_of(any_id))
        self.client.close()
        self._daemon = None
