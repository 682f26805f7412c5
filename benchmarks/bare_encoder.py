"""The yardstick for speed: MiniLM's bare fp32 forward pass in torch, on batches of 32 texts of like length."""

import random
import time
from collections.abc import Sequence

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
BATCH = 32


def documents_a_second(texts: Sequence[str], sample: int = 640) -> float:
    """Times a sample of the batches that all the texts make. Loading and tokenising are not counted."""
    import torch
    from transformers import AutoModel, AutoTokenizer

    tokenizer, model = AutoTokenizer.from_pretrained(ENCODER), AutoModel.from_pretrained(ENCODER, dtype=torch.float32)
    ids = sorted(tokenizer(list(texts), truncation=True, max_length=512)["input_ids"], key=len)
    batches = [ids[start : start + BATCH] for start in range(0, len(ids), BATCH)]
    # One batch from each band of lengths, so that the sample is as long on average as the whole.
    band, pick = max(1, len(ids) // sample), random.Random(0)
    chosen = [pick.choice(batches[start : start + band]) for start in range(0, len(batches), band)]
    inputs = [tokenizer.pad({"input_ids": batch}, return_tensors="pt") for batch in chosen]
    with torch.inference_mode():
        model(**inputs[0])
        start = time.perf_counter()
        for batch in inputs:
            model(**batch)
        return sum(map(len, chosen)) / (time.perf_counter() - start)
