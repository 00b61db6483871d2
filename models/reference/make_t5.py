"""Write the references for T5. Run it with `torch` and `transformers` installed.

It records what two real models write. It also trains a tiny T5 with `finetune.py`, and saves that in CodeReviewer's
file layout.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

import tokenizers
import torch
import transformers
from make import HERE, write

sys.path.insert(0, str(HERE.parent))

import finetune  # noqa: E402

SENTENCES = [
    "The function returns an error when the file is missing, but the caller ignores it and goes on reading.",
    "Please give this variable a better name, because nobody will know next year what the number in it means. " * 6,
]
GO = "func load(name string) []byte {\n\tdata, _ := os.ReadFile(name)\n\treturn data\n}"
PYTHON = "def mean(values):\n    total = sum(values)\n    return total / len(values)"
TRIPLES = [
    (
        GO,
        "Check the error.",
        GO.replace("_ :=", "err :=").replace("\treturn", "\tif err != nil {\n\t\treturn nil\n\t}\n\treturn"),
    ),
    (GO, "Call it path.", GO.replace("name", "path")),
    (GO, "Export this function.", GO.replace("load", "Load")),
    (PYTHON, "The list may be empty.", PYTHON.replace("len(values)", "max(len(values), 1)")),
    (PYTHON, "Inline the total.", "def mean(values):\n    return sum(values) / len(values)"),
]


def case(model: Any, source: list[int], beams: int, max_tokens: int) -> dict[str, object]:
    stopping = {"early_stopping": True} if beams > 1 else {}
    output = model.generate(torch.tensor([source]), num_beams=beams, max_new_tokens=max_tokens, **stopping)
    return {"input": source, "beams": beams, "max_tokens": max_tokens, "output": output[0, 1:].tolist()}


def real_models() -> None:
    """Record a model with a tied output layer and one without. The long input reaches past every position bucket."""
    cases = {}
    for name in ["google-t5/t5-small", "google/flan-t5-small"]:
        tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        model = transformers.T5ForConditionalGeneration.from_pretrained(name)
        sources = [tokenizer(f"translate English to German: {sentence}").input_ids for sentence in SENTENCES]
        cases[name] = [case(model, source, beams, 48) for source in sources for beams in (1, 4, 10)]
    write(HERE / "t5.json", cases)


def untrained(folder: Path) -> None:
    bpe = tokenizers.ByteLevelBPETokenizer()
    texts = [line.strip() for triple in TRIPLES for text in triple for line in text.split("\n")]
    bpe.train_from_iterator(texts, vocab_size=300, special_tokens=["<pad>", "<s>", "</s>", "<unk>", "<mask>"])
    bpe.save_model(str(folder))
    (folder / "tokenizer_config.json").write_text('{"tokenizer_class": "RobertaTokenizer"}')
    sizes = {"d_model": 32, "d_kv": 8, "d_ff": 64, "num_layers": 2, "num_heads": 4, "dropout_rate": 0.0}
    config = transformers.T5Config(vocab_size=300, eos_token_id=2, decoder_start_token_id=0, **sizes)
    transformers.T5ForConditionalGeneration(config).save_pretrained(folder)


def codereviewer(base: Path, tuned: Path) -> None:
    folder = HERE / "codereviewer"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    triples = [finetune.Triple(*triple) for triple in TRIPLES]
    (folder / "triples.jsonl").write_text("".join(json.dumps(triple._asdict()) + "\n" for triple in triples))
    untrained(base)
    finetune.main([str(folder / "triples.jsonl"), str(tuned), f"--base={base}", "--epochs=600", "--learning-rate=0.01"])

    tokenizer = transformers.AutoTokenizer.from_pretrained(tuned)
    model = transformers.T5ForConditionalGeneration.from_pretrained(tuned)
    torch.save(model.state_dict(), folder / "pytorch_model.bin")
    for path in [tuned / "config.json", base / "vocab.json", base / "merges.txt"]:
        shutil.copy(path, folder)
    write(
        folder / "added_tokens.json", {marker: tokenizer.convert_tokens_to_ids(marker) for marker in finetune.MARKERS}
    )
    examples = [example for triple in triples if (example := finetune.encode(tokenizer, triple, 200))]
    cases = [case(model, example.source, beams, 80) for example in examples for beams in (1, 10)]
    write(folder / "expected.json", cases)


if __name__ == "__main__":
    torch.manual_seed(0)
    real_models()
    with tempfile.TemporaryDirectory() as base, tempfile.TemporaryDirectory() as tuned:
        codereviewer(Path(base), Path(tuned))
