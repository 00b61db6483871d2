"""Pull requests on a real Gitea."""

import json

import conversation
import story
from chart import SMALL, auth_secret, find, render, secret
from delivery import SECRET, Gateway, environment, go, places, start_model, summary, until_summary
from gitea_forge import GiteaForge
from lab import BINARY, eventually, run
from node import Node


def test_a_pull_request_from_opening_to_being_cited(lab):
    forge = GiteaForge(lab, story.BASE)
    model, url = start_model(lab)
    gateway = Gateway(lab, url, **forge.settings)
    forge.hooks.target = gateway.url
    story.tell(forge, gateway, model)
    assert {review["state"] for review in forge.reviews(1)} == {"COMMENT"}


def test_a_finding_an_objection_an_answer_a_mend_and_the_status(lab):
    forge = GiteaForge(lab, story.BASE)
    model, url = start_model(lab)
    gateway = Gateway(lab, url, **forge.settings | conversation.SETTINGS)
    forge.hooks.target = gateway.url
    conversation.converse(forge, gateway, model)


def test_pull_requests_that_open_while_the_gateway_is_down_are_reviewed_once(lab):
    forge = GiteaForge(lab, story.BASE)
    gateway = Gateway(lab, start_model(lab)[1], **forge.settings)
    forge.hooks.target = gateway.url
    conversation.catch_up(forge, gateway)


def test_doctor_names_the_scopes_that_a_token_lacks(lab):
    forge = GiteaForge(lab, story.BASE)
    url = start_model(lab)[1]

    def verdict(name, scopes):
        gateway = Gateway(lab, url, name, **forge.settings | {"gitea__token": forge.new_token(name, scopes)})
        return next(check for check in gateway.cli("doctor", code=None)["checks"] if "gitea" in check["subject"])

    assert verdict("enough", "write:repository,write:issue,read:user")["message"].endswith("as precedent")
    assert verdict("short", "write:repository,read:issue,read:user")["message"].endswith("the scope `write:issue`")


def test_an_organisations_teams_may_command_it_as_far_as_they_may_write(lab):
    forge = GiteaForge(lab, story.BASE)
    _, url = start_model(lab)
    gateway = Gateway(lab, url, **forge.settings)
    gitea = forge.gitea
    forge.hooks.target = gateway.url
    forge.clone.push("work", {"read.go": go(story.ONE)})
    gateway.after(lambda: forge.open("work"))
    gitea.call("author", "POST", "/orgs", username="acme")
    for user in ["reviewer", "stranger"]:
        gitea.repo("author", "DELETE", f"collaborators/{user}")
    gitea.repo("author", "POST", "transfer", new_owner="acme")

    def join(user, level):
        units = {"repo.code": level, "repo.pulls": level, "repo.issues": level}
        team = gitea.call(
            "author", "POST", "/orgs/acme/teams", name=level, units_map=units, includes_all_repositories=True
        )
        gitea.call("author", "PUT", f"/teams/{team['id']}/members/{user}")

    def command(user, kind="command"):
        before = len(gateway.jobs(kind))
        gitea.call(user, "POST", "/repos/acme/widgets/issues/1/comments", body="/precedent review")
        return gateway.settle(kind, before + 1)[-1]["note"]

    join("reviewer", "write")
    assert command("reviewer").startswith("Review complete")
    join("stranger", "read")
    assert "must own the organisation" in command("stranger", "discussion")
    gitea.call("author", "PUT", "/teams/1/members/precedent")
    assert "no write access" in command("stranger", "discussion")
    assert command("reviewer").startswith("Review complete")


def test_the_chart_takes_webhooks_and_a_ci_job_without_its_store_repeats_nothing(lab):
    forge = GiteaForge(lab, {"old.go": go(story.ONE, story.CLEAN)})
    model, url = start_model(lab)
    gitea = {"url": forge.api.url, "tokenSecret": {"name": "gitea"}, "webhookSecret": {"name": "gitea"}}
    secrets = [auth_secret(), secret("gitea", {"token": forge.settings["gitea__token"], "webhook-secret": SECRET})]
    conversing = {
        "pullRequests": {"commitStatus": "warning"},
        "catchUp": {"repos": [f"{forge.api.url}/author/widgets"]},
    }
    objects = render(lab, SMALL, model.values(lab), {"gitea": gitea | {"bots": ["lint"]}} | conversing)
    [pod] = Node(lab, [*objects, *secrets]).start().of("gateway")
    [exposed] = find(objects, "Service", "precedent-webhooks")["spec"]["ports"]
    [port] = [port["containerPort"] for port in pod.container["ports"] if port["name"] == exposed["targetPort"]]
    forge.hooks.target = f"http://{pod.address}:{port}"
    forge.clone.push("work", {"old.go": None, "new.go": go(story.ONE, story.TWO)})
    number = forge.open("work")
    until_summary(forge, number, "Review complete")
    assert places(forge, number) == [("new.go", 15)]
    eventually(lambda: forge.own_status("work") == "failure", "the commit status")

    settings = forge.settings | {"profile": "tiny", "data_dir": lab.folder / "ci", "generation__url": url}
    command = [BINARY, "review", f"--pr={forge.link(number)}/files", "--post", "--format=json"]
    review = json.loads(run(*command, env=environment(settings | {"generation__model": "scripted"})).stdout)
    assert review["id"] in summary(forge, number)
    assert places(forge, number) == [("new.go", 15)]
