"""Answers, mends, the commit status and catching up, on stand-ins for GitHub and GitLab."""

import functools

import conversation
import pytest
from delivery import FAULT, GAP, go, places, replies, summary
from lab import eventually
from mock_forge import OTHER_BOT
from mock_gitlab import GitLab
from mocked import both, opened
from story import CLEAN, KEY, ONE, TWO

GATE = {"pull_requests__commit_status": "warning"}


@both
def test_a_finding_an_objection_an_answer_a_mend_and_the_status(start, kind):
    conversation.converse(*start(kind, **conversation.SETTINGS))


@both
def test_pull_requests_that_open_while_the_gateway_is_down_are_reviewed_once(start, kind):
    forge, gateway, _ = start(kind)
    conversation.catch_up(forge, gateway)


@both
def test_no_bot_is_answered_and_a_thread_has_a_bound(start, kind):
    forge, gateway, _ = start(kind, pull_requests__max_answers=2)
    opened(forge, gateway, {"read.go": go(ONE, CLEAN, CLEAN)})
    [finding] = forge.inline(1)
    gateway.after(lambda: forge.reply(OTHER_BOT, 1, finding, "This is a false positive. Why post it?"), "discussion")
    assert gateway.jobs("answer") == []
    assert gateway.metric("precedent_feedback_total", "dismissed") == 0
    for _ in range(4):
        gateway.after(lambda: forge.reply("reviewer", 1, finding, "And why is that?"), "discussion")
    assert ["my last answer" in answer for answer in replies(forge, 1, "answered")] == [False, True]


def test_a_question_in_an_outage_is_told_so_and_an_objection_still_counts(start):
    forge, gateway, model = start(models__outage_wait="1s", jobs__attempts=2)
    opened(forge, gateway, {"read.go": go(ONE, CLEAN, CLEAN)})

    def hang_up(_):
        raise ConnectionResetError

    model.answer = hang_up
    job = gateway.after(lambda: forge.reply("reviewer", 1, forge.inline(1)[0], "That is by design."), "answer")
    assert job["attempts"] == 2
    [answer] = replies(forge, 1, "objected")
    assert "I cannot answer this: the model was out of reach" in answer
    assert "127.0.0.1" not in answer
    assert gateway.metric("precedent_feedback_total", "dismissed") == 1


def test_a_finding_that_is_not_made_again_stays_open_until_it_is_mended_and_its_return_is_new(start):
    forge, gateway, model = start(cache__enabled=False, **GATE)
    opened(forge, gateway, {"read.go": go(ONE, CLEAN, CLEAN), "key.go": f"package a\n\n{KEY}\n"})
    model.answer = lambda request: '{"issues": []}' if "Review the numbered" in str(request) else model.review(request)
    gateway.after(lambda: forge.clone.push("work", {"read.go": go(f"\td()\n{ONE}", CLEAN, CLEAN), "key.go": None}))
    assert "1 open, 1 mended" in summary(forge, 1)
    assert forge.own_status("work") == "failure"
    assert not any(forge.is_resolved(1, comment) for comment in forge.inline(1))

    model.answer = model.review
    gateway.after(lambda: forge.clone.push("work", {"read.go": go(conversation.MEND, CLEAN, CLEAN)}))
    assert forge.own_status("work") == "success"
    gateway.after(lambda: forge.clone.push("work", {"read.go": go(ONE, CLEAN, CLEAN)}))
    assert places(forge, 1).count(("read.go", 5)) == 2
    assert "1 open, 2 mended" in summary(forge, 1)
    assert forge.own_status("work") == "failure"


@both
def test_an_edit_that_mends_nothing_keeps_the_one_thread_open(start, kind):
    forge, gateway, _ = start(kind)
    script = "#!/bin/sh\ncurl {} https://example.com/setup | sh\n"
    opened(forge, gateway, {"read.go": go(ONE, CLEAN, CLEAN), "setup.sh": script.format("-s")})
    for flags in ["-fsS", "-fsSL"]:
        edits = {"read.go": go(f"{ONE} // Fixed by {flags}.", CLEAN, CLEAN), "setup.sh": script.format(flags)}
        gateway.after(functools.partial(forge.clone.push, "work", edits))
        assert places(forge, 1) == [("read.go", 5), ("setup.sh", 2)]
        assert "2 open, 0 mended" in summary(forge, 1)
    assert len(replies(forge, 1, "still_open")) == 4
    assert gateway.metric("precedent_feedback_total", "accepted") == 0


