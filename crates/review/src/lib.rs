//! What a review is, and every judgement that goes into one.
//!
//! A change is cut into [`Excerpt`]s. For each, a [`Prompt`] asks for an issue list, [`read_issue_list`] turns the
//! answer into [`Candidate`]s, and [`Pruning`] keeps those whose revised code is a new edit. A [`Draft`] collects the
//! outcomes into a [`Review`]. This crate does no I/O, and knows nothing of gRPC, candle or a forge.

mod base_file;
mod category;
mod draft;
mod excerpt;
mod explanation;
mod finding;
mod issue_list;
mod mark;
mod patch;
mod prompt;
mod prune;
pub mod report;
mod rerank;
mod result;
mod seen;
mod snippet;
mod summary;

pub use base_file::BaseFile;
pub use category::Category;
pub use draft::{Draft, HunkOutcome, Loss, Skip};
pub use excerpt::{Anchor, Excerpt, MAX_EXCERPT_LINES, MAX_LINE_CHARS, Window};
pub use explanation::{Explanation, Fate, Pass, PassReport, Verdict};
pub use finding::{Finding, Precedent, Severity, Side, Source, Suggestion};
pub use issue_list::{Candidate, IssueList, UnreadableAnswer, objects, read_issue_list};
pub use mark::{Mark, Said, unsaid};
pub use patch::{Damage, Edit, Target, reindent};
pub use prompt::{Brief, Prompt, PromptStyle, closed_object, render, revision_comment};
pub use prune::Pruning;
pub use rerank::rerank;
pub use result::{FileChange, FileOutcome, FileReport, Problem, Review, Stage, StageUsage, Status};
pub use seen::{Piece, Sifted, sift};
pub use snippet::{Snippet, SnippetKind};
pub use summary::Description;

/// What stands where a secret was.
pub const REDACTED: &str = "<redacted>";

#[cfg(test)]
mod fixture {
    use crate::{Candidate, Category, Draft, Excerpt, Finding, Pass, Pruning, Severity, Skip, Target};

    /// A draft that owes a model every hunk of `diff`.
    pub(crate) fn draft(diff: &str) -> (Draft, Vec<Excerpt>) {
        let (mut draft, mut excerpts) = (Draft::new("an outline".to_owned(), &[]), Vec::new());
        for (index, file) in precedent_diff::parse(diff.as_bytes()).unwrap().files.into_iter().enumerate() {
            let is_binary = file.content == precedent_diff::Content::Binary;
            draft.list(
                &file,
                file.hunks.is_empty().then_some(if is_binary { Skip::Binary } else { Skip::NoContentChange }),
            );
            excerpts.extend(file.hunks.into_iter().map(|hunk| draft.owe(index, hunk)));
        }
        (draft, excerpts)
    }

    /// The first excerpt of a one-file diff with these hunks.
    pub(crate) fn excerpt(path: &str, hunks: &str) -> Excerpt {
        draft(&format!("--- a/{path}\n+++ b/{path}\n{hunks}")).1.remove(0)
    }

    /// A Go hunk that adds lines 11 and 12.
    pub(crate) fn go_excerpt() -> Excerpt {
        let hunk = "@@ -10,4 +10,5 @@ func load(name string) []byte {\n \tname = clean(name)\n-\tdata := mustRead(name)\n\
                    +\tdata, _ := os.ReadFile(name)\n+\tlog.Print(data)\n \treturn data\n }\n";
        excerpt("load.go", hunk)
    }

    pub(crate) fn pruning(excerpt: &Excerpt) -> Pruning<'_> {
        let target = Target::new(&excerpt.path, excerpt.span().start, excerpt.new_lines(), &|_, after| {
            after.concat().contains('§')
        });
        Pruning { target, min_severity: Severity::Info, max_findings: 5, is_strict: false }
    }

    pub(crate) fn prune(excerpt: &Excerpt, revised: Vec<(Candidate, Option<String>)>) -> Vec<Finding> {
        pruning(excerpt).prune(excerpt, revised).0
    }

    pub(crate) fn candidate(excerpt: &Excerpt, line: u32, message: &str) -> Candidate {
        Candidate {
            pass: Pass::Plain,
            anchor: excerpt.anchor(line).unwrap(),
            category: Category::Check,
            severity: Severity::Warning,
            confidence: 0.6,
            message: message.to_owned(),
            check: String::new(),
        }
    }
}
