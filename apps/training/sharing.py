"""Log-probabilities of a batch whose rows begin alike, with each shared token computed once.

A group's completions share their prompt, which is most of their length. As in the sampler's tree, the rows become
one sequence in which a token sees only those before it in its own row. Values and gradients are those of a plain pass.
"""

from typing import Any

import torch


def shared_logprobs(model: Any, ids: torch.Tensor, mask: torch.Tensor, last: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Of each row's `last` tokens, and the entropy at each. What `mask` hides gets a value that means nothing."""
    nodes: dict[tuple[int, int], int] = {}
    parents = []
    for row, kept in zip(ids.tolist(), mask.tolist(), strict=True):
        node, before = -1, []
        for token, is_kept in zip(row, kept, strict=True):
            before.append(node)
            node = nodes.setdefault((node, token), len(nodes)) if is_kept else node
        parents.append(before[-last:])
    visible = torch.eye(len(nodes), dtype=torch.bool)
    for (parent, _), node in nodes.items():
        if parent >= 0:
            visible[node] |= visible[parent]
    needed, places = torch.tensor(parents, device=ids.device).unique(return_inverse=True)
    dtype = next(model.parameters()).dtype
    logits = model(
        input_ids=ids.new_tensor([[token for _, token in nodes]]),
        position_ids=(visible.sum(1) - 1).to(ids.device)[None],
        attention_mask=((~visible).to(ids.device, dtype) * torch.finfo(dtype).min)[None, None],
        logits_to_keep=needed,
        use_cache=False,
    ).logits[0]
    logprobs = logits.float().log_softmax(-1)
    return logprobs[places, ids[:, -last:]], torch.special.entr(logprobs.detach().exp()).sum(-1)[places]
