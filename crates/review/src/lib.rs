//! What a review is, and every judgement that goes into one.
//!
//! A change is cut into [`Excerpt`]s. For each, a [`Prompt`] asks for an issue list, [`read_issue_list`] turns the
//! answer into [`Candidate`]s, and [`prune`] keeps those whose revised code is a new edit. A [`Draft`] collects the
//! outcomes into a [`Review`]. This crate does no I/O, and knows nothing of gRPC, candle or a forge.

mod alignment;
mod base_file;
mod category;
mod draft;
mod excerpt;
mod finding;
mod indentation;
mod issue_list;
mod prompt;
mod prune;
pub mod report;
mod result;
mod suggestion;
mod summary;

pub use base_file::BaseFile;
pub use category::Category;
pub use draft::{Draft, HunkOutcome, Loss, Skip};
pub use excerpt::{Anchor, Excerpt, MAX_EXCERPT_LINES, Window};
pub use finding::{Finding, Precedent, Severity, Side, Source, Suggestion};
pub use issue_list::{Candidate, IssueList, UnreadableAnswer, read_issue_list};
pub use prompt::{Context, Prompt, revision_comment};
pub use prune::prune;
pub use result::{FileChange, FileOutcome, FileReport, Problem, Review, Stage, StageUsage, Status};

/// What stands where a secret was.
pub const REDACTED: &str = "<redacted>";

#[cfg(test)]
mod fixture {
    use crate::{Candidate, Category, Draft, Excerpt, Severity, Skip};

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

    pub(crate) fn candidate(excerpt: &Excerpt, line: u32, message: &str) -> Candidate {
        Candidate {
            anchor: excerpt.anchor(line).unwrap(),
            category: Category::Check,
            severity: Severity::Warning,
            confidence: 0.6,
            message: message.to_owned(),
            check: String::new(),
        }
    }
}
