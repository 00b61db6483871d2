"""How far Precedent's outputs are from those of `transformers` on the same checkpoint.

Greedy answers part for good at the first near tie, so they are not compared with each other. The reference reads
Precedent's answer instead, and scores each of its choices against the best one.
"""

import json
import random
import string
from typing import Any

import torch
from checkpoints import tokens

LETTERS = string.ascii_letters + string.digits


def text(length: int, seed: int) -> str:
    return "".join(random.Random(seed).choices(LETTERS, k=length))


def question(prompt: str, letters: int, role: str = "generation") -> dict[str, Any]:
    """Returns a call whose schema ends the answer, because a random model never ends one."""
    schema = {"type": "string", "pattern": f"^[0-9A-Za-z]{{{letters}}}$"}
    return {"role": role, "input": prompt, "schema": schema, "max_tokens": letters + 3}


def regret(model: Any, prompt: str, answer: str) -> float:
    """Returns the mean gap between the best letter's score and the chosen one's, in standard deviations of the scores.

    The gap is 0 for the reference's own answer, and about 2.3 for a guess.
    """
    chosen = json.loads(answer)
    read = torch.tensor([tokens(f'{prompt}"{chosen[:-1]}')], device=model.device)
    scores = model(read, logits_to_keep=len(chosen)).logits[0][:, tokens(LETTERS)].float().cpu()
    own = scores[range(len(chosen)), [LETTERS.index(letter) for letter in chosen]]
    return float(((scores.max(dim=1).values - own) / scores.std(dim=1)).mean())


def embed(model: Any, texts: list[str], batch: int = 32) -> Any:
    """Returns mean-pooled vectors, computed in batches of texts of similar length."""
    order = sorted(range(len(texts)), key=lambda index: len(texts[index]))
    vectors = []
    for start in range(0, len(order), batch):
        rows = [torch.tensor(tokens(texts[index])) for index in order[start : start + batch]]
        padded = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=-1).to(model.device)
        mask = padded >= 0
        states = model(input_ids=padded.clamp(min=0), attention_mask=mask.long()).last_hidden_state
        vectors.append((states.float() * mask.unsqueeze(2)).sum(dim=1).cpu())
    return torch.cat(vectors)[torch.tensor(order).argsort()]


def least_cosine(some: Any, others: Any) -> float:
    return float(torch.cosine_similarity(torch.as_tensor(some), torch.as_tensor(others)).min())
