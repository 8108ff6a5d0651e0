"""The order in which trials are handed to Tune, and which of them get another attempt."""

from collections import Counter, deque
from collections.abc import Collection, Sequence

from perspectivist.runs.trials import Trial
from ray_jobs.cluster import Cluster, Shape

# Tune keeps an actor only for a waiting trial of its shape, but each that waits costs it time.
_MOST_WAITING_OF_A_SHAPE = 8


class TrialQueue:
    """A queue for each shape: the largest shapes first, and within one the longest trials.

    A long trial that starts last would leave every other worker idle. Each shape is handed out
    until it would fill the cluster, so the autoscaler sees the demand for every kind of node.

    Attributes:
        held: The trials that are not queued until they are `put_back`.
    """

    def __init__(
        self, trials: Sequence[Trial], cluster: Cluster, held: Collection[int] = ()
    ) -> None:
        self._cluster, self.held = cluster, set(held)
        self._shapes = [deque(cluster.shapes(trial)) for trial in trials]
        self._queues: dict[Shape, deque[int]] = {}
        self._out: Counter[Shape] = Counter()

        def rank(number: int) -> tuple[float, ...]:
            shape = self.shape(number)
            return shape.gigabytes or shape.gpu, shape.cpus, shape.seconds(trials[number])

        free = (number for number in range(len(trials)) if number not in self.held)
        for number in sorted(free, key=rank, reverse=True):
            self._queues.setdefault(self.shape(number), deque()).append(number)

    @property
    def is_over(self) -> bool:
        """Whether every trial has ended."""
        return not (self.held or self._out.total() or any(self._queues.values()))

    def shape(self, number: int) -> Shape:
        return self._shapes[number][0]

    def take(self) -> int | None:
        """The number of the next trial to start, if there is room for one."""
        for shape, queue in self._queues.items():
            room = self._cluster.holds(shape) if queue else 0
            if self._out[shape] < room + min(room, _MOST_WAITING_OF_A_SHAPE):
                self._out[shape] += 1
                return queue.popleft()
        return None

    def release(self, number: int) -> None:
        """Free a trial's place when an attempt has ended."""
        self._out[self.shape(number)] -= 1

    def enlarge(self, number: int) -> bool:
        """Move a released trial to its next larger shape. Return whether there was one."""
        if len(self._shapes[number]) == 1:
            return False
        self._shapes[number].popleft()
        return True

    def put_back(self, number: int) -> None:
        """Queue a held or released trial, ahead of the others of its shape."""
        self.held.discard(number)
        self._queues.setdefault(self.shape(number), deque()).appendleft(number)
