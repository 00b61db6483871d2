//! What a review is, and every judgement that goes into one.
//!
//! A change is cut into [`Excerpt`]s. For each, a [`Prompt`] asks for an issue list, [`read_issue_list`] turns the
//! answer into [`Candidate`]s, and [`prune`] keeps those whose revised code is a new edit. A [`Draft`] collects the
//! outcomes into a [`Review`]. This crate does no I/O, and knows nothing of gRPC, candle or a forge.

mod alignment;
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

pub use category::Category;
pub use draft::{Draft, HunkOutcome, Loss};
pub use excerpt::{Anchor, Excerpt, Window};
pub use finding::{Finding, Precedent, Severity, Side, Source, Suggestion};
pub use issue_list::{Candidate, IssueList, UnreadableAnswer, read_issue_list};
pub use prompt::{Context, Prompt, revision_comment};
pub use prune::prune;
pub use result::{FileChange, FileOutcome, FileReport, Problem, Review, Stage, StageUsage, Status};

#[cfg(test)]
mod fixture {
    use crate::{Candidate, Category, Draft, Excerpt, Severity};

    /// The first excerpt of a one-file diff with these hunks.
    pub(crate) fn excerpt(path: &str, hunks: &str) -> Excerpt {
        let change = precedent_diff::parse(format!("--- a/{path}\n+++ b/{path}\n{hunks}").as_bytes()).unwrap();
        Draft::start(&change).1.remove(0)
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
