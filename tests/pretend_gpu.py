"""A GPU's rules on the CPU. Unlike the meta device it holds values, so that a whole method can run on it."""

import weakref

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map

DEVICE, HOST = torch.device("mps"), torch.device("cpu")
# Each makes the host wait until the GPU has caught up.
READS = {"item", "tolist", "__bool__", "__int__", "__float__", "__index__", "nonzero", "unique", "masked_select"}


class PretendGpu(TorchFunctionMode):
    """Tensors sent to `DEVICE` say that they are there, and refuse to meet the host's. It counts values read back."""

    def __init__(self):
        super().__init__()
        self.reads, self._storages = 0, weakref.WeakSet()

    def __torch_function__(self, function, types, args=(), kwargs=None):
        name, kwargs = getattr(function, "__name__", ""), kwargs or {}
        tensors = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, Tensor)]
        on_gpu = [self._holds(tensor) for tensor in tensors]
        if name == "__get__" and any(on_gpu) and function.__self__.__name__ in ("device", "is_cpu"):
            return DEVICE if function.__self__.__name__ == "device" else False
        if name in ("to", "cpu"):
            return self._moved(function, args, kwargs)
        if name in ("__set__", "copy_", "_has_compatible_shallow_copy_type", "_parse_to", "device"):
            return function(*args, **kwargs)
        if any(on_gpu):
            assert name not in ("numpy", "__array__"), "numpy cannot read a tensor on the GPU"
            strays = [tensor for tensor, there in zip(tensors, on_gpu, strict=True) if tensor.ndim and not there]
            if name in ("__getitem__", "__setitem__") and on_gpu[0]:  # an index may come from the host
                strays = [tensor for tensor in strays if tensor.is_floating_point()]
            assert not strays, f"{name} got tensors on two devices"
            self.reads += name in READS
        asked = kwargs.get("device")
        there = any(on_gpu) if asked is None else torch.device(asked) == DEVICE
        result = function(*args, **kwargs | ({"device": HOST} if there and asked else {}))
        return self._mark(result) if there else result

    def _moved(self, function, args, kwargs):
        tensor, given = args[0], [*args[1:], *kwargs.values()]
        places = [torch.device(value) for value in given if isinstance(value, torch.device | str)]
        places += [DEVICE if self._holds(value) else HOST for value in given if isinstance(value, Tensor)]
        was_there = self._holds(tensor)
        there = DEVICE in places if places or function is Tensor.cpu else was_there
        args, kwargs = tree_map(lambda value: HOST if isinstance(value, torch.device) else value, (args, kwargs))
        result = function(*args, **kwargs)
        self.reads += was_there and not there
        result = result if there == was_there else result.clone()
        return self._mark(result) if there else result

    def _holds(self, tensor):
        return tensor.untyped_storage() in self._storages

    def _mark(self, result):
        self._storages.update(leaf.untyped_storage() for leaf in tree_leaves(result) if isinstance(leaf, Tensor))
        return result
