"""Writes the Grafana dashboards into the folder that is named on the command line."""

import json
import sys
from pathlib import Path

from grafana_foundation_sdk.builders.dashboard import Dashboard, Row
from grafana_foundation_sdk.builders.timeseries import Panel
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from panels import board, graph, number

# Reviews that someone waited for, and that a model had a part in.
REAL = 'status!="cancelled", hunks!="0"'
DURATION = "precedent_review_duration_seconds"
FIRST_FINDING = "precedent_review_first_finding_seconds"
STEP = "precedent_review_stage_seconds"
ROLES = "gateway|embedding|search|generation|refinement"
# Other programs have `process_` metrics too.
OURS = f'role=~"{ROLES}|all"'
PERCENTILES = {"p50": 0.5, "p95": 0.95, "p99": 0.99}


def series(metric: str, where: str = "") -> str:
    return metric + '{namespace=~"$namespace", release=~"$release"' + (f", {where}" if where else "") + "}"


def over(function: str, metric: str, by: str = "", where: str = "", span: str = "$window") -> str:
    """Returns a query for the sum of a function such as `rate`, for each value of the labels in `by`."""
    return f"sum{f' by ({by}) ' if by else ''}({function}({series(metric, where)}[{span}]))"


def quantile(share: float, metric: str, by: str = "", where: str = "", span: str = "$window") -> str:
    return f"histogram_quantile({share}, {over('rate', f'{metric}_bucket', f'{by}, le'.lstrip(', '), where, span)})"


def percentiles(metric: str, where: str = "") -> dict[str, str]:
    return {name: quantile(share, metric, where=where) for name, share in PERCENTILES.items()}


def hourly(title: str, description: str, metric: str, label: str) -> Panel:
    return graph(
        title, description, "short", {"{{" + label + "}}": f"3600 * {over('rate', metric, label)}"}, stacked=True
    )


def review_latency() -> Dashboard:
    latency = "From a review's arrival at the gateway to its result."
    first = "From a review's arrival to its first provisional finding, if it has one."
    whole = "$__range"
    count = f"{DURATION}_count"
    ended = over("increase", count, where='status!="cancelled"', span=whole)
    complete = over("increase", count, where='status="complete"', span=whole)

    page = board("precedent-review-latency", "Precedent: review latency", "How long reviews take, and why.")
    for name, share in PERCENTILES.items():
        page.with_panel(number(f"Latency, {name}", latency, "s", quantile(share, DURATION, where=REAL, span=whole)))
    page.with_panel(number("First finding, p50", first, "s", quantile(0.5, FIRST_FINDING, span=whole)))
    page.with_panel(number("Reviews", "Finished in the chosen time.", "short", f"round({ended})"))
    page.with_panel(number("Complete", "Neither partial nor failed.", "percentunit", f"{complete} / {ended}"))
    page.with_panel(graph("Review latency", latency, "s", percentiles(DURATION, REAL)))
    page.with_panel(graph("Time to first finding", first, "s", percentiles(FIRST_FINDING)))

    page.with_row(Row("Where the time goes"))
    per_review = {"{{stage}}": f"{over('rate', f'{STEP}_sum', 'stage')} / scalar({over('rate', count)} > 0)"}
    overlap = "Steps run side by side, so they add up to more than the latency. `queue` is the wait for a turn."
    page.with_panel(graph("Time per review, by stage", overlap, "s", per_review, stacked=True))
    by_stage = {"{{stage}}": quantile(0.95, STEP, "stage")}
    page.with_panel(graph("One step, p95, by stage", "As the gateway sees it, waits included.", "s", by_stage))
    for name in ("p50", "p95"):
        by_size = {"{{hunks}} hunks": quantile(PERCENTILES[name], DURATION, "hunks", REAL)}
        page.with_panel(graph(f"Latency by size of change, {name}", "Hunks that the models read.", "s", by_size))

    page.with_row(Row("Outcomes and load"))
    for title, description, metric, label in [
        ("Reviews per hour", "`cancelled` means that the caller left.", count, "status"),
        ("Problems per hour", "What made reviews partial or failed.", "precedent_review_problems_total", "stage"),
        ("Findings per hour", "After pruning and the cap.", "precedent_findings_total", "severity"),
        ("Candidates per hour", "What pruning made of the generator's comments.", "precedent_candidates_total", "fate"),
        ("Cache lookups per hour", "Each hit saves a call to a model.", "precedent_cache_lookups_total", "outcome"),
        (
            "Recalls per hour",
            "A hit found a past thread above the floor.",
            "precedent_history_recalls_total",
            "outcome",
        ),
        ("Refusals per hour", "Calls that the gateway turned away.", "precedent_refusals_total", "reason"),
    ]:
        page.with_panel(hourly(title, description, metric, label))
    running = {name: f"sum({series(f'precedent_reviews_{name}')})" for name in ("running", "limit")}
    page.with_panel(graph("Reviews at once", "Over all gateways. At the limit, more are refused.", "short", running))
    pending = {"hunks": f"sum({series('precedent_hunks_pending')})"}
    page.with_panel(graph("Backlog", "Unfinished hunks of the running reviews.", "short", pending))
    return with_repos(with_delivery(with_efforts(page)))


