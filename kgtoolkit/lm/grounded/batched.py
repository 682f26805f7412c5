"""The reader in torch, on batches of sections of like length."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_model
from transformers import AutoConfig, AutoModel

from kgtoolkit.devices import fast_bfloat16
from kgtoolkit.lm.grounded.engines import Engine, Read
from kgtoolkit.lm.grounded.inputs import Inputs
from kgtoolkit.lm.grounded.model import WEIGHTS, Model
from kgtoolkit.lm.grounded.network import Reader, collate
from kgtoolkit.lm.training import length_batches

BATCH_TOKENS = 8192


def batched_engine(folder: Path, model: Model, device: torch.device) -> Engine:
    config = AutoConfig.from_pretrained(folder)
    reader = Reader(AutoModel.from_config(config), model.frozen, len(model.relations), len(model.classes))
    load_model(reader, folder / WEIGHTS)
    reader.to(device).eval()
    half = device.type == "cuda" and fast_bfloat16(device)

    def read(sections: Sequence[Inputs]) -> list[Read]:
        results: dict[int, Read] = {}
        for positions in length_batches([section.ids.shape[1] for section in sections], BATCH_TOKENS):
            batch = [sections[position] for position in positions]
            with torch.inference_mode(), torch.autocast(device.type, torch.bfloat16, enabled=half):
                outputs = reader(*(tensor.to(device) for tensor in collate(batch)))
            topics, relations, negated, swapped = (output.float().cpu().numpy() for output in outputs)
            pairs, mentions = (np.cumsum([len(getattr(one, part)) for one in batch]) for part in ("pairs", "spans"))
            parts = (topics, np.split(relations, pairs), np.split(negated, pairs), np.split(swapped, mentions))
            results.update(zip(positions, map(Read, *parts), strict=True))
        return [results[position] for position in range(len(sections))]

    return read
