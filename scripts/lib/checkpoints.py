"""Random checkpoints whose tokens are bytes, so that any text is a known list of tokens."""

from pathlib import Path
from typing import Any

import tokenizers
import torch
import transformers

END = "<|end|>"
ALPHABET = sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())
SPECIAL = {f"{name}_token_id": len(ALPHABET) for name in ("pad", "bos", "eos", "cls", "sep")}


def shape(hidden: int, inner: int, layers: int, heads: int, vocabulary: int = 512, **more: Any) -> dict[str, Any]:
    sizes = {"hidden_size": hidden, "intermediate_size": inner, "num_hidden_layers": layers}
    return sizes | {"num_attention_heads": heads, "vocab_size": vocabulary} | more


# Rows are multiples of 256, so that q4 uses its own block types.
SMALL = {
    "llama": shape(512, 1024, 3, 8, max_position_embeddings=8192, tie_word_embeddings=True),
    "qwen2": shape(512, 1280, 3, 4, num_key_value_heads=2),
    "qwen3": shape(512, 1024, 3, 8, num_key_value_heads=2, head_dim=128),
    "bert": shape(384, 1536, 4, 12),
    "modernbert": shape(384, 576, 4, 6),
}
# The `gpu` profile's models and CodeReviewer: each one's name, architecture and shape.
PRODUCTION = [
    ("gte-modernbert-base", "modernbert", shape(768, 1152, 22, 12, 50368)),
    (
        "CodeReviewer",
        "t5",
        {
            "d_model": 768,
            "d_ff": 3072,
            "num_layers": 12,
            "num_heads": 12,
            "vocab_size": 32216,
            "decoder_start_token_id": 0,
        },
    ),
    ("Qwen2.5-Coder-7B", "qwen2", shape(3584, 18944, 28, 28, 152064, num_key_value_heads=4)),
    ("Qwen3-14B", "qwen3", shape(5120, 17408, 40, 40, 151936, num_key_value_heads=8, head_dim=128)),
]


def make_tokenizer() -> Any:
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE({byte: n for n, byte in enumerate(ALPHABET)}, []))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    tokenizer.decoder = tokenizers.decoders.ByteLevel()
    tokenizer.add_special_tokens([END])
    return tokenizer


TOKENIZER = make_tokenizer()


def tokens(text: str) -> list[int]:
    return list(TOKENIZER.encode(text).ids)


def kind(architecture: str) -> Any:
    if architecture == "t5":
        return transformers.AutoModelForSeq2SeqLM
    return transformers.AutoModel if architecture.endswith("bert") else transformers.AutoModelForCausalLM


def make(folder: Path, architecture: str, sizes: dict[str, Any], device: str) -> None:
    """Writes a checkpoint whose weights are large enough for attention to pick tokens out.

    No bias or norm is neutral.
    """
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(architecture, **sizes, **SPECIAL)
    with torch.device(device):
        model = kind(architecture).from_config(config, dtype=torch.bfloat16)
    for name, parameter in model.named_parameters():
        if parameter.dim() == 2:
            parameter.normal_(0.0, parameter.shape[1] ** -0.5)
        else:
            parameter.normal_(1.2 if name.lower().endswith("norm.weight") else 0.0, 0.1)
    model.save_pretrained(folder, max_shard_size="4GB")
    TOKENIZER.save(str(folder / "tokenizer.json"))
    (folder / "chat_template.jinja").write_text("{{ messages[1].content }}")


def load(folder: Path, architecture: str, device: str, dtype: Any) -> Any:
    return kind(architecture).from_pretrained(folder, dtype=dtype).to(device).eval()