def with_efforts(page: Dashboard) -> Dashboard:
    page.with_row(Row("By effort"))
    duration = "precedent_effort_duration_seconds"
    latency = {"{{effort}}, " + name: quantile(PERCENTILES[name], duration, "effort") for name in ("p50", "p95")}
    page.with_panel(graph("Latency by effort", "By the effort that ran, whatever was asked for.", "s", latency))
    page.with_panel(hourly("Reviews per hour, by effort", "`auto` is one of these.", f"{duration}_count", "effort"))
    reviews = over("rate", f"{duration}_count", "effort")
    for title, description, metric in [
        ("Tokens per review", "What the generator read and wrote.", "precedent_effort_tokens_total"),
        ("Turns per review", "Of finders and verifiers, without cached ones.", "precedent_turns_total"),
        ("Tool calls per review", "What the model read of the repository.", "precedent_tool_calls_total"),
        ("Refuted suspicions per review", "Comments that nobody had to read.", "precedent_refuted_total"),
    ]:
        mean = {"{{effort}}": f"{over('rate', metric, 'effort')} / ({reviews} > 0)"}
        page.with_panel(graph(title, description, "short", mean))
    return page


def with_delivery(page: Dashboard) -> Dashboard:
    page.with_row(Row("Pull requests and chat"))
    # Every gateway counts the whole store.
    jobs = {"{{state}}": f"max by (state) ({series('precedent_jobs')})"}
    page.with_panel(graph("Jobs", "A failed one counts until it is retried or expires.", "short", jobs))
    waits = {
        "p95 of those started": quantile(0.95, "precedent_job_wait_seconds"),
        "longest now": f"max({series('precedent_jobs_overdue_seconds')})",
    }
    page.with_panel(graph("Wait for a worker", "It comes on top of a review's latency.", "s", waits))
    findings = {
        "posted": "3600 * " + over("rate", "precedent_posted_findings_total", where='outcome="inline"'),
        "{{feedback}}": "3600 * " + over("rate", "precedent_feedback_total", "feedback"),
    }
    acted_on = "Per hour. Thumbs, mends, objections, resolved threads and `precedent feedback` all count."
    page.with_panel(graph("Findings acted on", acted_on, "short", findings))
    for title, description, metric, label in [
        ("Webhooks per hour", "`rejected` mostly means a wrong secret.", "precedent_webhooks_total", "outcome"),
        (
            "Tries at jobs per hour",
            "`precedent jobs list` gives the causes.",
            "precedent_job_attempts_total",
            "outcome",
        ),
        (
            "Git fetches per hour",
            "After one that `failed`, `auto` is `quick`.",
            "precedent_git_fetches_total",
            "outcome",
        ),
        ("Chat messages per hour", "A `change` is declined.", "precedent_chat_messages_total", "kind"),
        ("Replies per hour", "Answers, withdrawals and closing lines.", "precedent_replies_total", "kind"),
        (
            "Jobs from catching up, per hour",
            "A `review` means a missed webhook.",
            "precedent_catch_up_jobs_total",
            "kind",
        ),
    ]:
        page.with_panel(hourly(title, description, metric, label))
    return page


def with_repos(page: Dashboard) -> Dashboard:
    page.with_row(Row("Repositories"))
    feedback = "precedent_repo_feedback_total"
    accepted = over("increase", feedback, "repo", 'feedback="accepted"', "7d")
    share = {"{{repo}}": f"{accepted} / ({over('increase', feedback, 'repo', span='7d')} > 0)"}
    decided = "Of the findings that were accepted or dismissed in the week before. `precedent report` counts all."
    page.with_panel(graph("Share acted on, by repository", decided, "percentunit", share))
    beyond = "What the models read and wrote for reviews. Beyond `metrics.max_repos`, a repository is `other`."
    page.with_panel(hourly("Tokens per hour, by repository", beyond, "precedent_repo_tokens_total", "repo"))
    return page


