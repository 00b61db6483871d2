"""The ways in which GitHub and GitLab differ from what a client would expect, as their own sources describe them."""

import json

import pytest
from delivery import FAULT, go, places, summary
from mock_forge import OTHER_BOT
from mock_gitlab import GitLab
from mocked import both, is_inline, opened
from story import BASE, CLEAN, ONE, THREE, TWO

ADVICE = "Check what this call returns before the file is used."


def check_of(gateway, subject):
    return next(check for check in gateway.cli("doctor", code=None)["checks"] if subject in check["subject"])


@pytest.mark.parametrize("uses_button", [True, False])
def test_a_fix_that_keeps_the_commented_line_is_no_dismissal_on_gitlab(start, uses_button):
    forge, gateway, _ = start(GitLab)
    opened(forge, gateway, {"read.go": go(ONE, CLEAN, CLEAN)})
    [finding] = forge.inline(1)
    files = {"read.go": "// Moved.\n" + go(f"{ONE}\n\tif file == nil {{ return }}", CLEAN, CLEAN)}
    if uses_button:
        gateway.after(lambda: forge.apply_suggestion("author", 1, finding, files))
    else:
        gateway.after(lambda: forge.clone.push("work", files))
        gateway.after(lambda: forge.resolve("author", 1, finding), "discussion")
    assert finding["place"]["head_sha"] == forge.clone.head("work")
    assert [gateway.metric("precedent_feedback_total", decision) for decision in ["accepted", "dismissed"]] == [1, 0]


def test_a_range_that_gitlab_has_moved_keeps_its_length_and_its_code(start):
    forge, gateway, _ = start(GitLab)
    opened(forge, gateway, {"read.go": go(f"\tx()\n\ty()\n{ONE}", CLEAN, CLEAN)})
    gateway.after(lambda: forge.comment_on_line("reviewer", 1, "read.go", 7, ADVICE, start=5), "discussion")
    gateway.after(lambda: forge.comment_on_line(OTHER_BOT, 1, "read.go", 6, ADVICE), "discussion")
    gateway.after(lambda: forge.clone.push("work", {"read.go": "// Moved.\n" * 30 + go(f"\tx()\n\ty()\n{ONE}")}))
    [thread] = [comment for comment in forge.inline(1) if comment["author"] == "reviewer"]
    gateway.after(lambda: forge.reply("reviewer", 1, thread, "/precedent refine"), "command")
    assert "```suggestion:-2+0" in forge.inline(1)[-1]["body"]
    exported = gateway.run("history", "export", f"--repo={forge.name}").stdout
    [stored] = map(json.loads, exported.splitlines())
    assert stored["user"]["login"] == "reviewer"
    assert "Moved" not in stored["diff_hunk"]


def test_a_range_from_a_removed_line_to_an_added_one_gets_no_suggestion_on_github(start):
    forge, gateway, _ = start()
    opened(forge, gateway, {"read.go": go(f"\tx()\n{ONE}", CLEAN, CLEAN)})
    thread = forge.miss(lambda: forge.comment_on_line("reviewer", 1, "read.go", 6, ADVICE, start=5))
    thread["place"]["start_side"] = "LEFT"
    gateway.after(lambda: forge.reply("reviewer", 1, thread, "/precedent refine"), "command")
    assert "```diff" in forge.inline(1)[-1]["body"]


def test_one_comment_that_github_refuses_costs_no_other(start):
    forge, gateway, _ = start()
    refusal = 422, b'{"message": "Unprocessable Entity", "errors": ["Line could not be resolved"]}', {}
    forge.api.intercept = lambda call, forward: refusal if is_inline(call) and b'"line":15' in call.body else forward()
    opened(forge, gateway, {"read.go": go(ONE, TWO, THREE)})
    assert places(forge, 1) == [("read.go", 5), ("read.go", 25)]
    assert "+\tfile, err := os.Open(two)" in summary(forge, 1)


def test_a_pending_review_is_named_as_the_cause(start):
    forge, gateway, _ = start()
    forge.has_pending_review = True
    forge.clone.push("work", {"read.go": go(ONE, CLEAN, CLEAN)})
    forge.open("work")
    [job] = gateway.settle("review", 1)
    assert "has a pending review" in job["note"]
    assert "os.Open(one)" in summary(forge, 1)


