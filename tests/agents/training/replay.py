"""A stand-in for a CUDA graph, on the CPU: it records some work's tensor operations, and repeats those alone.

As in a real graph, Python's numbers are frozen, a name that is bound again is not followed, and nothing may
pass between a tensor and the host.
"""

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

READS = {"item", "numpy", "tolist", "cpu", "__bool__", "__int__", "__float__", "__index__", "__array__"}
NEED_THE_HOST = {"_local_scalar_dense", "nonzero", "masked_select", "_unique2", "lift_fresh", "equal"}


class NotCapturableError(Exception):
    pass


class _NoReads(TorchFunctionMode):
    def __torch_function__(self, function, types, args=(), kwargs=None):
        if function.__name__ in READS:
            raise NotCapturableError(f"{function.__name__} reads a tensor on the host")
        return function(*args, **kwargs or {})


class _Recording(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.operations = []

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        name = operation.overloadpacket.__name__
        indices = tree_leaves(args[1]) if name.startswith("index") else []
        if name in NEED_THE_HOST or any(getattr(index, "dtype", None) == torch.bool for index in indices):
            raise NotCapturableError(f"{name} needs the host")
        result = operation(*args, **kwargs or {})
        if operation.namespace == "aten" and not operation.is_view:
            self.operations.append((operation, args, kwargs or {}, result))
        return result

    @torch.no_grad()
    def replay(self):
        for operation, args, kwargs, recorded in self.operations:
            for old, new in zip(tree_leaves(recorded), tree_leaves(operation(*args, **kwargs)), strict=True):
                if isinstance(old, torch.Tensor) and old.data_ptr() != new.data_ptr():
                    old.copy_(new)


def record(work, device):
    """What `capturing.cuda_graph` does: let the work set itself up, record it, and return what repeats it."""
    work()
    with _NoReads(), _Recording() as recording:
        work()
    return recording.replay
