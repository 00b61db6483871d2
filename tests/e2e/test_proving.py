"""`review --prove` with the real `go test` and `pytest`. A scripted model finds the bug and writes the test."""

import json
import re

import pytest
from delivery import Clone, Gateway, environment
from lab import BINARY, run
from reader import call
from servers import ScriptedModel, answer

GO = "package shop\n\nfunc Total(net, tax int) int {{\n\treturn {}\n}}\n"
GO_TEST = 'package shop\n\nimport "testing"\n\nfunc TestTotal(t *testing.T) {{\n\t{}\n}}\n'
GO_CHECK = 'if got := Total(10, 2); got != 12 { t.Fatalf("the total is %d", got) }'
PYTHON = '"""A shop."""\n\ndef total(net, tax):\n    return {}\n'
PYTHON_TEST = "from shop import total\n\n\ndef test_total():\n    {}\n"
PYTHON_CHECK = 'assert total(10, 2) == 12, f"the total is {total(10, 2)}"'
PROJECTS = {
    "go": ("shop.go", GO, "go test ./...", {"go.mod": "module example.com/shop\n\ngo 1.21\n"}),
    "python": ("shop.py", PYTHON, "python -m pytest -q", {"test_old.py": "def test_old():\n    assert 1\n"}),
}


class Shop:
    """A checkout whose branch subtracts the tax, and a model that answers with `tests` in turn."""

    def __init__(self, lab, language, *tests):
        self.path, code, self.command, others = PROJECTS[language]
        self.tests = list(tests)
        self.clone = Clone(lab, others | {self.path: code.format("net")}, lambda branch: None)
        self.clone.push("work", {self.path: code.format("net - tax")})
        self.model = ScriptedModel()
        self.model.answer = self.answer
        self.url = self.model.values(lab)["generation"]["url"]
        own = {"generation__url": self.url, "generation__model": "scripted", "generation__context_tokens": 32768}
        self.env = environment(own | {"data_dir": lab.folder / "data", "profile": "tiny"})

    def answer(self, request):
        instructions, prompt = (message["content"] for message in request["messages"][:2])
        if "List the folder" in prompt:
            return call("list_folder", path="src")
        if "Review this diff." in prompt:
            issue = {"path": self.path, "line": 4, "category": "logic", "message": "The tax is subtracted."}
            return json.dumps({"issues": [issue]})
        if "Try to refute it." in prompt:
            evidence = [{"path": self.path, "line": 4, "code": "return net - tax"}]
            return json.dumps({"verdict": "confirmed", "evidence": evidence, "mend": "here"})
        if "You write one small test" in instructions:
            path, code = self.tests.pop(0)
            return json.dumps({"reasoning": "", "path": path, "code": code})
        if "fails_for_stated_reason" in instructions:
            shows_it = "the total is 8" in prompt
            return json.dumps({"reasoning": "It shows something else.", "fails_for_stated_reason": shows_it})
        if "response_format" not in request:
            return "```" + prompt.split("```")[1].replace("net - tax", "net + tax") + "```"
        return answer(request)

    def run(self, *flags, command=None):
        flags = [f"--prove={command or self.command}", *flags]
        return run(BINARY, "review", *flags, cwd=self.clone.folder, env=self.env).stdout

    def review(self, *flags, command=None):
        review = json.loads(self.run("--format=json", *flags, command=command))
        assert (review["status"], len(review["findings"])) == ("complete", 1), review
        assert self.clone.git("status", "--porcelain", "--ignored") == ""
        return review["findings"][0], " ".join(review["notes"])


def go_test(body):
    return "total_test.go", GO_TEST.format(body)


def python_test(body):
    return "test_total.py", PYTHON_TEST.format(body)


@pytest.mark.parametrize(("language", "test"), [("go", go_test(GO_CHECK)), ("python", python_test(PYTHON_CHECK))])
def test_a_reproduced_finding_carries_a_test_that_git_applies_and_that_fails(lab, language, test):
    shop = Shop(lab, language, test, test)
    assert re.search(rf"reproduced: the test {test[0]} fails", shop.run())
    finding, notes = shop.review()
    proof = finding["proof"]
    assert (proof["fails_at_head"], proof["passes_with_patch"]) == (True, True)
    assert "the total is 8" in proof["output"]
    assert "Reproduced 1 of 1 verified defect." in notes

    shop.clone.git("apply", input=proof["test"])
    assert "the total is 8" in run("sh", "-c", shop.command, cwd=shop.clone.folder, code=1).stdout


@pytest.mark.parametrize(
    ("language", "test", "words"),
    [
        ("go", go_test('Missing("the total is 8")'), "could not be built"),
        ("python", python_test('print("the total is 8"'), "could not be built"),
        ("python", python_test("assert total(1, 0) == 1"), "the command passes with its test"),
        ("python", python_test(PYTHON_CHECK.replace("12", "13")), "fails with the patch too"),
        ("python", python_test('assert "+" in open("shop.py").read()'), "fails for another reason"),
        ("python", python_test("while total(10, 2) != 12: pass"), "did not end within --test-timeout"),
        ("python", ("test_old.py", "assert False"), "would replace test_old.py"),
        ("python", ("../test_outside.py", "assert False"), "../test_outside.py"),
        ("python", ("sitecustomize.py", "assert False"), "not named like a test"),
    ],
)
def test_any_other_test_leaves_the_finding_unmarked(lab, language, test, words):
    limit = "--test-timeout=15s" if "--test-timeout" in words else "--test-timeout=5m"
    finding, notes = Shop(lab, language, test, test).review(limit)
    assert "proof" not in finding and finding["verified"]
    assert words in notes and "Reproduced 0 of 1" in notes


def test_a_test_that_cannot_be_built_gets_a_second_try_with_the_compilers_words(lab):
    shop = Shop(lab, "go", go_test("Missing()"), go_test(GO_CHECK))
    assert "proof" in shop.review()[0]
    assert any("undefined: Missing" in prompt for prompt in shop.model.prompts)


def test_the_command_must_pass_first_in_a_copy_without_git_and_without_other_variables(lab):
    shop = Shop(lab, "python", python_test(PYTHON_CHECK))
    shop.env |= {"GITHUB_TOKEN": "token", "APP_MODE": "test"}
    command = f'test ! -e .git && test -z "$GITHUB_TOKEN" && test -n "$APP_MODE" && touch made && {shop.command}'
    finding, notes = shop.review(command=command)
    assert "proof" not in finding and "the command fails without any new test" in notes
    assert len(shop.tests) == 1
    assert "proof" in shop.review("--allow-env=APP_MODE", command=command)[0]


def test_a_head_that_is_not_checked_out_is_tested_by_the_client_of_a_gateway(lab):
    shop = Shop(lab, "python", python_test(PYTHON_CHECK))
    gateway = Gateway(lab, shop.url, review__two_passes=True, webhooks__listen="", generation__context_tokens=32768)
    shop.env = environment({})
    shop.clone.git("switch", "main")
    assert "proof" in shop.review("--head=work", f"--server={gateway.address}")[0]
    assert [gateway.metric("precedent_proof_steps_total", outcome) for outcome in ["written", "confirmed"]] == [1, 1]
