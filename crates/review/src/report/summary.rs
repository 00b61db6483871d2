//! The one comment that sums up a pull request. It is edited as a review goes on, and as findings are closed.

use precedent_domain::{Finding, Review, Severity, Status};
use precedent_text::abbreviate;
use precedent_text::markdown::{code_span, link, text};

use super::markdown::{TITLE, closing_blocks, finding_block, issue_blocks, problem_list};
use super::posted::{short_commit, with_marker};
use crate::marker::CommentMarker;

/// The most characters of a finding's message in a list.
const MAX_LISTED_CHARS: usize = 200;
/// The most findings in one list. A block that is too long for a comment would be left out whole.
const MAX_LISTED_FINDINGS: usize = 50;

const HELP: &str = "<sub>Reply to a finding to ask or object, or react with \u{1f44d} or \u{1f44e}. \
                    Commands: `/precedent ask`, `dismiss`, `refine`, `review`, `pause`, `resume`.</sub>";

/// What the summary of a finished review shows.
#[derive(Debug, Clone, Copy)]
pub struct Summary<'a> {
    pub review: &'a Review,
    /// The findings of this review and of earlier ones that get one line each.
    pub listed: &'a [ListedFinding],
    /// The open findings that have no comment of their own, and so are written out.
    pub in_full: &'a [&'a Finding],
    /// Whether a review that is not complete is going to be tried again by itself.
    pub will_retry: bool,
}

/// A finding as a line of the summary.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ListedFinding {
    pub severity: Severity,
    /// The finding's rule or category, and its message, as Markdown.
    kind: String,
    message: String,
    pub location: String,
    /// The address of the finding's comment, or the empty string.
    pub url: String,
    pub fingerprint: String,
    pub state: FindingState,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum FindingState {
    Open,
    /// The commit with this id has mended the finding.
    Mended(String),
    /// A person has dismissed the finding, or we have withdrawn it.
    Dismissed,
}

impl ListedFinding {
    pub fn new(finding: &Finding) -> Self {
        Self {
            severity: finding.severity,
            kind: text(finding.kind()),
            message: text(&abbreviate(&finding.message, MAX_LISTED_CHARS)),
            location: finding.location(),
            url: String::new(),
            fingerprint: finding.fingerprint.clone(),
            state: FindingState::Open,
        }
    }

    /// Reads a finding back from the first line of its comment. Its place and its fingerprint are left empty.
    ///
    /// If someone has edited that line out of shape, the finding is listed as a warning.
    pub fn from_comment(body: &str) -> Self {
        let line = body.lines().next().unwrap_or_default();
        let parts = || {
            let (severity, rest) = line.strip_prefix("**")?.split_once("** (")?;
            let (kind, message) = rest.split_once("): ")?;
            Some((Severity::try_from(severity.to_owned()).ok()?, kind.to_owned(), message.to_owned()))
        };
        let (severity, kind, message) = parts().unwrap_or_else(|| (Severity::Warning, "edited".to_owned(), text(line)));
        let state = FindingState::Open;
        Self { severity, kind, message, location: String::new(), url: String::new(), fingerprint: String::new(), state }
    }

    /// Returns whether `finding` has the very words of this one.
    pub fn has_words_of(&self, finding: &Finding) -> bool {
        self.message == text(&finding.message)
    }

    /// Returns the finding's rule id, or its category if a model raised it.
    pub fn kind(&self) -> String {
        self.kind.replace(['\\', '`'], "")
    }

    fn list_item(&self) -> String {
        let location = link(&code_span(&self.location), &self.url);
        let commit = match &self.state {
            FindingState::Mended(commit) => format!(" Mended in {}.", short_commit(commit)),
            FindingState::Open | FindingState::Dismissed => String::new(),
        };
        format!("- **{}** {location} ({}): {}{commit}", self.severity.name(), self.kind, self.message)
    }
}

/// Writes the summary of a review that is under way. `state` says how far the review has come.
pub fn progress_comment(head: &str, state: &str, findings: &[Finding]) -> String {
    let listed: Vec<_> = findings.iter().map(ListedFinding::new).collect();
    let blocks =
        vec![TITLE.to_owned(), format!("Reviewing {}: {state}.", short_commit(head)), list(listed.iter().collect())];
    with_marker(blocks, &CommentMarker::Summary { is_final: false })
}

/// Writes the summary that stands in for a review that was cut off, and will not be taken up again.
pub fn stopped_comment(head: &str, reason: &str) -> String {
    let notice = format!("{} was not reviewed: {}.", short_commit(head), text(reason));
    with_marker(vec![TITLE.to_owned(), notice], &CommentMarker::Summary { is_final: true })
}

