"""The benchmark's cases for the embedder and for T5. Each side's time includes tokenising."""

from functools import partial
from pathlib import Path
from typing import Any

from probe import Failed, peak_mb, probe
from rounds import Bench, Row, Run, compare, timed
from samples import triples

HUNKS = 256
MINILM_TOKENS = 256
ONNX_BATCH = 8
T5 = "google/flan-t5-small"
CANDIDATES = 7
BEAMS = 10
T5_TOKENS = 48


def embed(bench: Bench) -> Row:
    import numpy
    import onnxruntime
    import tokenizers
    from huggingface_hub import hf_hub_download

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = bench.threads
    path = hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    tokenizer = tokenizers.Tokenizer.from_file(hf_hub_download("Xenova/all-MiniLM-L6-v2", "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(MINILM_TOKENS)
    texts = [row["old"] for row in triples(bench, HUNKS)]

    def peer() -> Any:
        rows = sorted(
            enumerate(encoding.ids for encoding in tokenizer.encode_batch(texts)), key=lambda pair: len(pair[1])
        )
        vectors: dict[int, Any] = {}
        for start in range(0, len(rows), ONNX_BATCH):
            places, batch = zip(*rows[start : start + ONNX_BATCH], strict=True)
            tokens = numpy.array([row + [0] * (len(batch[-1]) - len(row)) for row in batch])
            mask = (tokens > 0).astype(numpy.int64)
            states = session.run(None, {"input_ids": tokens, "attention_mask": mask, "token_type_ids": 0 * mask})[0]
            sums = (mask[:, None, :].astype(numpy.float32) @ states)[:, 0]
            vectors |= dict(zip(places, sums / numpy.linalg.norm(sums, axis=1, keepdims=True), strict=True))
        return numpy.array([vectors[place] for place in range(len(texts))])

    with probe(bench.binary, {"profile": "demo", "models.device": "cpu"}) as ask:
        ours = partial(ask, [{"role": "embedding", "texts": texts}])
        cosine = float((numpy.array(ours()[0]["vectors"]) * peer()).sum(axis=1).min())
        if cosine <= 0.999:
            raise Failed(f"the two sides' vectors differ, with a cosine of {cosine}")
        runs = [
            (Run(HUNKS / timed(ours)[1], peak_mb(ask.process)), Run(HUNKS / timed(peer)[1]))
            for _ in range(bench.rounds)
        ]
    limit = round(1.2 * Path(path).stat().st_size / 1e6)
    return compare("hunks/s", runs) | {"limit_mb": limit, "least_cosine": round(cosine, 6)}


def t5(bench: Bench) -> Row:
    """Times a hunk's candidates as one batch.

    The model was not tuned to revise code, so it translates their comments.
    """
    import ctranslate2
    import torch
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    torch.set_num_threads(bench.threads)
    tokenizer = transformers.AutoTokenizer.from_pretrained(T5)
    model = transformers.T5ForConditionalGeneration.from_pretrained(T5, dtype=torch.float32)
    converted = ctranslate2.converters.TransformersConverter(T5).convert(str(bench.scratch / "ctranslate2"))
    translator = ctranslate2.Translator(converted, compute_type="float32", intra_threads=bench.threads)

    def peer(texts: list[str]) -> list[str]:
        inputs = tokenizer(texts, padding=True, return_tensors="pt")
        outputs = model.generate(**inputs, num_beams=BEAMS, early_stopping=True, max_new_tokens=T5_TOKENS)
        return [
            tokenizer.decode(row, skip_special_tokens=True) if tokenizer.eos_token_id in row else "" for row in outputs
        ]

    def other_peer(texts: list[str]) -> None:
        sources = [tokenizer.convert_ids_to_tokens(tokenizer(text).input_ids) for text in texts]
        translator.translate_batch(sources, beam_size=BEAMS, max_decoding_length=T5_TOKENS)

    comments = [" ".join(row["comment"].split()[:40]) for row in triples(bench, CANDIDATES * (1 + bench.rounds))]
    runs = []
    others = []
    same = 0
    own: dict[str, object] = {"profile": "demo", "models.device": "cpu", "refinement.model": T5}
    with probe(bench.binary, own | {"refinement.beams": BEAMS, "refinement.kv_cache": "128MiB"}) as ask:
        for start in range(0, len(comments), CANDIDATES):
            texts = [f"translate English to German: {comment}" for comment in comments[start : start + CANDIDATES]]
            calls = [{"role": "refinement", "input": text, "max_tokens": T5_TOKENS} for text in texts]
            found, seconds = timed(partial(ask, calls))
            expected, peer_seconds = timed(partial(peer, texts))
            runs.append((Run(CANDIDATES / seconds, peak_mb(ask.process)), Run(CANDIDATES / peer_seconds)))
            others.append((runs[-1][0], Run(CANDIDATES / timed(partial(other_peer, texts))[1])))
            same += sum(a.get("text", "").split() == b.split() for a, b in zip(found, expected, strict=True))
    # The first round loads the models.
    more = {"ratio_to_ctranslate2": compare("texts/s", others[1:])["ratio"], "same_outputs": f"{same}/{len(comments)}"}
    limit = 1.2 * (4 * model.num_parameters() + (128 << 20)) / 1e6
    return compare("texts/s", runs[1:]) | more | {"limit_mb": round(limit)}
