"""Faster linear layers on x86 processors, with the same float32 weights.

The default matrix product rearranges the weights on every call. That is most of the cost of a pass with few
rows, as when only the longest samples are left. oneDNN can rearrange them once. These are the operators that
torch.compile uses for it; they are not public, which is why the torch release is pinned.
"""

from typing import Any

import torch

TYPICAL_ROWS = 64


class PackedLinear(torch.nn.Module):
    def __init__(self, linear: Any) -> None:
        super().__init__()
        self.packed = torch.ops.mkldnn._reorder_linear_weight(linear.weight.detach(), TYPICAL_ROWS)
        self.bias = linear.bias

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        outputs: torch.Tensor = torch.ops.mkldnn._linear_pointwise(inputs, self.packed, self.bias, "none", [], "")
        return outputs


def pack_linear_layers(model: Any) -> None:
    """Replace the model's linear layers one at a time, so that its weights are never held twice."""
    if (model.device.type, model.dtype) != ("cpu", torch.float32):
        return
    if not torch.backends.mkldnn.is_available() or not torch.backends.cpu.get_cpu_capability().startswith("AVX"):
        return
    for name in [name for name, module in model.named_modules() if type(module) is torch.nn.Linear]:
        model.set_submodule(name, PackedLinear(model.get_submodule(name)))
