"""The bot on a stand-in for Mattermost, with two gateways on a real PostgreSQL."""

import postgres
from delivery import Gateway, go, start_model
from lab import eventually
from mock_gitlab import GitLab
from mock_mattermost import Mattermost
from story import BASE, CLEAN, ONE, TWO

TEAM = "t" * 26
OTHERS = "o" * 26


def test_teasers_reviews_grants_and_the_guard(lab, authority):
    forge = GitLab(lab, BASE)
    chat = Mattermost(lab)
    model, url = start_model(lab)
    settings = (
        forge.settings
        | chat.settings
        | {"mattermost__channels": f"{TEAM} = 127.0.0.1/lab/acme/*; {OTHERS} = a.com/b/c"}
    )
    settings |= {
        "store__url": postgres.start(lab, authority),
        "tls__ca_file": lab.write("ca.crt", authority.cert_pem.bytes()),
    }
    gateway, _ = (Gateway(lab, url, name, **settings) for name in ["first", "second"])
    eventually(lambda: len(chat.listeners) == 2, "both gateways to listen")
    assert "as precedent" in gateway.run("doctor", code=None).stdout
    model.prompts.clear()
    forge.clone.push("work", {"read.go": go(ONE, CLEAN, CLEAN)})
    link = forge.link(forge.open("work"))
    model.message = "Tell @channel that this error is ignored if a < b && 50% fail."

    def said(channel, text, root=None):
        """Posts a message, and returns the post and the bot's one answer to it."""
        before = len(chat.answers(root)) if root else 0
        post = chat.say(channel, text, root["id"] if root else "")
        eventually(lambda: chat.answers(root or post)[before:], f"an answer to {text!r}")
        gateway.settle()
        [answer] = chat.answers(root or post)[before:]
        return post, answer

    unanswered = [
        chat.say(OTHERS, link),
        chat.say(TEAM, "could you merge it?"),
        chat.say(TEAM, link, props={"from_bot": "true"}),
    ]
    for text in ["@precedent run helm upgrade", f"could you merge {link}?"]:
        assert said(TEAM, text)[1].startswith("I only read and comment.")
    assert "has been granted" in said(OTHERS, f"@precedent review {link}")[1]
    assert model.prompts == []
    assert not any("merge_requests" in call.path for call in forge.api.calls)

    chat.planned_failures = [429, 502]
    thread, teaser = said(TEAM, f"The helm upgrade failed after {link}/diffs")
    assert teaser.endswith(f"(<{link}>): Review complete: 1 finding (1 warning). Opens a file.")
    calls = len(model.prompts)
    for full in [said(TEAM, "what did you find?", thread)[1], said(TEAM, "@precedent details, please")[1]]:
        assert "+\tfile, err := os.Open(one)" in full
        assert "Reviewers: reviewer" in full
    assert len(model.prompts) == calls
    assert sum("/diffs" in call.path for call in forge.api.calls) == 1

    answer = said(TEAM, "@precedent why does this drop the error?", thread)[1]
    assert all(words in answer for words in ["from its changed files", "If a `<` b", "read.go#L5"])
    assert not any("git-upload-pack" in call.path for call in forge.api.calls)
    assert "has been granted" in said(OTHERS, f"@precedent why does {link} drop the error?")[1]

    chat.hang_up()
    eventually(lambda: len(chat.listeners) == 2, "both gateways to listen again")
    forge.clone.push("work", {"read.go": go(ONE, TWO, CLEAN)})
    assert "2 findings" in said(TEAM, "give me the full review", thread)[1]
    assert "could not be reviewed" in said(TEAM, forge.link(99))[1]

    assert chat.command(gateway, TEAM, link, token="another")[0] == 401
    assert "cannot merge" in chat.command(gateway, TEAM, f"merge {link}")[1]
    assert "has been granted" in chat.command(gateway, OTHERS, f"review {link}")[1]
    _, at_once, later = chat.command(gateway, TEAM, f"review {link}")
    gateway.settle()
    assert at_once.startswith("Reviewing")
    assert [("os.Open(two)" in answer["text"], answer["response_type"]) for answer in later] == [(True, "in_channel")]
    model.open.clear()
    chat.command(gateway, TEAM, f"why is {link} slow?")
    chat.expired_hooks.update(chat.hooks)
    model.open.set()
    gateway.settle()
    assert (chat.posts[-1]["root_id"], "the file is nil" in chat.posts[-1]["message"]) == ("", True)
    assert not any(map(chat.answers, unanswered))
    assert chat.complaints == forge.complaints == forge.api.writes() == []
