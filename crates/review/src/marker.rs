//! The hidden last line of everything that is posted on a forge.
//!
//! The markers let the forge itself tell what has been posted. A line that has had a comment gets no other from the
//! same rule, or from a model, wherever the line moves and however the finding is worded.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fmt;

use precedent_domain::{Citation, Finding, MARKER_PREFIX, Review, Revision};
use precedent_text::one_line;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// The version of the markers' form. Posted comments outlive a release, so a change to the form needs a new version
/// and a reader for the old one.
const VERSION: &str = "v1";

/// The HTML comment that ends a posted comment, and says what kind of comment it is.
///
/// All of its texts are digests and ids, so none can end the HTML comment early.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CommentMarker {
    /// The comment is the pull request's summary, which is edited while a review is under way.
    Summary { is_final: bool },
    /// The comment stands above a review's inline comments.
    Heading,
    /// The comment reports this finding on its line.
    Finding(PostedFinding),
    /// The comment answers the command whose job has this id.
    Answer(String),
    /// The comment answers a person, or says what has become of a finding.
    Reply(PostedReply),
}

/// What a reply of ours answers, and what it settles. Markers keep it under these field names.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PostedReply {
    pub kind: ReplyKind,
    /// The id of the job that has posted the reply.
    pub job: String,
    /// The id of the thread's first comment, if the reply belongs to a thread on lines.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub thread: Option<String>,
    /// The id of the comment that is answered.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub to: Option<String>,
    /// The findings that the reply is about, if it stands outside their threads.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fingerprints: Vec<String>,
}

/// What a reply means for the finding that it is about.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr, strum::VariantNames)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ReplyKind {
    /// The person has only asked.
    Answered,
    /// The person has agreed with the finding, and added advice.
    Supported,
    /// The person has objected, and the finding stands.
    Objected,
    /// The finding is wrong.
    Withdrawn,
    /// The person has dismissed the finding by a command.
    Dismissed,
    /// The commit with this id has mended the finding.
    Mended(String),
    /// The finding's line has been edited, and a later review has made the finding again as this one.
    StillOpen(PostedFinding),
}

/// The identity of a finding that has been posted. Markers and the store keep it under these field names.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct PostedFinding {
    /// The digest of the review's id and commit.
    review: String,
    /// The digest of the path.
    file: String,
    /// The digest of the rule, if any, and of the side and the code that the finding is on.
    #[serde(rename = "spot")]
    subject: String,
    line: u32,
    pub fingerprint: String,
    /// The number of lines that the finding's patch writes, and their digest.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    patch: Option<(usize, String)>,
    /// The id of the reviewed commit, in which `line` counts. GitLab forgets it when it moves a comment.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    commit: String,
}

impl CommentMarker {
    /// Parses the marker of a comment. Only the last line counts, because code that a comment quotes can hold anything.
    pub fn parse(body: &str) -> Option<Self> {
        let last_line = body.trim_end().lines().next_back()?;
        let content = last_line.strip_prefix(MARKER_PREFIX)?.strip_suffix("-->")?;
        let json = content.trim().strip_prefix(VERSION)?;
        serde_json::from_str(json).ok()
    }
}

impl PostedReply {
    /// Starts the marker of a reply that stands outside any thread.
    pub fn new(kind: ReplyKind, job: &str) -> Self {
        Self { kind, job: job.to_owned(), thread: None, to: None, fingerprints: Vec::new() }
    }
}

impl ReplyKind {
    /// Returns whether the reply shows that someone has spoken against the finding.
    pub fn counts_against(&self) -> bool {
        matches!(self, Self::Objected | Self::Withdrawn | Self::Dismissed)
    }
}

impl fmt::Display for CommentMarker {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let json = serde_json::to_string(self).map_err(|_| fmt::Error)?;
        write!(formatter, "{MARKER_PREFIX} {VERSION} {json} -->")
    }
}

impl PostedFinding {
    pub fn new(review: &Review, finding: &Finding) -> Self {
        let rule_id = finding.rule_id.as_deref().unwrap_or_default();
        let patch_lines = finding.suggestion.as_ref().map(|patch| trimmed_lines(&patch.text));
        Self {
            review: review_digest(review),
            file: digest(&[&finding.path]),
            subject: subject(rule_id, finding.side.revision(), &finding.code),
            line: finding.line,
            fingerprint: finding.fingerprint.clone(),
            patch: patch_lines.filter(|lines| !lines.is_empty()).map(|lines| (lines.len(), digest(&lines))),
            commit: review.head.chars().filter(char::is_ascii_alphanumeric).collect(),
        }
    }

    /// Returns the number that the finding's line had when it was posted.
    pub fn line(&self) -> u32 {
        self.line
    }