def inference() -> Dashboard:
    by = "role, model"
    name = "{{role}}: {{model}}"
    tokens = "precedent_inference_tokens_total"
    calls = "precedent_inference_calls"
    compute = "precedent_inference_compute_seconds"
    batch = "precedent_inference_batch_size"

    page = board("precedent-inference", "Precedent: inference", "How busy the models are, and how fast.")
    wait = {name: quantile(0.95, "precedent_inference_queue_seconds", by)}
    page.with_panel(graph("Queue wait, p95", "For a built-in model. A model server keeps its own queue.", "s", wait))
    page.with_panel(
        graph("Compute per call, p95", "With a server's own queue.", "s", {name: quantile(0.95, compute, by)})
    )
    for direction, verb in [("output", "written"), ("input", "read")]:
        speed = {name: over("rate", tokens, by, f'direction="{direction}"')}
        page.with_panel(graph(f"Tokens {verb} per second", "Over all replicas, idle time included.", "short", speed))
    size = {name: f"{over('rate', f'{batch}_sum', by)} / {over('rate', f'{batch}_count', by)}"}
    page.with_panel(graph("Batch size, mean", "Texts in one pass of a built-in model.", "short", size))
    running = series(calls, 'state="running"')
    saturation = {name: f"avg by ({by}) (avg_over_time({running}[$window]))"}
    meaning = "Calls running, per replica. A built-in model that has any is busy, and batches the rest with it."
    page.with_panel(graph("Saturation", meaning, "short", saturation))

    def share(metric: str, part: str) -> dict[str, str]:
        return {name: f"{over('rate', metric, by, part)} / {over('rate', metric, by)}"}

    room = "precedent_inference_kv_tokens"
    reserved = series(room, 'state="reserved"')
    read = over("rate", tokens, by, 'direction="input"')
    for title, description, queries in [
        (
            "Keys and values reserved",
            "Near all of `kv_cache`, calls wait for memory.",
            {name: f"sum by ({by}) ({reserved}) / sum by ({by}) ({series(room)})"},
        ),
        (
            "Prefix cache",
            "Tokens of prompts that were not read again.",
            {name: f"{over('rate', 'precedent_inference_cached_tokens_total', by)} / {read}"},
        ),
        (
            "Drafts accepted",
            "Guessed tokens that were right.",
            share("precedent_inference_draft_tokens_total", 'outcome="accepted"'),
        ),
        (
            "Vector cache",
            "Texts that were not embedded again.",
            share("precedent_inference_vector_lookups_total", 'outcome="hit"'),
        ),
    ]:
        page.with_panel(graph(title, description, "percentunit", queries))

    bundled = {state: f"sum({series(f'vllm:num_requests_{state}')})" for state in ("running", "waiting")}
    page.with_panel(graph("vLLM's requests", "The bundled vLLM's batch, and its queue.", "short", bundled).span(24))

    page.with_row(Row("Services"))
    for title, description, unit, query in [
        ("Queue depth", "Open calls, which KEDA scales on.", "short", series("precedent_grpc_open_calls")),
        ("Ready replicas", "Those that have loaded and are not draining.", "short", series("precedent_ready")),
        ("CPU", "Cores in use.", "short", f"rate({series('process_cpu_seconds_total', OURS)}[$window])"),
        ("Memory", "Resident.", "bytes", series("process_resident_memory_bytes", OURS)),
    ]:
        page.with_panel(graph(title, description, unit, {"{{role}}": f"sum by (role) ({query})"}))
    lost = {"{{peer}}": f"3600 * {over('rate', 'precedent_lost_calls_total', 'peer')}"}
    page.with_panel(graph("Lost calls per hour", "A replica vanished, and another was tried.", "short", lost))
    periods = 'sum by (container) (rate(container_cpu_cfs_{}periods_total{{namespace=~"$namespace", {}}}[$window]))'
    containers = f'container=~"{ROLES}|vllm|qdrant"'
    throttled = {"{{container}}": f"{periods.format('throttled_', containers)} / {periods.format('', containers)}"}
    page.with_panel(graph("CPU throttling", "Periods in which a pod hit its CPU limit.", "percentunit", throttled))

    page.with_row(Row("GPUs"))
    source = "From NVIDIA's DCGM exporter, which does not tell the pods of a time-sliced GPU apart."
    page.with_panel(graph("GPU use", source, "percent", gpu("DCGM_FI_DEV_GPU_UTIL")))
    return page.with_panel(graph("GPU memory", source, "mbytes", gpu("DCGM_FI_DEV_FB_USED")))


def gpu(metric: str) -> dict[str, str]:
    """Returns a query for a GPU's metric under both sets of labels.

    Unless Prometheus honours the exporter's labels, it renames those that name the GPU's user.
    """
    users = '=~"embedding|generation|refinement|vllm"'
    honoured, renamed = (
        f'{metric}{{{prefix}namespace=~"$namespace", {prefix}container{users}}}' for prefix in ("", "exported_")
    )
    return {"{{pod}}, GPU {{gpu}}": f'{honoured} or label_replace({renamed}, "pod", "$1", "exported_pod", "(.*)")'}


def main() -> None:
    for page in (review_latency().build(), inference().build()):
        for number_of_panel, panel in enumerate(page.panels or [], start=1):
            panel.id_val = number_of_panel
        document = json.loads(JSONEncoder().encode(page))
        # The SDK's default would hide the link to the other dashboard in a menu.
        del document["links"][0]["placement"]
        Path(sys.argv[1], f"{page.uid}.json").write_text(json.dumps(document, indent=1, sort_keys=True) + "\n")


if __name__ == "__main__":
    main()
