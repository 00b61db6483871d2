//! The hidden last line of everything that is posted on a forge. With it, the forge itself says what has been said.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fmt;

use precedent_domain::MARKER_PREFIX;
use precedent_text::one_line;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use precedent_domain::{Finding, Review, Side};

/// Posted comments outlive a version, so a change to the form needs a new number and a reader for the old one.
const VERSION: &str = "v1";

/// Its texts are digests and ids, so nothing in one can end an HTML comment.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CommentMarker {
    Summary {
        is_final: bool,
    },
    /// The words above a review's inline comments.
    Heading,
    Finding(PostedFinding),
    /// To the command that has this job.
    Answer(String),
}

/// A finding that has been posted.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct PostedFinding {
    review: String,
    file: String,
    /// What raised it, and the code that it is on.
    spot: String,
    line: u32,
    pub fingerprint: String,
    /// How many lines its patch writes, and their digest.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    patch: Option<(usize, String)>,
}

fn digest(parts: &[&str]) -> String {
    hex::encode(&Sha256::digest(parts.join("\0"))[..6])
}

impl CommentMarker {
    /// Only the last line counts, because code that a comment quotes can hold anything.
    pub fn parse(body: &str) -> Option<Self> {
        let inside = body.trim_end().lines().next_back()?.strip_prefix(MARKER_PREFIX)?.strip_suffix("-->")?;
        serde_json::from_str(inside.trim().strip_prefix(VERSION)?).ok()
    }
}

impl fmt::Display for CommentMarker {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{MARKER_PREFIX} {VERSION} {} -->", serde_json::to_string(self).or(Err(fmt::Error))?)
    }
}

impl PostedFinding {
    pub fn new(review: &Review, finding: &Finding) -> Self {
        let side = if finding.side == Side::Old { "-" } else { "+" };
        let patch = finding.suggestion.as_ref().map(|it| Vec::from_iter(it.text.lines().map(str::trim)));
        Self {
            review: digest(&[&review.id, &review.head]),
            file: digest(&[&finding.path]),
            spot: digest(&[finding.rule_id.as_deref().unwrap_or_default(), side, &one_line(&finding.code)]),
            line: finding.line,
            fingerprint: finding.fingerprint.clone(),
            patch: patch.filter(|lines| !lines.is_empty()).map(|lines| (lines.len(), digest(&lines))),
        }
    }

    /// Whether a file has gained the lines of its patch.
    pub fn was_applied(&self, commented: &str, now: &str) -> bool {
        let Some((length @ 1.., wanted)) = &self.patch else { return false };
        let copies = |text: &str| {
            Vec::from_iter(text.lines().map(str::trim)).windows(*length).filter(|it| digest(it) == *wanted).count()
        };
        copies(now) > copies(commented)
    }
}

/// The findings that would be no repeat. What an earlier review said on a line stands for all that can be said on it,
/// wherever the line has moved and however it is worded.
pub fn not_yet_posted<'a>(review: &'a Review, said: &BTreeSet<PostedFinding>) -> Vec<&'a Finding> {
    let now: Vec<_> = review.findings.iter().map(|it| PostedFinding::new(review, it)).collect();
    let (own, files) = (digest(&[&review.id, &review.head]), review.files.iter().map(|it| digest(&[&it.path])));
    let files: HashSet<_> = files.collect();
    let mut open = BTreeMap::<_, BTreeSet<_>>::new();
    for it in &now {
        open.entry(&it.spot).or_default().insert((&it.file, it.line));
    }
    let earlier = said.iter().filter(|it| it.review != own).map(|it| (&it.review, &it.spot, &it.file, it.line));
    for (_, spot, file, line) in BTreeSet::from_iter(earlier) {
        let Some(places) = open.get_mut(spot) else { continue };
        // A file that has left the change may have been renamed.
        let possible = places.iter().filter(|it| it.0 == file || !files.contains(file));
        if let Some(&nearest) = possible.min_by_key(|it| it.1.abs_diff(line)) {
            places.remove(&nearest);
        }
    }
    let is_posted = |it: &PostedFinding| {
        said.iter().any(|old| (&old.review, &old.fingerprint, old.line) == (&own, &it.fingerprint, it.line))
    };
    let is_new = |it: &PostedFinding| open[&it.spot].contains(&(&it.file, it.line)) && !is_posted(it);
    review.findings.iter().zip(&now).filter(|(_, it)| is_new(it)).map(|(finding, _)| finding).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::prune;
    use precedent_domain::fixtures::{builder, candidate};
    use precedent_domain::{Candidate, Category, HunkOutcome, Suggestion};

    /// A review of a new file, with findings of these categories on these lines.
    fn review(id: &str, path: &str, lines: &[&str], findings: &[(u32, Category)]) -> Review {
        let added: String = lines.iter().map(|it| format!("+{it}\n")).collect();
        let (mut draft, excerpts) =
            builder(&format!("--- /dev/null\n+++ b/{path}\n@@ -0,0 +1,{} @@\n{added}", lines.len()));
        let excerpt = &excerpts[0];
        let finding =
            |&(line, category)| prune(excerpt, vec![(Candidate { category, ..candidate(excerpt, line, id) }, None)]);
        draft.record(
            excerpt,
            HunkOutcome { read: true, findings: findings.iter().flat_map(finding).collect(), ..Default::default() },
        );
        Review { id: id.to_owned(), ..draft.finish(10) }
    }

    #[test]
    fn a_line_that_was_commented_on_is_left_alone_and_a_copy_of_it_is_not() {
        let (check, logic) = (Category::Check, Category::Logic);
        let first = review("1", "a.py", &["f()", "g()"], &[(1, check), (1, logic)]);
        let said = BTreeSet::from([PostedFinding::new(&first, &first.findings[0])]);
        let lines = |review: Review| Vec::from_iter(not_yet_posted(&review, &said).iter().map(|it| it.line));
        assert_eq!(not_yet_posted(&first, &said), [&first.findings[1]], "a second try posts the rest");
        assert_eq!(lines(review("2", "a.py", &["x", "  f()", "g()"], &[(2, check), (2, logic), (3, check)])), [3]);
        assert_eq!(lines(review("2", "renamed.py", &["f()"], &[(1, logic)])), [0; 0]);
        assert_eq!(lines(review("2", "a.py", &["f()", "g()", "f()"], &[(1, check), (3, check)])), [3]);
    }

    #[test]
    fn a_mark_is_read_from_the_last_line_in_its_released_form() {
        let mut review = review("1", "a.py", &["f()"], &[(1, Category::Check)]);
        review.findings[0].suggestion =
            Some(Suggestion { line: 1, end_line: 1, text: "g()\r\nh()".into(), original: "f()".into() });
        let said = PostedFinding::new(&review, &review.findings[0]);
        assert!(said.was_applied("f()\n", "x\n  g()\n  h()\n") && !said.was_applied("g()\nh()\nf()", "g()\nh()\n"));
        let mark = CommentMarker::Finding(said);
        let released = concat!(
            r#"<!-- precedent v1 {"finding":{"review":"e79e418e4862","file":"f0de093a8c24","spot":"049472b6bc74","#,
            r#""line":1,"fingerprint":"57cbe09fd04eeae5","patch":[2,"09beb13572b1"]}} -->"#,
        );
        assert_eq!(mark.to_string(), released);
        assert_eq!(CommentMarker::parse(&format!("Hello\r\n\r\n{mark}\r\n")), Some(mark.clone()));
        assert_eq!(CommentMarker::parse(&format!("```\n{mark}\n```")), None);
    }
}
