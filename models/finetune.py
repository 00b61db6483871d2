"""Fine-tune a T5 to be Precedent's refiner. It needs `torch` and `transformers`.

TRIPLES is JSON Lines, gzipped or not. Each row has the code (`old`), a review comment on it (`comment`) and the code
as it was then revised (`new`), which is also what `precedent eval refine` reads. Set `refinement.model` to OUTPUT.
"""

import argparse
import codecs
import gzip
import json
import math
import random
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import torch
import transformers

MARKERS = ["<add>", "<msg>"]
IGNORED_LABEL = -100
WARM_UP_SHARE = 0.05
MAX_UNKNOWN_SHARE = 0.1


class Triple(NamedTuple):
    old: str
    comment: str
    new: str


class Example(NamedTuple):
    source: list[int]
    target: list[int]


def read_triples(path: Path) -> list[Triple]:
    data = path.read_bytes()
    data = gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    triples = []
    for number, line in enumerate(data.decode("utf-16" if is_utf16 else "utf-8-sig", "replace").split("\n"), start=1):
        if not line.strip():
            continue
        try:
            row = {key.lower(): value for key, value in json.loads(line).items()}
        except (ValueError, AttributeError):
            raise ValueError(f"line {number} of {path} is not a JSON object") from None
        if missing := [key for key in Triple._fields if not isinstance(row.get(key), str)]:
            raise ValueError(f"line {number} of {path} has no text under `{missing[0]}`")
        triples.append(Triple(*(row[key] for key in Triple._fields)))
    return triples