def test_a_thread_that_makes_gitlab_fail_holds_up_no_other(start):
    forge, gateway, _ = start(GitLab, jobs__attempts=1)
    failure = 500, b"{}", {}
    forge.api.intercept = lambda call, forward: (
        failure if is_inline(call) and b'"new_line":5' in call.body else forward()
    )
    forge.clone.push("work", {"read.go": go(ONE, TWO, CLEAN)})
    forge.open("work")
    gateway.settle("review", 1)
    assert places(forge, 1) == [("read.go", 15)]
    assert "+\tfile, err := os.Open(one)" in summary(forge, 1)
    assert "os.Open(two)" not in summary(forge, 1)


@both
def test_a_move_of_many_files_is_complete_and_fetches_none_of_them(start, kind):
    pages = {f"{number}.txt": f"Page {number}.\n" for number in range(310)}
    forge, gateway, _ = start(kind, {f"old/{name}": text for name, text in pages.items()})
    forge.version = (17, 11)
    padding = "".join(f"// Line {number} of a file that is too long to be shown.\n" for number in range(500))
    files = {f"old/{name}": None for name in pages} | {f"new/{name}": text for name, text in pages.items()}
    job = opened(forge, gateway, files | {"small.go": go(ONE), "wide.go": go(FAULT.format("wide")) + padding})
    review = gateway.cli("review", f"--id={job['id']}")
    assert (len(review["files"]), len(review["findings"])) == (312, 2)
    assert not any(".txt" in call.path for call in forge.api.calls)
    assert places(forge, 1) == [("small.go", 5)] + [("wide.go", 5)] * (kind is GitLab)


@both
def test_settings_that_were_merged_after_the_last_push_apply_also_in_a_large_folder(start, kind):
    forge, gateway, model = start(kind, BASE | {f"+{number}": "" for number in range(1000)})
    forge.clone.push("work", {"read.go": go(ONE, CLEAN, CLEAN)})
    forge.miss(lambda: forge.open("work"))
    forge.clone.push("main", {".precedentignore": "read.go\n"})
    gateway.after(lambda: forge.say("reviewer", 1, "/precedent review"), "command")
    assert "`read.go`: skipped (ignored)" in summary(forge, 1)
    assert model.hunks() == []


def test_github_is_asked_in_smaller_pieces_when_it_gives_up_and_checks_are_read_apart(start):
    forge, gateway, _ = start(pull_requests__commit_status="critical")

    def give_up(call, forward):
        is_diff = call.headers.get("accept") == "application/vnd.github.diff"
        return (500, b"{}", {}) if is_diff else forward()

    forge.api.intercept = give_up
    del forge.permissions["checks"]
    forge.clone.push("work", {"read.go": go(ONE, CLEAN, CLEAN)})
    review = gateway.cli("review", f"--pr={forge.link(forge.miss(lambda: forge.open('work')))}", "--post")
    assert places(forge, 1) == [("read.go", 5)]
    assert "CI: none." in review["summary"]
    assert forge.own_status("work") == "success"


def test_doctor_names_what_an_app_lacks(start):
    forge, gateway, _ = start(pull_requests__commit_status="critical")
    assert check_of(gateway, "github")["message"].endswith("as precedent[bot]")
    forge.permissions = {"pull_requests": "write", "contents": "read", "statuses": "read"}
    forge.events.remove("issue_comment")
    check = check_of(gateway, "github")
    assert check["status"] == "failed"
    assert check["message"].endswith(
        'the permission "Issues: read", and the permission "Commit statuses: write", and the event `issue_comment`'
    )


def test_a_token_without_its_scope_and_a_server_that_is_too_old_are_named_on_gitlab(start):
    forge, gateway, _ = start(GitLab)
    forge.scopes = ["read_api"]
    assert check_of(gateway, "gitlab")["message"].endswith("`gitlab.token` lacks the scope `api`")
    forge.version = (15, 4)
    assert "needs GitLab 15.7 or later" in check_of(gateway, "gitlab")["message"]
    forge.clone.push("work", {"read.go": go(ONE, CLEAN, CLEAN)})
    address = forge.link(forge.miss(lambda: forge.open("work"))).replace("/-/", "/")
    assert (
        "it is version 15.4, and Precedent needs GitLab 15.7" in gateway.run("review", f"--pr={address}", code=3).stdout
    )