/// Writes the summary of a finished review, without what is meant for the operator.
pub fn summary_comment(Summary { review, listed, in_full, will_retry }: Summary<'_>) -> String {
    let review = &review.for_public();
    let with_state =
        |wanted: fn(&FindingState) -> bool| Vec::from_iter(listed.iter().filter(|finding| wanted(&finding.state)));
    let open = with_state(|state| *state == FindingState::Open);
    let mended = with_state(|state| matches!(state, FindingState::Mended(_)));
    let dismissed = with_state(|state| *state == FindingState::Dismissed);
    let severities: Vec<_> =
        open.iter().map(|finding| finding.severity).chain(in_full.iter().map(|finding| finding.severity)).collect();
    let open_count = severities.len();

    let noun = if mended.is_empty() && dismissed.is_empty() { "finding" } else { "open finding" };
    let headline = text(&review.headline(&severities, noun));
    // The model's account knows of no dismissal, and would press such a finding again.
    let account = if dismissed.is_empty() { review.account_of_change() } else { "" };
    let mut blocks = vec![TITLE.to_owned(), headline, text(account), problem_list(review)];
    if review.status != Status::Complete {
        let next =
            if will_retry { "The review will be tried again." } else { "Comment `/precedent review` to try again." };
        blocks.push(next.to_owned());
    }
    if !listed.is_empty() || !in_full.is_empty() {
        blocks.push(format!("### Findings: {open_count} open, {} mended, {} dismissed", mended.len(), dismissed.len()));
    }
    blocks.push(list(open));
    blocks.extend(in_full.iter().copied().map(finding_block));
    for (title, closed) in [("Mended", mended), ("Dismissed", dismissed)] {
        blocks.extend((!closed.is_empty()).then(|| format!("**{title}:**\n\n{}", list(closed))));
    }
    blocks.extend(issue_blocks(review));
    blocks.extend(closing_blocks(review));
    blocks.extend(walkthrough(&review.digest));
    blocks.push(format!("<sub>Commit {}, review {}.</sub>", short_commit(&review.head), code_span(&review.id)));
    blocks.push(HELP.to_owned());
    with_marker(blocks, &CommentMarker::Summary { is_final: true })
}

/// Lists findings, the most serious first.
fn list(mut findings: Vec<&ListedFinding>) -> String {
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
    let mut items: Vec<_> = findings.iter().take(MAX_LISTED_FINDINGS).map(|finding| finding.list_item()).collect();
    if findings.len() > MAX_LISTED_FINDINGS {
        items.push(format!("- and {} more", findings.len() - MAX_LISTED_FINDINGS));
    }
    items.join("\n")
}

/// Folds the outline of the change, which has a line for each file and indented ones for what changed in it.
fn walkthrough(outline: &str) -> Option<String> {
    let item = |line: &str| match (line.strip_prefix("  "), line.rsplit_once(": ")) {
        (Some(detail), _) => format!("  - {}", code_span(detail.trim_start_matches('|'))),
        (None, Some((path, change))) => format!("- {}: {}", code_span(path), text(change)),
        (None, None) => format!("- {}", text(line)),
    };
    let items: Vec<_> = outline.lines().map(item).collect();
    (!items.is_empty())
        .then(|| format!("<details>\n<summary>Walkthrough</summary>\n\n{}\n\n</details>", items.join("\n")))
}

#[cfg(test)]
mod tests {
    use precedent_domain::{IssueReport, Problem, Stage};

    use super::*;

    fn finding(severity: Severity, line: u32) -> Finding {
        Finding::from_rule("my_rule", severity, "Tell @all: a < b.".into(), "a.go", line, "code")
    }

    #[test]
    fn a_summary_shows_what_is_open_and_keeps_the_operators_words_out() {
        let issue = |number, missing: &[&str]| IssueReport {
            number,
            url: format!("https://example.com/a/b/issues/{number}"),
            title: "Read </details> files".into(),
            compared: number < 3,
            missing: missing.iter().map(|&gap| gap.to_owned()).collect(),
        };
        let review = Review {
            id: "1".into(),
            head: "0123456789abcdef".into(),
            status: Status::Partial,
            summary: "Review incomplete: no findings so far. It reads files.".into(),
            digest: "a.go: modified, +2 -0\n  + func read(</details>)\nand 3 more files".into(),
            problems: vec![Problem::new(Stage::Generation, "http://10.0.0.7 gave no answer; check `generation.url`")],
            issues: vec![issue(1, &["It does not close #9."]), issue(2, &[]), issue(3, &[])],
            ..Review::default()
        };
        let listed = |severity, state| ListedFinding {
            url: "https://example.com/c".into(),
            state,
            ..ListedFinding::new(&finding(severity, 1))
        };
        let listed = [
            listed(Severity::Info, FindingState::Open),
            listed(Severity::Warning, FindingState::Dismissed),
            listed(Severity::Critical, FindingState::Open),
            listed(Severity::Warning, FindingState::Mended("fedcba9876543210".into())),
        ];
        let in_full = [&finding(Severity::Warning, 9)];
        insta::assert_snapshot!(summary_comment(Summary {
            review: &review,
            listed: &listed,
            in_full: &in_full,
            will_retry: true
        }));
    }

    #[test]
    fn the_models_account_is_left_out_once_a_finding_is_dismissed() {
        let review = Review { summary: "The division deserves a close look.".into(), ..Review::default() };
        let has_account = |state| {
            let listed = [ListedFinding { state, ..ListedFinding::new(&finding(Severity::Warning, 1)) }];
            summary_comment(Summary { review: &review, listed: &listed, in_full: &[], will_retry: false })
                .contains(&review.summary)
        };
        assert!(has_account(FindingState::Open));
        assert!(!has_account(FindingState::Dismissed));
    }

    #[test]
    fn a_finding_is_read_back_from_its_comment() {
        let listed =
            ListedFinding::from_comment("**critical** (my\\_rule): It fails (always): here.\r\n\r\n**Check:** x");
        assert_eq!((listed.severity, listed.kind().as_str()), (Severity::Critical, "my_rule"));
        assert_eq!(listed.message, "It fails (always): here.");
    }

    #[test]
    fn a_summary_that_is_too_long_keeps_its_start_and_its_marker() {
        let finding = Finding::from_rule("r", Severity::Critical, "word ".repeat(300), "a", 1, "code");
        let body = summary_comment(Summary {
            review: &Review::default(),
            listed: &[],
            in_full: &[&finding; 100],
            will_retry: false,
        });
        assert!(body.len() < 65_536);
        assert!(body.contains("100 open"));
        assert!(body.contains("does not fit"));
        assert_eq!(CommentMarker::parse(&body), Some(CommentMarker::Summary { is_final: true }));
    }
}
