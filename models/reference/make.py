"""Write the reference outputs that the Rust models are tested against.

Run it with `torch` and `transformers` installed, and the folder of llama.cpp's sources as its argument. It makes a
tiny random checkpoint of each architecture whose real weights are too large for a test, converts the decoders to GGUF,
and records what the two small real models compute.
"""

import importlib
import json
import shutil
import string
import sys
from pathlib import Path
from typing import Any
from unittest import mock

import tokenizers
import torch
import transformers

HERE = Path(__file__).parent
TOKENS = [(7 * index * index + 3) % 64 for index in range(24)]
SHAPE = {"vocab_size": 64, "hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 4}
TEXTS = ["data, _ := os.ReadFile(name)", "Bitte den Fehler prüfen. " * 80]
MESSAGES = [
    {"role": "system", "content": "Answer in one short sentence."},
    {"role": "user", "content": "What is the capital of France?"},
]


def write(path: Path, value: object) -> None:
    path.write_text(json.dumps(value, ensure_ascii=False) + "\n", encoding="utf-8")


def rounded(vector: Any) -> list[float]:
    return [round(value, 6) for value in vector.tolist()]


def randomise_and_save(name: str, model: Any) -> Path:
    """Randomise every parameter, because fresh biases are zero and fresh norms one, which would hide a missing one."""
    for key, parameter in model.named_parameters():
        parameter.normal_(1.0 if "norm" in key else 0.0, 0.2)
    folder = HERE / name
    shutil.rmtree(folder, ignore_errors=True)
    model.eval().save_pretrained(folder, max_shard_size="50KB" if name == "qwen3" else "1GB")
    (folder / "generation_config.json").unlink(missing_ok=True)
    return folder


def decoder(name: str, **options: Any) -> None:
    options |= {"num_key_value_heads": 2, "rope_theta": 500.0, "bos_token_id": None, "eos_token_id": None}
    config = transformers.AutoConfig.for_model(name, **SHAPE, **options)
    model = transformers.AutoModelForCausalLM.from_config(config)
    folder = randomise_and_save(name, model)
    write(folder / "expected.json", [TOKENS, rounded(model(torch.tensor([TOKENS])).logits[0, -1])])
    answer = model.generate(torch.tensor([TOKENS]), do_sample=False, max_new_tokens=40)[0, len(TOKENS) :]
    write(folder / "greedy.json", [TOKENS, answer.tolist()])
    add_tokenizer(folder)
    convert(folder)


def add_tokenizer(folder: Path) -> None:
    """Write a tokenizer that splits words as SmolLM's does, and knows only small letters, digits and some marks."""
    merges = [("t", "h"), ("th", "e"), ("Ġ", "the"), ("1", "2"), ("Ġ", "Ġ")]
    words = [*string.ascii_lowercase, *string.digits, *"ĠĊ.,:;()[]{}_=+-*/\"'!", *map("".join, merges)]
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE({word: id for id, word in enumerate(words)}, merges))
    steps = [tokenizers.pre_tokenizers.Digits(True), tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)]
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Sequence(steps)
    tokenizer.decoder = tokenizers.decoders.ByteLevel()
    tokenizer.add_special_tokens(["<|start|>", "<|end|>"])
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    template = "{% for message in messages %}{{ bos_token + message.content + eos_token }}{% endfor %}"
    settings = {"bos_token": "<|start|>", "eos_token": "<|end|>", "unk_token": "<|end|>", "pad_token": "<|end|>"}
    write(folder / "tokenizer_config.json", settings | {"chat_template": template})


def convert(folder: Path) -> None:
    """Write the GGUF file with llama.cpp's own converter, which must be told what kind of tokenizer this is."""
    converter = importlib.import_module("convert_hf_to_gguf")
    base = importlib.import_module("conversion.base")
    arguments = ["convert", str(folder), "--outtype=f32", f"--outfile={folder}/model.gguf"]
    with (
        mock.patch.object(base.TextModel, "get_vocab_base_pre", return_value="smollm"),
        mock.patch("sys.argv", arguments),
    ):
        converter.main()


def modernbert() -> None:
    # Published checkpoints name the rotary settings this way, and transformers 5 still reads it.
    published = {"global_rope_theta": 1600.0, "local_rope_theta": 100.0, "global_attn_every_n_layers": 2}
    special = dict.fromkeys(["pad_token_id", "bos_token_id", "eos_token_id", "cls_token_id", "sep_token_id"], 0)
    config = transformers.AutoConfig.for_model("modernbert", local_attention=8, **SHAPE, **published, **special)
    model = transformers.AutoModel.from_config(config)
    folder = randomise_and_save("modernbert", model)
    saved = json.loads((folder / "config.json").read_text())
    write(folder / "config.json", saved | published | {"layer_norm_eps": saved["norm_eps"]})
    (folder / "1_Pooling").mkdir()
    write(folder / "1_Pooling/config.json", {"pooling_mode_cls_token": True})
    first = model(torch.tensor([TOKENS])).last_hidden_state[0, 0]
    write(folder / "expected.json", [TOKENS, rounded(first / first.norm())])


def real_models() -> None:
    name = "sentence-transformers/all-MiniLM-L6-v2"
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = transformers.AutoModel.from_pretrained(name)
    embeddings = []
    for text in TEXTS:
        mean = model(**tokenizer(text, truncation=True, max_length=256, return_tensors="pt"))[0][0].mean(0)
        embeddings.append([text, rounded((mean / mean.norm())[:16])])

    name = "HuggingFaceTB/SmolLM2-135M-Instruct"
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    prompt = tokenizer.apply_chat_template(MESSAGES, add_generation_prompt=True, return_tensors="pt", return_dict=True)
    length = prompt["input_ids"].shape[1]
    answer = tokenizer.decode(model.generate(**prompt, max_new_tokens=60)[0, length:], skip_special_tokens=True)
    chat = {"messages": MESSAGES, "input_tokens": length, "answer": answer}
    write(HERE / "real.json", {"embeddings": embeddings, "chat": chat})


def main() -> None:
    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    sys.path.append(sys.argv[1])
    scaling = {"factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0, "original_max_position_embeddings": 64}
    decoder("llama", tie_word_embeddings=False, rope_scaling={"rope_type": "llama3", **scaling})
    decoder("qwen2", tie_word_embeddings=True)
    decoder("qwen3", tie_word_embeddings=False, head_dim=16)
    modernbert()
    real_models()


if __name__ == "__main__":
    main()
