"""Watching what PyTorch does. On the device `meta` it computes nothing, so any size is quick."""

import weakref
from collections import Counter

from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves


class Probe(TorchDispatchMode):
    """Counts operations, copies from the host, and the most bytes that new tensors held at once."""

    def __init__(self):
        super().__init__()
        self.calls, self.copies, self.peak, self._held, self._seen = Counter(), 0, 0, 0, set()

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        result = operation(*args, **(kwargs or {}))
        given, made = (
            [each for each in tree_leaves(side) if hasattr(each, "untyped_storage")]
            for side in ((args, kwargs), result)
        )
        self.calls[operation.__name__] += not operation.is_view
        if any(each.is_meta for each in made):
            self.copies += sum(each.device.type == "cpu" and each.ndim > 0 for each in given)
        for storage in (each.untyped_storage() for each in made):
            key = storage._cdata
            if key not in self._seen and all(key != e.untyped_storage()._cdata for e in given):
                self._seen.add(key)
                self._held += storage.nbytes()
                weakref.finalize(storage, self._free, key, storage.nbytes())
        self.peak = max(self.peak, self._held)
        return result

    def _free(self, key, size):
        self._seen.discard(key)
        self._held -= size
