//! Sample diffs and candidates for tests.

use precedent_diff::Content;

use crate::{Candidate, Category, Excerpt, Pass, ReviewBuilder, Severity, SkipReason, Support};

/// Starts a review of `diff`, in which every hunk is pending.
pub fn builder(diff: &str) -> (ReviewBuilder, Vec<Excerpt>) {
    let change = precedent_diff::parse(diff.as_bytes()).expect("a test's diff is valid");
    let mut builder = ReviewBuilder::new("an outline".to_owned(), &[]);
    let mut excerpts = Vec::new();
    for (index, file) in change.files.into_iter().enumerate() {
        let reason = if file.content == Content::Binary { SkipReason::Binary } else { SkipReason::NoContentChange };
        builder.add_file(&file, file.hunks.is_empty().then_some(reason));
        excerpts.extend(file.hunks.into_iter().map(|hunk| builder.add_pending(index, hunk)));
    }
    (builder, excerpts)
}

/// Returns the excerpts of a diff that changes one file by these hunks.
pub fn excerpts(path: &str, hunks: &str) -> Vec<Excerpt> {
    let (_, excerpts) = builder(&format!("--- a/{path}\n+++ b/{path}\n{hunks}"));
    excerpts
}

/// Returns the first of [`excerpts`].
pub fn excerpt(path: &str, hunks: &str) -> Excerpt {
    excerpts(path, hunks).remove(0)
}

/// Returns a Go hunk that adds lines 11 and 12.
pub fn go_excerpt() -> Excerpt {
    let hunk = "@@ -10,4 +10,5 @@ func load(name string) []byte {\n \tname = clean(name)\n-\tdata := mustRead(name)\n\
                +\tdata, _ := os.ReadFile(name)\n+\tlog.Print(data)\n \treturn data\n }\n";
    excerpt("load.go", hunk)
}

/// Returns a warning of the category `check` on a changed line of `excerpt`.
pub fn candidate(excerpt: &Excerpt, line: u32, message: &str) -> Candidate {
    Candidate {
        pass: Pass::Plain,
        anchor: excerpt.anchor(line).expect("a test's candidate is on a changed line"),
        category: Category::Check,
        severity: Severity::Warning,
        confidence: 0.6,
        message: message.to_owned(),
        check: String::new(),
        support: Support::default(),
    }
}
