"""Loading a Hugging Face encoder, by name or from a folder."""

from typing import Any

import torch
from tokenizers import Tokenizer
from transformers import AutoConfig, AutoModel, AutoTokenizer, PreTrainedModel
from transformers.utils import logging

from kgtoolkit.errors import InputError


def load_encoder(name: str, layers: int | None = None, **config: Any) -> tuple[PreTrainedModel, Tokenizer]:
    """The encoder, cut to its first `layers`, and its tokenizer. `config` overrides the settings that it has."""
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        settings = AutoConfig.from_pretrained(name)
        settings.update({key: value for key, value in config.items() if hasattr(settings, key)})
        settings.num_hidden_layers = min(layers or settings.num_hidden_layers, settings.num_hidden_layers)
        # On a CPU, torch's fused attention trains a third slower than plain matrix products.
        attention = None if torch.cuda.is_available() else "eager"
        model = AutoModel.from_pretrained(
            name, config=settings, use_safetensors=True, dtype="float32", attn_implementation=attention
        )
        tokenizer = AutoTokenizer.from_pretrained(name).backend_tokenizer
    except (OSError, ValueError) as error:
        raise InputError(f"{name}: cannot load this encoder: {str(error).splitlines()[0]}") from None
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return model.eval(), tokenizer