    /// Returns the reviewed commit and the finding's line there, unless the marker is too old to have the commit.
    pub fn origin(&self) -> Option<(&str, u32)> {
        (!self.commit.is_empty()).then_some((&self.commit, self.line))
    }

    /// Returns whether a file has gained the lines of the finding's patch since it was `commented` on.
    pub fn was_applied(&self, commented: &str, current: &str) -> bool {
        let Some((length @ 1.., patch_digest)) = &self.patch else { return false };
        let copies =
            |text: &str| trimmed_lines(text).windows(*length).filter(|lines| digest(lines) == *patch_digest).count();
        copies(current) > copies(commented)
    }

    fn position(&self) -> Position<'_> {
        Position { file: &self.file, line: self.line }
    }
}

/// A line of a file, which is known by the digest of its path.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Position<'a> {
    file: &'a str,
    line: u32,
}

/// Returns the findings of `review` that would repeat none of the `posted` ones.
///
/// Each line that an earlier review commented on silences one line of this review: the nearest that has the same rule
/// and code. A further copy of that code still gets its comment. If this review has been posted in part, the rest of
/// its findings are returned. A finding is also silenced by a comment on one of its other places.
pub fn not_yet_posted<'a>(review: &'a Review, posted: &BTreeSet<PostedFinding>) -> Vec<&'a Finding> {
    let this_review = review_digest(review);
    let changed_files: HashSet<_> = review.files.iter().map(|file| digest(&[&file.path])).collect();
    let current: Vec<_> = review.findings.iter().map(|finding| PostedFinding::new(review, finding)).collect();
    let (already_posted, earlier): (Vec<_>, Vec<_>) = posted.iter().partition(|old| old.review == this_review);

    let mut uncommented = BTreeMap::<_, BTreeSet<_>>::new();
    for finding in &current {
        uncommented.entry(&finding.subject).or_default().insert(finding.position());
    }
    let commented: BTreeSet<_> = earlier.iter().map(|old| (&old.review, &old.subject, old.position())).collect();
    for (_, subject, old) in commented {
        let Some(positions) = uncommented.get_mut(subject) else { continue };
        // A file that has left the change may have been renamed.
        let may_be_renamed = !changed_files.contains(old.file);
        let possible = positions.iter().filter(|position| may_be_renamed || position.file == old.file);
        if let Some(&nearest) = possible.min_by_key(|position| position.line.abs_diff(old.line)) {
            positions.remove(&nearest);
        }
    }

    let is_new = |new: &PostedFinding| {
        let is_posted = already_posted.iter().any(|old| old.fingerprint == new.fingerprint && old.line == new.line);
        !is_posted && uncommented[&new.subject].contains(&new.position())
    };
    let earlier_lines: HashSet<_> = earlier.iter().map(|old| (old.file.clone(), old.subject.clone())).collect();
    let was_posted_elsewhere = |finding: &Finding| {
        let line = |place: &Citation| (digest(&[&place.path]), subject("", place.revision, &place.code));
        finding.other_places.iter().any(|place| earlier_lines.contains(&line(place)))
    };
    let new = review.findings.iter().zip(&current).filter(|(_, identity)| is_new(identity));
    new.map(|(finding, _)| finding).filter(|finding| !was_posted_elsewhere(finding)).collect()
}

/// Returns for each of the `posted` findings the index of the finding in `review` that makes it again, if one does.
///
/// A line of the review belongs to one comment at most, so that mending one of two equal lines closes one thread.
pub fn find_again(review: &Review, posted: &[&PostedFinding]) -> Vec<Option<usize>> {
    let mut lines = BTreeMap::<_, Vec<_>>::new();
    for (index, finding) in review.findings.iter().enumerate() {
        let PostedFinding { subject: own_subject, file, line, .. } = PostedFinding::new(review, finding);
        lines.entry(own_subject).or_default().push((index, file, line));
        for place in &finding.other_places {
            let entry = lines.entry(subject("", place.revision, &place.code));
            entry.or_default().push((index, digest(&[&place.path]), place.line));
        }
    }

    let changed_files: HashSet<_> = review.files.iter().map(|file| digest(&[&file.path])).collect();
    let mut pairs = Vec::new();
    for (comment, old) in posted.iter().enumerate() {
        let may_be_renamed = !changed_files.contains(&old.file);
        let possible = lines.get(&old.subject).into_iter().flatten();
        let possible = possible.filter(|(_, file, _)| may_be_renamed || *file == old.file);
        let distance = |(index, file, line): &(usize, String, u32)| {
            (*file != old.file, review.findings[*index].fingerprint != old.fingerprint, line.abs_diff(old.line))
        };
        pairs.extend(possible.map(|line| (distance(line), comment, line)));
    }
    pairs.sort();

    let mut found = vec![None; posted.len()];
    let mut taken = HashSet::new();
    for (_, comment, line) in pairs {
        if found[comment].is_none() && taken.insert(line) {
            found[comment] = Some(line.0);
        }
    }
    found
}

