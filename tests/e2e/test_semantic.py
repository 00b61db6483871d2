"""Semantic context from the real gopls."""

import json
import os

import pytest
from lab import BINARY, run
from servers import ScriptedModel

LINKS = """package trace

type Link struct {
	Target string
	Weight int
}

func (l Link) Valid() bool { return l.Target != "" }

// addLink keeps the newest links.
func (s *Span) addLink(link Link) {
	s.count++
	if len(s.links) == limit {
		s.links = s.links[1:]
	}
	s.links = append(s.links, link)
	s.dirty = true
}
"""
SPAN = """package trace

const limit = 8

type Span struct {
	links []Link
	count int
	dirty bool
}

func Start(all []Link) *Span {
	s := &Span{}
	for _, l := range all {
%s
	}
	return s
}
"""
OTHER = 'package trace\n\nconst mode = "strict-mode"\n\nfunc Retry(s *Span) {\n\ts.addLink(Link{})\n}\n'
# Characters that take two UTF-16 units and four bytes stand before the name.
CHECKED = "\t\tif /* 🦀🦀🦀 */ l.Valid() { s.addLink(l) }"


class Checkout:
    def __init__(self, lab):
        self.lab = lab
        self.cwd = lab.folder / "my checkout"
        self.cwd.mkdir()
        files = {"go.mod": "module example.com/trace\n\ngo 1.22\n", "links.go": LINKS, "retry.go": OTHER}
        for name, text in {**files, "span.go": SPAN % "\t\ts.addLink(l)"}.items():
            (self.cwd / name).write_text(text)
        url = ScriptedModel().values(lab)["generation"]["url"]
        self.env = {"PATH": os.environ["PATH"], "HOME": str(lab.folder)}
        self.env |= {"PRECEDENT_GENERATION__URL": url, "PRECEDENT_GENERATION__MODEL": "scripted"}
        script = "git init -q -b main && git add . && git -c user.name=t -c user.email=t@example.com commit -qm Start"
        run("sh", "-ec", script, cwd=self.cwd, env=self.env)

    def review(self, body, *flags, **settings):
        """Returns a review's notes, and its first hunk's semantic context by title."""
        (self.cwd / "span.go").write_text(SPAN % body)
        env = self.env | {f"PRECEDENT_CONTEXT__{key.upper()}": value for key, value in settings.items()}
        review = json.loads(run(BINARY, "review", "--explain", "--format=json", *flags, cwd=self.cwd, env=env).stdout)
        context = review["explanation"][-1]["passes"][0]["context"]
        return review["notes"], [
            (snippet["title"], snippet["path"], snippet["text"]) for snippet in context if snippet["kind"] == "semantic"
        ]


@pytest.fixture
def checkout(lab):
    return Checkout(lab)


def test_gopls_brings_a_called_functions_body_from_another_file(checkout):
    assert checkout.review(CHECKED) == ([], []), "it is off by default"
    notes, context = checkout.review(CHECKED, "--semantic")
    body = "\n".join(f" {line}" for line in LINKS.splitlines()[-8:])
    assert notes == []
    assert ("The definition of `addLink`", "links.go", body) in context
    titles = [(title, path) for title, path, _ in context]
    assert titles[0] == ("The definition of the type of `l`", "links.go")
    assert ("A use of `addLink`", "retry.go") in titles


def test_the_change_driven_plan_asks_only_about_what_is_new(checkout):
    _, context = checkout.review(
        f'{CHECKED}\n\t\tkind := "strict-mode"\n\t\t_ = kind', "--semantic", semantic_plan="changes"
    )
    titles = [title for title, _, _ in context]
    assert "The definition of `Valid`" in titles
    assert "Another place with the text `strict-mode`" in titles
    assert not any("addLink" in title for title in titles)


def test_a_link_out_of_the_checkout_and_an_untracked_file_give_no_context(checkout):
    outside = checkout.lab.write("outside.go", "package trace\n\nfunc hidden() {}\n")
    (checkout.cwd / "linked.go").symlink_to(outside)
    (checkout.cwd / "local.go").write_text("package trace\n\nfunc private() {}\n")
    run("git", "add", "linked.go", cwd=checkout.cwd, env=checkout.env)
    _, context = checkout.review("\t\thidden(); private(); s.addLink(l)", "--semantic")
    assert {path for _, path, _ in context} <= {"links.go", "retry.go", "span.go"}
    assert context


def test_a_change_cannot_make_go_download_a_toolchain(checkout):
    (checkout.cwd / "go.mod").write_text("module example.com/trace\n\ngo 1.999\n")
    notes, _ = checkout.review(CHECKED, "--semantic")
    assert any("the language server `gopls` answered" in note for note in notes), notes
    assert not list(checkout.lab.folder.glob("go/pkg/mod/**/toolchain*"))
