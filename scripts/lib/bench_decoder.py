"""The benchmark's cases for a decoder. Both sides load the same GGUF file, and keep keys and values in 16 bits."""

import json
import subprocess
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from llama_server import Llama, free_port, llama, running
from probe import READY, Ask, Failed, environment, peak_mb, probe
from rounds import Bench, Missing, Row, Run, compare, timed
from samples import triples

# About 512 tokens of code.
PROMPT_CHARS = 1500
ANSWER_TOKENS = 48
STREAMS = 8
CONTEXT = 4096
KV_CACHE_MIB = 2048
HUB_FILE = ("HuggingFaceTB/SmolLM2-1.7B-Instruct-GGUF", "smollm2-1.7b-instruct-q4_k_m.gguf")


def gguf(bench: Bench) -> str:
    if bench.gguf:
        return str(bench.gguf.resolve())
    import huggingface_hub

    try:
        return str(huggingface_hub.hf_hub_download(*HUB_FILE))
    except OSError:
        raise Missing(f"--gguf, because {HUB_FILE[1]} could not be downloaded") from None


def settings(bench: Bench, kv_cache_mib: int = KV_CACHE_MIB) -> dict[str, object]:
    own: dict[str, object] = {"profile": "demo", "models.device": "cpu", "generation.model": gguf(bench)}
    return own | {"generation.kv_cache": f"{kv_cache_mib}MiB"}


def memory_limit(bench: Bench, kv_cache_mib: int) -> Row:
    return {"limit_mb": round(1.2 * (Path(gguf(bench)).stat().st_size + (kv_cache_mib << 20)) / 1e6)}


def questions(bench: Bench, count: int, chars: int, max_tokens: int) -> list[dict[str, Any]]:
    code = "\n".join(row["old"] for row in triples(bench, 200))
    texts = [f"{code[n * chars : (n + 1) * chars]}\n\nExplain this code at length, line by line." for n in range(count)]
    return [{"role": "generation", "input": text, "max_tokens": max_tokens} for text in texts]


def against_llama(bench: Bench, slots: int, kv_cache_mib: int, rate: Callable[[Ask | Llama, int], float]) -> Row:
    """Compares a rate with llama.cpp's, on a KV cache that is just large enough.

    Drafting is off, so that each side makes one pass for each token.
    """
    own = settings(bench, kv_cache_mib) | {"generation.draft_tokens": 0}
    with llama(bench, gguf(bench), slots, 1024) as peer, probe(bench.binary, own) as ours:
        sides: list[Ask | Llama] = [ours, peer]
        for side in sides:
            side(questions(bench, 1, 10, 1))
        runs = [[Run(rate(side, turn), peak_mb(side.process)) for side in sides] for turn in range(bench.rounds)]
    return compare("tokens/s", [(run[0], run[1]) for run in runs]) | memory_limit(bench, kv_cache_mib)


def prefill(bench: Bench) -> Row:
    calls = questions(bench, bench.rounds, PROMPT_CHARS, 1)

    def rate(side: Ask | Llama, turn: int) -> float:
        results, seconds = timed(partial(side, [calls[turn]]))
        return float(results[0]["input_tokens"] / seconds)

    return against_llama(bench, 1, 192, rate)


def decoding(bench: Bench, streams: int, chars: int, kv_cache_mib: int) -> Row:
    """Times decoding alone. The prompts are in each side's cache before the clock starts."""
    calls = [call | {"scope": "kept"} for call in questions(bench, streams, chars, ANSWER_TOKENS)]

    def rate(side: Ask | Llama, turn: int) -> float:
        if turn == 0:
            side([call | {"max_tokens": 1} for call in calls])
        results, seconds = timed(partial(side, calls))
        return float(sum(result["output_tokens"] for result in results) / seconds)

    return against_llama(bench, streams, kv_cache_mib, rate)


def decode(bench: Bench) -> Row:
    return decoding(bench, 1, PROMPT_CHARS, 192)


def batch(bench: Bench) -> Row:
    return decoding(bench, STREAMS, PROMPT_CHARS // 3, 576)


def refine(bench: Bench) -> Row:
    """Times one revision at a time.

    Each triple is revised twice: with its prompt to read, and with that in the cache.
    """
    plain = settings(bench) | {"refinement.draft_tokens": 0}
    tokens = 0
    seconds = [[0.0, 0.0], [0.0, 0.0]]
    same = 0
    rows = triples(bench, 4 * bench.rounds, most_lines=20)
    with probe(bench.binary, settings(bench)) as ours, probe(bench.binary, plain) as peer:
        for side in (ours, peer):
            side(questions(bench, 1, 10, 1))
        for row in rows:
            call = {"role": "revision", "path": "code", "code": row["old"], "comment": row["comment"], "scope": "kept"}
            results = []
            for times in seconds:
                for index, side in enumerate((ours, peer)):
                    (result,), took = timed(partial(side, [call], may_fail=True))
                    times[index] += took
                    results.append(result | {"seconds": 0})
            tokens += results[0].get("output_tokens", 0)
            same += all(result == results[0] for result in results)
        peaks = [peak_mb(side.process) for side in (ours, peer)]
    (cold, plain_cold), (warm, plain_warm) = seconds
    figures = compare("tokens/s", [(Run(tokens / warm, peaks[0]), Run(tokens / plain_warm, peaks[1]))])
    more = {"ratio_with_prompts": round(plain_cold / cold, 2), "same_outputs": f"{same}/{len(rows)}"}
    return figures | more | memory_limit(bench, KV_CACHE_MIB)


def review_once(bench: Bench, on_llama: bool) -> tuple[Run, dict[str, int]]:
    """Times one review on fresh servers, whose models are loaded before the clock starts."""
    with ExitStack() as stack:
        own = settings(bench)
        model = None
        if on_llama:
            model = stack.enter_context(llama(bench, gguf(bench), STREAMS, CONTEXT))
            own |= {"generation.url": model.url, "generation.model": "peer"}
        port = free_port()
        metrics = free_port()
        own |= {"gateway.listen": f"127.0.0.1:{port}", "metrics.listen": f"127.0.0.1:{metrics}"}
        own |= {"data_dir": bench.scratch / f"data-{port}", "generation.context_tokens": CONTEXT}
        serve = [bench.binary, "serve", "all"]
        gateway = stack.enter_context(running(serve, f"http://127.0.0.1:{metrics}/metrics", READY, environment(own)))
        command = [bench.binary, "review", f"--server=127.0.0.1:{port}", f"--diff={bench.diff}", "--timeout=2h"]
        run = partial(subprocess.run, env=environment({}), capture_output=True, text=True, cwd=bench.scratch)
        ended, seconds = timed(partial(run, [*command, "--format=json"]))
        if not ended.stdout or (result := json.loads(ended.stdout))["status"] == "failed":
            raise Failed(ended.stderr + ended.stdout)
        stages = [result["usage"].get(stage, {}) for stage in ("generation", "refinement")]
        usage = {key: sum(stage.get(key, 0) for stage in stages) for key in ("calls", "input_tokens", "output_tokens")}
        return Run(seconds, peak_mb(model.process if model else gateway)), usage


def review(bench: Bench) -> Row:
    """Times a whole review.

    The two sides round differently, so their answers can differ, as their token counts show.
    """
    runs = [(review_once(bench, False), review_once(bench, True)) for _ in range(max(1, bench.rounds // 5))]
    usage = {"usage": runs[0][0][1], "peer_usage": runs[0][1][1]}
    return compare("s", [(ours[0], peer[0]) for ours, peer in runs]) | usage | memory_limit(bench, KV_CACHE_MIB)