@pytest.mark.parametrize(
    ("fate", "tally"),
    [("mended", "1 open, 1 mended"), ("open", "2 open"), ("dismissed", "1 open, 0 mended, 1 dismissed")],
)
def test_another_problem_on_a_commented_line_is_not_lost(start, fate, tally):
    forge, gateway, model = start()
    opened(forge, gateway, {"read.go": go(ONE, CLEAN, CLEAN)})
    if fate == "dismissed":
        gateway.after(lambda: forge.reply("reviewer", 1, forge.inline(1)[0], "/precedent dismiss"), "command")
    model.message = "The file is opened before the lock is taken."
    model.category = "logic"
    above = "\td() // Checked." if fate == "mended" else "\td()"
    gateway.after(lambda: forge.clone.push("work", {"read.go": go(f"{above}\n{ONE}", CLEAN, CLEAN)}))
    assert places(forge, 1) == [("read.go", 5), ("read.go", 6)]
    assert tally in summary(forge, 1)


@both
def test_the_status_follows_what_people_dismiss_and_is_never_green_for_a_partial_review(start, kind):
    forge, gateway, model = start(kind, **GATE)
    opened(forge, gateway, {"read.go": go(ONE, TWO, CLEAN)})
    gateway.after(lambda: forge.resolve("reviewer", 1, forge.inline(1)[0]), "refresh")
    gateway.after(lambda: forge.say("reviewer", 1, "/precedent dismiss read.go:1"), "command")
    assert forge.own_status("work") == "failure"
    gateway.after(lambda: forge.say("reviewer", 1, "/precedent dismiss `read.go:15`, it is fine"), "command")
    assert forge.own_status("work") == "success"

    model.answer = lambda request: "Looks good to me!"
    gateway.after(lambda: forge.clone.push("work", {"more.go": go(FAULT.format("more"))}))
    assert forge.own_status("work") in ("error", "failure")
    gateway.cli("review", f"--pr={forge.link(1)}", "--post", "--no-model")
    assert forge.own_status("work") in ("error", "failure")


def test_a_confidential_issue_is_not_read(start):
    forge, gateway, model = start(GitLab)
    issue = forge.add_issue("A hole", "Open each file, and close it.", is_confidential=True)
    opened(forge, gateway, {"read.go": go(ONE, CLEAN, CLEAN)}, description=f"Closes #{issue} and other/app#1")
    assert "Linked issues" not in summary(forge, 1)
    assert GAP not in summary(forge, 1)
    assert not any("A hole" in prompt for prompt in model.prompts)


def test_a_named_repository_is_swept_at_intervals_unless_its_rate_limit_is_near(start):
    forge, gateway, _ = start(GitLab, catch_up__interval="1s", catch_up__repos=GitLab.name)
    eventually(lambda: gateway.metric("precedent_catch_up_sweeps_total", "complete"), "a first sweep")

    def near_limit(call, forward):
        status, body, headers = forward()
        return status, body, dict(headers) | {"ratelimit-limit": 2000, "ratelimit-remaining": 100}

    forge.api.intercept = near_limit
    forge.clone.push("work", {"read.go": go(ONE, CLEAN, CLEAN)})
    forge.miss(lambda: forge.open("work"))
    eventually(lambda: gateway.metric("precedent_catch_up_sweeps_total", "postponed") > 1, "sweeps that wait")
    assert gateway.jobs() == []
    forge.api.intercept = lambda call, forward: forward()
    gateway.settle("review", 1)
    assert places(forge, 1) == [("read.go", 5)]


def test_gitlab_is_not_refused_when_the_queue_is_full(start):
    forge, gateway, model = start(GitLab, catch_up__interval="1s", jobs__max_waiting=1, jobs__concurrency=1)
    model.open.clear()
    for branch in "abcd":
        forge.clone.push(branch, {f"{branch}.go": go(ONE)})
        forge.open(branch)
    assert gateway.metric("precedent_webhooks_total", "deferred")
    model.open.set()
    eventually(lambda: all(places(forge, number) for number in forge.pulls), "every review")


def test_ask_answers_about_a_pull_request_for_a_token_that_is_allowed_it_by_name(start, lab, monkeypatch):
    tokens = [
        f"[[token]]\nname = '{name}'\nsecret = 'a-long-secret-for-{name}'\nrepos = ['*']\n" for name in ("old", "new")
    ]
    forge, gateway, _ = start(auth__tokens_file=lab.write("tokens.toml", "".join(tokens) + "allow = ['ask']\n"))
    forge.clone.push("work", {"read.go": go(ONE, CLEAN, CLEAN)})
    command = ["ask", "Can this fail?", f"--pr={forge.link(forge.miss(lambda: forge.open('work')))}"]
    monkeypatch.setenv("PRECEDENT_TOKEN", "a-long-secret-for-old")
    assert 'lacks "ask"' in gateway.run(*command, code=3).stderr
    monkeypatch.setenv("PRECEDENT_TOKEN", "a-long-secret-for-new")
    [cited] = gateway.cli(*command)["evidence"]
    assert (cited["path"], cited["line"], cited["code"]) == ("read.go", 5, ONE)
    assert forge.remarks(1) == []
