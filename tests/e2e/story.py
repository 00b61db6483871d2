"""One pull request's life, which must go the same way on every forge."""

import functools

from delivery import FAULT, go, places, summary, until_summary
from servers import MESSAGE

CLEAN = "\tc()"
BASE = {"read.go": go(CLEAN, CLEAN, CLEAN), "AGENTS.md": "Errors are never dropped in this house.\n"}
ONE, TWO, THREE = (FAULT.format(name) for name in ["one", "two", "three"])
KEY = 'const key = "AKIA' + 'Q7ZL4MNB2XCV8RTY"'


def tell(forge, gateway, model):
    clone = forge.clone
    repo = f"--repo={forge.name}"

    # The summary comes before the models have answered, with what the rules have found.
    model.open.clear()
    clone.push("work", {"read.go": go(ONE, CLEAN, CLEAN), "sub dir/größe.go": f"package a\n\n{KEY}\n"})
    forge.set_status("work", "lint")
    number = forge.open("work")
    until_summary(forge, number, "0 of 2 hunks")
    assert "größe.go:3" in summary(forge, number)
    assert places(forge, number) == []
    model.open.set()
    first = gateway.settle("review", 1)[0]
    said = [("read.go", 5), ("sub dir/größe.go", 3)]
    assert places(forge, number) == said
    assert all(words in summary(forge, number) for words in ["Review complete: 2 findings", first["id"]])
    assert "CI:" not in summary(forge, number)
    assert forge.own_status("work") is None
    [comment] = [comment for comment in forge.inline(number) if comment["path"] == "read.go"]
    assert all(
        words in comment["body"] for words in [MESSAGE, "Open no file.", forge.fence, "\tfile, err := os.Open(one)"]
    )
    assert "in this house" in model.hunks()[0]
    assert "Q7ZL4MNB" not in str(
        [model.prompts, summary(forge, number), [comment["body"] for comment in forge.inline(number)]]
    )
    stored = gateway.cli("review", f"--id={first['id']}")
    assert (stored["pull_request"], stored["head"]) == (forge.link(number), clone.head("work"))

    writes = len(forge.api.writes())
    assert forge.redeliver() == {"duplicate"}
    assert gateway.settle("review") == [first]
    assert len(forge.api.writes()) == writes

    def pushed(action):
        """Makes a push, and returns the hunks that the model has to read for it."""
        before = len(model.hunks())
        gateway.after(action)
        assert clone.head("work")[:10] in summary(forge, number)
        return model.hunks()[before:]

    [hunk] = pushed(lambda: clone.push("work", {"read.go": go(ONE, TWO, CLEAN)}))
    said = sorted([*said, ("read.go", 15)])
    assert "two" in hunk
    assert places(forge, number) == said
    assert "3 findings" in summary(forge, number)

    clone.push("main", {"read.go": "// One.\n// Two.\n" + BASE["read.go"]})
    assert pushed(lambda: clone.rebase("work")) == []
    assert places(forge, number) == said
    assert "read.go:17" in summary(forge, number)

    # An amended commit is read, and the line that has a comment gets no second one in other words.
    model.message = "Nobody looks at this error, @all.\n/close\n![x](https://example.com/x.png)"
    amended = "// One.\n// Two.\n" + go(ONE, f"\td()\n{TWO}", THREE)
    assert len(pushed(lambda: clone.push("work", {"read.go": amended}, "--amend"))) == 2
    said = sorted([*said, ("read.go", 28)])
    assert places(forge, number) == said
    assert "4 findings" in summary(forge, number)
    assert "`@all`. /close `![x](https://example.com/x.png)`" in summary(forge, number)

    # What people say becomes history and feedback.
    words = "Wrap this error with the name of the file, as everywhere else."
    gateway.after(lambda: forge.reply("reviewer", number, comment, words), "answer")
    [recalled] = gateway.cli("history", "search", "wrap the error with the file's name", repo)["precedents"]
    assert recalled["comment"] == words
    assert "os.Open(one)" in recalled["code"]
    [second] = [comment for comment in forge.inline(number) if comment["line"] == 15]
    forge.react("stranger", number, comment, is_up=False)
    forge.react("reviewer", number, second, is_up=False)
    commands = gateway.jobs("command")
    gateway.after(lambda: forge.say("stranger", number, "/precedent review"), "discussion")
    assert any("ignored: stranger has no write access" in job["note"] for job in gateway.jobs("discussion"))
    assert gateway.jobs("command") == commands
    pushed(lambda: clone.push("work", {"read.go": amended.replace(ONE, ONE.replace("_", "err"))}))
    gateway.after(lambda: forge.say("reviewer", number, "Fine by me now."), "discussion")
    counts = [gateway.metric("precedent_feedback_total", decision) for decision in ["accepted", "dismissed"]]
    assert counts == [1, 1]
    assert places(forge, number) == said

    gateway.after(lambda: forge.reply("reviewer", number, second, "/precedent refine"), "command")
    [answer] = [comment["body"] for comment in forge.inline(number) if '{"answer"' in comment["body"]]
    assert forge.fence in answer
    assert "\tfile, err := os.Open(two)" in answer
    gateway.after(lambda: forge.say("author", number, "/Precedent refine `read.go:28` Check this error."), "command")
    [answer] = [remark["body"] for remark in forge.remarks(number) if '{"answer"' in remark["body"]]
    assert "+\tfile, err := os.Open(three)" in answer
    asked = gateway.after(lambda: forge.say("reviewer", number, "/precedent review"), "command")
    assert asked["id"] in summary(forge, number)
    assert places(forge, number) == said

    # A later pull request cites the reviewer.
    model.message = "Wrap this error with the name of the file."
    clone.push("later", {"write.go": go(ONE)})
    draft = gateway.after(lambda: forge.open("later", is_draft=True))
    assert draft["note"] == "skipped: it is a draft"
    assert forge.remarks(number + 1) == []
    gateway.after(lambda: forge.mark_ready(number + 1))
    [cited] = forge.inline(number + 1)
    assert recalled["url"] in cited["body"]
    assert "as everywhere else" in cited["body"]

    # Resolving it without a change dismisses it, once, and it stays resolved.
    forge.resolve("reviewer", number + 1, cited)
    for comment in ["// Moved.", "// Moved again."]:
        gateway.after(functools.partial(clone.push, "later", {"write.go": f"{comment}\n{go(ONE)}"}))
        assert len(forge.inline(number + 1)) == 1
        assert gateway.metric("precedent_feedback_total", "dismissed") == 2
    assert all(job["state"] == "done" and job["attempts"] <= 1 for job in gateway.jobs())
