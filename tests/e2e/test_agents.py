"""The official MCP client and the real pre-commit, on a developer's checkout."""

import asyncio
import contextlib
import json
import os

import pytest
from delivery import Clone, Gateway, environment
from lab import BINARY, ROOT, eventually, run
from mcp import Client, StdioServerParameters
from reader import BASE, CHANGE, MESSAGE, Reader

OPEN = "chmod 777 /srv\n"


@pytest.fixture
def clone(lab):
    clone = Clone(lab, BASE, lambda _: None)
    clone.git("remote", "add", "origin", "https://git.example.com/acme/widgets.git")
    return clone


@pytest.fixture
def model(lab):
    return Reader(lab)


@pytest.fixture
def gateway(lab, model):
    return Gateway(lab, model.url, generation__context_tokens=32768, review__two_passes=True, webhooks__listen="")


def connect(folder, *flags, **settings):
    server = StdioServerParameters(command=str(BINARY), args=["mcp", *flags], env=environment(settings), cwd=folder)
    return Client(server)


@pytest.mark.parametrize("is_remote", [True, False], ids=["with --server", "with a private gateway"])
def test_an_agent_searches_reviews_asks_and_gives_feedback(lab, clone, model, request, is_remote):
    if is_remote:
        settings = {"server": request.getfixturevalue("gateway").address}
    else:
        settings = {"profile": "tiny", "data_dir": lab.folder / "data", "generation__context_tokens": 32768}
        settings |= {"generation__url": model.url, "generation__model": "scripted"}
    run(BINARY, "history", "import", ROOT / "examples/history.jsonl", env=environment(settings), cwd=clone.folder)
    clone.write(CHANGE)
    progress = []

    async def note_progress(step, _, message):
        progress.append((step, message))

    async def work():
        async with connect(clone.folder, **settings) as client:
            tools = (await client.list_tools()).tools
            assert sorted(tool.name for tool in tools) == ["ask", "feedback", "review", "search_precedents"]

            found = await client.call_tool("search_precedents", {"text": "ignored error", "limit": 1})
            assert len(found.structured_content["precedents"]) == 1

            review = await client.call_tool("review", {}, progress_callback=note_progress)
            [finding] = review.structured_content["findings"]
            assert (review.is_error, finding["verified"]) == (False, True)
            assert f"> {MESSAGE}\n  evidence: cmd/show all.go:4" in review.content[0].text

            answer = await client.call_tool("ask", {"question": "Who calls `load`?"})
            assert answer.structured_content["answer"] == "`show` does."

            decision = {"fingerprint": finding["fingerprint"], "decision": "accepted"}
            assert "Recorded as accepted" in (await client.call_tool("feedback", decision)).content[0].text

            for arguments, cause in [({"base": "nowhere"}, "nowhere"), ({"folder": "/"}, "name the checkout")]:
                refusal = await client.call_tool("review", arguments)
                assert refusal.is_error
                assert cause in refusal.content[0].text

    asyncio.run(work())
    steps, messages = zip(*progress, strict=True)
    assert list(steps) == sorted(set(steps))
    assert any(message.startswith("Reading") for message in messages)


def test_a_cancelled_review_stops_at_the_gateway_and_the_next_one_works(lab, clone, model, gateway):
    clone.push("work", CHANGE)
    clone.git("switch", "main")
    change = {"base": "main", "head": "work", "folder": str(clone.folder)}

    async def until(condition, what):
        await asyncio.to_thread(eventually, condition, what)

    async def work():
        async with connect(lab.folder, f"--server={gateway.address}") as client:
            model.open.clear()
            call = asyncio.create_task(client.call_tool("review", change))
            await until(lambda: model.prompts, "the review to reach the model")
            call.cancel()
            with contextlib.suppress(asyncio.CancelledError):
                await call
            await until(lambda: gateway.metric("precedent_review_duration_seconds_count", "cancelled"), "its end")
            model.open.set()
            assert len((await client.call_tool("review", change)).structured_content["findings"]) == 1

    asyncio.run(work())


def install_hook(lab, clone, hook, **settings):
    """Installs one of the hooks, and returns a function that commits."""
    hooks = lab.write("hooks/.pre-commit-hooks.yaml", (ROOT / ".pre-commit-hooks.yaml").read_text()).parent
    for command in [["init"], ["add", "."], ["commit", "--message=Start"], ["tag", "v1"]]:
        clone.git("-C", hooks, *command)
    config = {"repos": [{"repo": str(hooks), "rev": "v1", "hooks": [{"id": hook}]}]}
    clone.write({".pre-commit-config.yaml": json.dumps(config)})
    clone.git("commit", "--message=Add the hook")

    env = environment({"profile": "tiny", "data_dir": lab.folder / "data"} | settings)
    env |= {"PATH": f"{os.path.dirname(BINARY)}:{env['PATH']}", "PRE_COMMIT_HOME": str(lab.folder / "pre-commit")}
    env |= {"GIT_CONFIG_GLOBAL": os.devnull}
    run("pre-commit", "install", cwd=clone.folder, env=env)
    commit = ["git", "-c", "user.name=author", "-c", "user.email=author@example.com", "commit", "--message=Change it"]
    return lambda *flags, code: run(*commit, *flags, cwd=clone.folder, env=env, code=code).stderr


def test_pre_commit_stops_a_commit_for_what_is_staged_and_for_nothing_else(lab, clone):
    commit = install_hook(lab, clone, "precedent-rules")
    clone.write({"setup.sh": OPEN})
    assert "setup.sh:1: warning (world-writable)" in commit(code=1)

    clone.write({"setup.sh": "true\n"})
    (clone.folder / "setup.sh").write_text(OPEN)
    assert "Passed" in commit(code=0)
    assert "world-writable" in commit("--all", code=1)


def test_pre_commit_has_a_model_read_the_repository(lab, clone, gateway):
    commit = install_hook(lab, clone, "precedent", server=gateway.address)
    clone.write(CHANGE)
    assert "evidence: cmd/show all.go:4" in commit(code=1)
