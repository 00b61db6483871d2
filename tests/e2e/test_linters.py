"""`review --lint-results` on what the real ruff and golangci-lint write."""

import json

import pytest
from delivery import Clone, environment
from lab import BINARY, run
from servers import ScriptedModel, answer

PYTHON = "import os\n\n\ndef total(net):\n{}    return net\n"
GO = 'package shop\n\nimport "os"\n\nfunc Old() {{\n\tos.Chdir("old")\n}}\n\nfunc New() {{\n{}}}\n'
OTHER_POINT = "Every customer pays too little, because the sum leaves this out."


class Project:
    """A checkout in which the branch adds one line that a linter dislikes, to a file that has an older such line."""

    def __init__(self, lab, path, code, line, *messages):
        base = {path: code.format(""), "app/go.mod": "module example.com/shop\n\ngo 1.21\n"}
        self.clone = Clone(lab, base, lambda branch: None)
        self.clone.push("work", {path: code.format(line)})
        self.number = code.format(line).splitlines(keepends=True).index(line) + 1
        self.messages = messages
        self.model = ScriptedModel()
        self.model.answer = self.answer
        own = {"generation__url": self.model.values(lab)["generation"]["url"], "generation__model": "scripted"}
        self.env = environment(own | {"data_dir": lab.folder / "data", "profile": "tiny"})

    def answer(self, request):
        prompt = request["messages"][1]["content"]
        if "Try to refute it." in prompt:
            return json.dumps({"verdict": "confirmed", "evidence": []})
        if "Review this diff." in prompt or "Review the numbered" in prompt:
            issues = [{"line": self.number, "category": "logic", "message": message} for message in self.messages]
            return json.dumps({"issues": issues})
        return answer(request)

    def review(self, results, *flags, code=0):
        command = [BINARY, "review", "--format=json", f"--lint-results={results}", *flags]
        return run(*command, cwd=self.clone.folder, env=self.env, code=code)

    def messages_with(self, results, *flags):
        return [finding["message"] for finding in json.loads(self.review(results, *flags).stdout)["findings"]]


def python_project(lab):
    repeat = "The local variable `tax` is assigned and never used."
    return Project(lab, "app/my shop.py", PYTHON, "    tax = net / 5\n", repeat, OTHER_POINT)


def ruff(project, form):
    command = ["ruff", "check", "--isolated", "--no-cache", "--select=F", f"--output-format={form}"]
    return run(*command, cwd=project.clone.folder, code=1).stdout


@pytest.mark.parametrize(("form", "effort"), [("sarif", "quick"), ("rdjson", "standard")])
def test_ruffs_result_on_a_changed_line_is_evidence_and_is_not_repeated(lab, form, effort):
    project = python_project(lab)
    results = lab.write("ruff.json", ruff(project, form))
    assert "F401" in results.read_text()
    assert project.messages_with(results, f"--effort={effort}") == [OTHER_POINT]
    prompts = "\n".join(project.model.prompts)
    assert "ruff F841: Local variable `tax`" in prompts
    assert "F401" not in prompts


def test_results_from_a_container_and_as_windows_saves_them_are_read(lab):
    project = python_project(lab)
    moved = ruff(project, "sarif").replace(str(project.clone.folder), "/github/workspace")
    assert project.messages_with(lab.write("ruff.json", moved.replace("\n", "\r\n").encode("utf-16"))) == [OTHER_POINT]


def test_results_for_other_files_get_a_note_and_another_format_is_refused(lab):
    project = python_project(lab)
    elsewhere = lab.write("other.json", ruff(project, "sarif").replace("shop.py", "store.py"))
    assert "is about a file of this repository" in project.review(elsewhere).stdout
    assert "neither SARIF nor rdjson" in project.review(lab.write("ruff.json", ruff(project, "json")), code=2).stderr


def test_golangci_lints_results_are_read_from_the_folder_that_it_ran_in(lab):
    repeat = "The error that `os.Remove` returns is not checked."
    project = Project(lab, "app/shop.go", GO, '\tos.Remove("new")\n', repeat, OTHER_POINT)
    folder = project.clone.folder / "app"
    command = ["golangci-lint", "run", "--default=none", "--enable=errcheck", "--output.sarif.path=lint.sarif"]
    run(*command, cwd=folder, env=project.env | {"GOLANGCI_LINT_CACHE": str(lab.folder / "cache")}, code=1)
    assert project.messages_with(folder / "lint.sarif") == [OTHER_POINT]
    prompts = "\n".join(project.model.prompts)
    assert "golangci-lint errcheck: Error return value of `os.Remove`" in prompts
    assert "`os.Chdir`" not in prompts