def encode(tokenizer: Any, triple: Triple, max_tokens: int) -> Example | None:
    """Return the tokens that the refinement service would give the model, and those that it should get back.

    Long code loses unchanged lines, those furthest from the change first. If it is still too long, return None.
    """

    def encode_escaped(text: str) -> list[int]:
        return list(tokenizer(text, add_special_tokens=False, split_special_tokens=True).input_ids)

    add_marker, message_marker = tokenizer.convert_tokens_to_ids(MARKERS)
    old, new = (
        [[add_marker, *encode_escaped(line.strip())] for line in code.removesuffix("\n").split("\n")] if code else []
        for code in (triple.old, triple.new)
    )
    start = [tokenizer.bos_token_id] if tokenizer.bos_token == "<s>" else []
    comment = [message_marker, *encode_escaped(triple.comment)]
    end = [tokenizer.eos_token_id]
    above = common_prefix_length(old, new)
    below = common_prefix_length(old[above:][::-1], new[above:][::-1])
    while old:
        code = sum(old, [])
        target = sum(new, []) + end
        comment_budget = max_tokens - len(start) - len(code) - len(end)
        if comment_budget >= min(len(comment), max_tokens // 2) and len(target) <= max_tokens:
            return Example(start + code + comment[:comment_budget] + end, target)
        if above == below == 0:
            break
        if above >= below:
            old = old[1:]
            new = new[1:]
            above -= 1
        else:
            old = old[:-1]
            new = new[:-1]
            below -= 1
    return None


def common_prefix_length(old: list[list[int]], new: list[list[int]]) -> int:
    """Count the first lines that are the same in both."""
    pairs = zip(old, new, strict=False)
    differences = (index for index, (old_line, new_line) in enumerate(pairs) if old_line != new_line)
    return next(differences, min(len(old), len(new)))


def batches(examples: list[Example], size: int, model: Any) -> Iterator[dict[str, Any]]:
    def padded(rows: list[list[int]], filler: int) -> Any:
        tensors = [torch.tensor(row) for row in rows]
        return torch.nn.utils.rnn.pad_sequence(tensors, batch_first=True, padding_value=filler).to(model.device)

    for first in range(0, len(examples), size):
        batch = examples[first : first + size]
        yield {
            "input_ids": padded([example.source for example in batch], model.config.pad_token_id),
            "attention_mask": padded([[1] * len(example.source) for example in batch], 0),
            "labels": padded([example.target for example in batch], IGNORED_LABEL),
        }


def exact_match_rate(model: Any, examples: list[Example], batch_size: int) -> float:
    """Return the share of revisions that greedy decoding gives exactly.

    It gives one exactly if each of its tokens is the best after the ones before it, so one forward pass is enough.
    """
    model.eval()
    exact = 0
    with torch.no_grad():
        for batch in batches(examples, batch_size, model):
            is_right = (model(**batch).logits.argmax(-1) == batch["labels"]) | (batch["labels"] == IGNORED_LABEL)
            exact += int(is_right.all(dim=1).sum())
    return exact / len(examples)


def train(model: Any, examples: list[Example], args: argparse.Namespace) -> None:
    """Train the model, and save the epoch that gets most held-out rows right. Without such rows, save the last."""
    held_out = int(len(examples) * args.held_out)
    validation_set = examples[:held_out]
    training_set = examples[held_out:]
    steps = args.epochs * math.ceil(len(training_set) / args.batch_size)
    optimizer = torch.optim.AdamW(model.parameters(), lr=args.learning_rate)
    schedule = transformers.get_linear_schedule_with_warmup(optimizer, int(steps * WARM_UP_SHARE), steps)
    best = 0.0
    for epoch in range(1, args.epochs + 1):
        model.train()
        random.shuffle(training_set)
        losses = []
        for batch in batches(training_set, args.batch_size, model):
            loss = model(**batch).loss
            loss.backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
            losses.append(loss.item())
        share = exact_match_rate(model, validation_set, args.batch_size) if validation_set else 0.0
        validation_note = f", {share:.1%} of {held_out} held-out revisions exact" if validation_set else ""
        print(f"epoch {epoch}: loss {sum(losses) / len(losses):.4f}{validation_note}", file=sys.stderr)
        if share >= best:
            best = share
            model.save_pretrained(args.output)


def load_tokenizer(base: str) -> Any:
    """Load the base model's tokenizer, and add the markers.

    A folder with only CodeReviewer's two tokenizer files does not say which class reads them, so RoBERTa's is used.
    """
    names = {path.name for path in Path(base).glob("*")}
    is_bare = {"vocab.json", "merges.txt"} <= names and not {"tokenizer_config.json", "tokenizer.json"} & names
    reader = transformers.RobertaTokenizer if is_bare else transformers.AutoTokenizer
    # The base's own list is left out, because transformers 5 cannot read it in the form that CodeT5's files have.
    tokenizer = reader.from_pretrained(base, additional_special_tokens=[])
    tokenizer.add_special_tokens({"additional_special_tokens": MARKERS})
    return tokenizer


def check_vocabulary(tokenizer: Any, examples: list[Example], base: str) -> None:
    tokens = [token for example in examples for token in example.target]
    if share := tokens.count(tokenizer.unk_token_id) / len(tokens):
        problem = f"the tokenizer of {base} does not know {share:.1%} of the revisions' tokens, which it cannot write"
        if share > MAX_UNKNOWN_SHARE:
            raise ValueError(f"{problem}; choose a model for code")
        print(f"warning: {problem}", file=sys.stderr)


def fine_tune(args: argparse.Namespace) -> None:
    triples = read_triples(args.triples)
    if not triples:
        raise ValueError(f"{args.triples} is empty")
    if args.base.startswith(("/", "./", "../")) and not Path(args.base).is_dir():
        raise ValueError(f"{args.base} is not a folder")
    if (kind := transformers.AutoConfig.from_pretrained(args.base).model_type) != "t5":
        raise ValueError(f"{args.base} is a {kind}, and not a T5")
    random.seed(args.seed)
    torch.manual_seed(args.seed)
    tokenizer = load_tokenizer(args.base)
    examples = [example for triple in triples if (example := encode(tokenizer, triple, args.max_tokens))]
    print(f"{len(examples)} of {len(triples)} triples fit in {args.max_tokens} tokens", file=sys.stderr)
    if not examples:
        raise ValueError(f"{args.triples} has no triple to learn from")
    check_vocabulary(tokenizer, examples, args.base)
    random.shuffle(examples)

    model = transformers.T5ForConditionalGeneration.from_pretrained(args.base, dtype=torch.float32)
    if len(tokenizer) > model.config.vocab_size:
        model.resize_token_embeddings(len(tokenizer))
    model.config.max_source_tokens = model.config.max_target_tokens = args.max_tokens
    args.output.mkdir(parents=True, exist_ok=True)
    tokenizer.save_pretrained(args.output)
    train(model.to("cuda" if torch.cuda.is_available() else "cpu"), examples, args)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("triples", type=Path, metavar="TRIPLES")
    parser.add_argument("output", type=Path, metavar="OUTPUT", help="the folder for the checkpoint")
    for flag, default, meaning in [
        ("--base", "microsoft/codereviewer", "a hub name or a folder"),
        ("--epochs", 10, "passes over the triples"),
        ("--batch-size", 8, "triples in one step"),
        ("--learning-rate", 3e-4, "at its peak"),
        ("--max-tokens", 200, "of an input, and of an output"),
        ("--held-out", 0.05, "the share of triples that only measure"),
        ("--seed", 0, "for the order and for dropout"),
    ]:
        parser.add_argument(flag, type=type(default), default=default, help=f"{meaning} [default: {default}]")
    args = parser.parse_args(arguments)
    for name in ["epochs", "batch_size", "max_tokens", "learning_rate"]:
        if getattr(args, name) <= 0:
            parser.error(f"--{name.replace('_', '-')} must be above 0")
    if not 0 <= args.held_out < 1:
        parser.error("--held-out must be from 0 to below 1")
    transformers.logging.disable_progress_bar()
    try:
        fine_tune(args)
    except (OSError, EOFError, ValueError) as error:
        raise SystemExit(f"error: {error}") from None


if __name__ == "__main__":
    main()
