"""Loading a model's files onto the CPU or a GPU."""

from pathlib import Path
from typing import Any

import torch
from transformers import AutoTokenizer, PreTrainedModel
from transformers.utils import logging

from apps.llm.generation import ModelError


def load_pretrained(kind: Any, folder: Path, device: str = "", dtype: str = "") -> tuple[PreTrainedModel, Any]:
    """By default a GPU is used if there is one, at the weights' own precision, and else the CPU in float32.

    No code that came with the model is run.
    """
    logging.disable_progress_bar()
    device = device or str(torch.accelerator.current_accelerator(check_available=True) or "cpu")
    dtype = dtype or ("float32" if device == "cpu" else "auto")
    try:
        tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        model = kind.from_pretrained(folder, dtype=dtype, use_safetensors=True, trust_remote_code=False).to(device)
    except Exception as error:  # Each file format has errors of its own, with no common base.
        raise ModelError(f"The model could not be loaded: {str(error).strip().splitlines()[0]}") from error
    return model.eval(), tokenizer