fn subject(rule_id: &str, revision: Revision, code: &str) -> String {
    digest(&[rule_id, if revision == Revision::Base { "-" } else { "+" }, &one_line(code)])
}

fn review_digest(review: &Review) -> String {
    digest(&[&review.id, &review.head])
}

fn digest(parts: &[&str]) -> String {
    hex::encode(&Sha256::digest(parts.join("\0"))[..6])
}

fn trimmed_lines(text: &str) -> Vec<&str> {
    text.lines().map(str::trim).collect()
}

#[cfg(test)]
mod tests {
    use precedent_domain::Category::{Check, Logic};
    use precedent_domain::fixtures::{builder, candidate};
    use precedent_domain::{Candidate, Category, HunkOutcome, Suggestion};

    use super::*;

    /// Returns a review of a new file, with findings of these categories on these lines.
    fn review(id: &str, path: &str, lines: &[&str], findings: &[(u32, Category)]) -> Review {
        let added: String = lines.iter().map(|line| format!("+{line}\n")).collect();
        let diff = format!("--- /dev/null\n+++ b/{path}\n@@ -0,0 +1,{} @@\n{added}", lines.len());
        let (mut builder, excerpts) = builder(&diff);
        let excerpt = &excerpts[0];
        let finding =
            |&(line, category)| Candidate { category, ..candidate(excerpt, line, id) }.into_finding(excerpt, None);
        let findings = findings.iter().map(finding).collect();
        builder.record(excerpt, HunkOutcome { read: true, findings, ..HunkOutcome::default() });
        Review { id: id.to_owned(), ..builder.finish(10) }
    }

    /// Returns a posted finding whose patch replaces `f()` by `g()` and `h()`.
    fn posted_with_patch() -> PostedFinding {
        let mut review = review("1", "a.py", &["f()"], &[(1, Check)]);
        review.findings[0].suggestion =
            Some(Suggestion { line: 1, end_line: 1, text: "g()\r\nh()".into(), original: "f()".into() });
        PostedFinding::new(&review, &review.findings[0])
    }

    #[test]
    fn a_line_that_was_commented_on_is_left_alone_and_a_copy_of_it_is_not() {
        let first = review("1", "a.py", &["f()", "g()"], &[(1, Check), (1, Logic)]);
        let posted = BTreeSet::from([PostedFinding::new(&first, &first.findings[0])]);
        assert_eq!(not_yet_posted(&first, &posted), [&first.findings[1]], "a second try posts the rest");

        let new_lines = |review: Review| -> Vec<u32> {
            not_yet_posted(&review, &posted).iter().map(|finding| finding.line).collect()
        };
        assert_eq!(new_lines(review("2", "a.py", &["x", "  f()", "g()"], &[(2, Check), (2, Logic), (3, Check)])), [3]);
        assert!(new_lines(review("2", "renamed.py", &["f()"], &[(1, Logic)])).is_empty());
        assert_eq!(new_lines(review("2", "a.py", &["f()", "g()", "f()"], &[(1, Check), (3, Check)])), [3]);
    }

    #[test]
    fn a_cause_that_was_commented_on_gets_no_comment_on_another_of_its_lines() {
        let first = review("1", "a.py", &["f()", "g()"], &[(1, Check)]);
        let posted = BTreeSet::from([PostedFinding::new(&first, &first.findings[0])]);
        let mut second = review("2", "a.py", &["f()", "g()"], &[(2, Check)]);
        assert_eq!(not_yet_posted(&second, &posted).len(), 1);
        second.findings[0].absorb(first.findings[0].clone());
        assert!(not_yet_posted(&second, &posted).is_empty());
    }

    #[test]
    fn a_patch_was_applied_if_the_file_has_gained_its_lines() {
        assert!(posted_with_patch().was_applied("f()\n", "x\n  g()\n  h()\n"));
        assert!(!posted_with_patch().was_applied("g()\nh()\nf()", "g()\nh()\n"));
    }

    #[test]
    fn a_marker_is_read_from_the_last_line_in_its_released_form() {
        let marker = CommentMarker::Finding(posted_with_patch());
        let released = concat!(
            r#"<!-- precedent v1 {"finding":{"review":"e79e418e4862","file":"f0de093a8c24","spot":"049472b6bc74","#,
            r#""line":1,"fingerprint":"57cbe09fd04eeae5","patch":[2,"09beb13572b1"]}} -->"#,
        );
        assert_eq!(marker.to_string(), released);
        assert_eq!(CommentMarker::parse(&format!("Hello\r\n\r\n{marker}\r\n")), Some(marker.clone()));
        assert_eq!(CommentMarker::parse(&format!("```\n{marker}\n```")), None);
    }
}
