//! A review as its readers want it. Each format escapes what came from a diff or a model.

mod text;

use serde::Serialize;
pub use text::{headline, text};

use crate::Review;

/// Raised only if a field's meaning changes. Fields may be added under the same version.
const SCHEMA_VERSION: u32 = 1;

/// One JSON object, for programs.
pub fn json(review: &Review) -> String {
    #[derive(Serialize)]
    struct Document<'a> {
        schema_version: u32,
        #[serde(flatten)]
        review: &'a Review,
    }
    let document = Document { schema_version: SCHEMA_VERSION, review };
    serde_json::to_string_pretty(&document).expect("every key is a string") + "\n"
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixture::candidate;
    use crate::{Draft, HunkOutcome, Loss, Precedent, Problem, Stage, prune};

    fn review() -> Review {
        let diff = "--- a/a.go\n+++ b/a.go\n@@ -9,2 +9,3 @@ func f() {\n \tf, err := open()\n+\tdefer f.Close()\n }\n\
                    --- a/b.go\n+++ b/b.go\n@@ -1 +1 @@\n-x\n+y\nBinary files a/logo.png and b/logo.png differ\n";
        let (mut draft, excerpts) = Draft::start(&precedent_diff::parse(diff.as_bytes()).unwrap());
        let mut candidate = candidate(&excerpts[0], 10, "`f` is nil if open fails.\n\x1b[2JCheck `err` first.");
        candidate.check = "Open a missing file.".into();
        let revised = "\tf, err := open()\n\tif err == nil {\n\t\tdefer f.Close()\n\t}\n}".to_owned();
        let mut findings = prune(&excerpts[0], vec![(candidate, Some(revised))]);
        findings[0].precedents.push(Precedent {
            url: "https://git.example.com/acme/widgets/pull/7#r1".into(),
            path: "c.go".into(),
            comment: "Check the error\nbefore the defer.".into(),
            similarity: 0.75,
        });
        draft.record(&excerpts[0], HunkOutcome { read: true, findings, off_diff: 1, ..HunkOutcome::default() });
        let problems = vec![Problem::new(Stage::Generation, "the model server answered HTTP 500")];
        draft.record(&excerpts[1], HunkOutcome { problems, loss: Some(Loss::Error), ..HunkOutcome::default() });
        let timings = [("generation_ms".to_owned(), 61_500), ("total_ms".to_owned(), 62_040)].into();
        Review { id: "1".into(), repo: "git.example.com/acme/widgets".into(), timings, ..draft.finish(10) }
    }

    #[test]
    fn text_shows_the_code_the_comment_and_the_patch() {
        insta::assert_snapshot!(anstream::adapter::strip_str(&text(&review())).to_string());
    }

    #[test]
    fn json_has_the_documented_shape() {
        insta::assert_snapshot!(json(&review()));
    }
}
