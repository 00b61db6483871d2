//! Adding up stored reviews for a report.

use std::collections::{BTreeMap, HashMap};

use precedent_domain::{Finding, Review, Severity, Status};
use precedent_proto::v1::{GetReportResponse, ReportRow, ReportedFinding};
use precedent_store::Feedback;
use precedent_wire::encode;

const MAX_SHADOW_FINDINGS: usize = 200;
/// The effort under which a review counts if no model was to read it.
const RULES_ONLY: &str = "rules_only";

/// The reviews that have been added so far. They must come latest first.
pub(crate) struct Tally {
    /// The feedback on findings, by the review's id and the fingerprint.
    feedback: HashMap<(String, String), Feedback>,
    total: Sums,
    by_repo: BTreeMap<String, Sums>,
    by_effort: BTreeMap<&'static str, Sums>,
    findings: HashMap<FindingKey, Counted>,
    shadow_findings: Vec<Listed>,
    /// The best example so far among the findings with each kind of feedback.
    examples: HashMap<Option<&'static str>, Listed>,
}

/// What stays the same when a later review of a pull request makes a finding again.
#[derive(Clone, PartialEq, Eq, Hash)]
struct FindingKey {
    repo: String,
    pull_request: String,
    fingerprint: String,
    /// The number of the review's earlier findings with this fingerprint, which equal lines of a file share.
    repeat: usize,
}

/// One finding as its latest review has it, with its latest feedback.
struct Counted {
    effort: &'static str,
    category: String,
    severity: Severity,
    is_shadow: bool,
    is_on_pull_request: bool,
    feedback: Option<Feedback>,
}

/// A finding that the report shows in full.
struct Listed {
    key: FindingKey,
    review_id: String,
    finding: Finding,
}

#[derive(Default)]
struct Sums {
    row: ReportRow,
    milliseconds: Vec<u32>,
}

impl Tally {
    pub(crate) fn new(feedback: HashMap<(String, String), Feedback>) -> Self {
        Self {
            feedback,
            total: Sums::default(),
            by_repo: BTreeMap::new(),
            by_effort: BTreeMap::new(),
            findings: HashMap::new(),
            shadow_findings: Vec::new(),
            examples: HashMap::new(),
        }
    }

    pub(crate) fn add(&mut self, review: &Review) {
        let effort = if review.rules_only { RULES_ONLY } else { review.effort.name() };
        self.total.add_review(review);
        self.by_repo.entry(review.repo.clone()).or_default().add_review(review);
        self.by_effort.entry(effort).or_default().add_review(review);

        let mut repeats = HashMap::new();
        for finding in &review.findings {
            let repeat = *repeats.entry(&finding.fingerprint).and_modify(|repeat| *repeat += 1).or_insert(0);
            let fingerprint = finding.fingerprint.clone();
            let key = FindingKey {
                repo: review.repo.clone(),
                pull_request: review.pull_request.clone(),
                fingerprint,
                repeat,
            };
            self.add_finding(review, effort, key, finding);
        }
    }

    pub(crate) fn finish(mut self, seconds: u64) -> GetReportResponse {
        let mut by_category = BTreeMap::<&str, Sums>::new();
        let mut by_severity = BTreeMap::<Severity, Sums>::new();
        for (key, counted) in &self.findings {
            self.total.add_finding(counted);
            self.by_repo.entry(key.repo.clone()).or_default().add_finding(counted);
            self.by_effort.entry(counted.effort).or_default().add_finding(counted);
            by_category.entry(&counted.category).or_default().add_finding(counted);
            by_severity.entry(counted.severity).or_default().add_finding(counted);
        }
        let encode = |Listed { key, review_id, finding }| ReportedFinding {
            feedback: self.findings[&key].feedback.map(Feedback::name).unwrap_or_default().to_owned(),
            repo: key.repo,
            pull_request: key.pull_request,
            review_id,
            finding: Some(encode::finding(finding)),
        };
        let preferred = [Some(Feedback::Accepted), None, Some(Feedback::Dismissed)];
        let example = preferred.into_iter().find_map(|feedback| self.examples.remove(&feedback.map(Feedback::name)));
        GetReportResponse {
            seconds,
            total: Some(self.total.into_row("all")),
            by_repo: self.by_repo.into_iter().map(|(repo, sums)| sums.into_row(&repo)).collect(),
            by_effort: self.by_effort.into_iter().map(|(effort, sums)| sums.into_row(effort)).collect(),
            by_category: by_category.into_iter().map(|(category, sums)| sums.into_row(category)).collect(),
            by_severity: by_severity.into_iter().rev().map(|(severity, sums)| sums.into_row(severity.name())).collect(),
            shadow_findings: self.shadow_findings.into_iter().map(encode).collect(),
            example: example.map(encode),
        }
    }

    fn add_finding(&mut self, review: &Review, effort: &'static str, key: FindingKey, finding: &Finding) {
        let feedback = self.feedback.get(&(review.id.clone(), finding.fingerprint.clone())).copied();
        let listed = || Listed { key: key.clone(), review_id: review.id.clone(), finding: finding.clone() };
        match self.findings.get_mut(&key) {
            // Feedback is stored with the review that was the latest when it came.
            Some(counted) if counted.feedback.is_none() && feedback.is_some() => counted.feedback = feedback,
            Some(_) => return,
            None => {
                if review.shadow && self.shadow_findings.len() < MAX_SHADOW_FINDINGS {
                    self.shadow_findings.push(listed());
                }
                let Finding { category, severity, .. } = finding;
                let counted = Counted {
                    effort,
                    category: category.clone(),
                    severity: *severity,
                    is_shadow: review.shadow,
                    is_on_pull_request: !review.pull_request.is_empty(),
                    feedback,
                };
                self.findings.insert(key.clone(), counted);
            }
        }
        let kind = feedback.map(Feedback::name);
        if self.examples.get(&kind).is_none_or(|best| finding.cmp_by_rank(&best.finding).is_lt()) {
            self.examples.insert(kind, listed());
        }
    }
}

impl Sums {
    fn add_review(&mut self, review: &Review) {
        let (input_tokens, output_tokens) = review.model_tokens();
        self.row.reviews += 1;
        self.row.incomplete_reviews += u32::from(review.status != Status::Complete);
        self.row.shadow_reviews += u32::from(review.shadow);
        self.row.input_tokens += input_tokens;
        self.row.output_tokens += output_tokens;
        self.milliseconds.extend(review.timings.get("total_ms"));
    }

    fn add_finding(&mut self, finding: &Counted) {
        self.row.findings += 1;
        self.row.shadow_findings += u32::from(finding.is_shadow);
        self.row.seen += u32::from((finding.is_on_pull_request && !finding.is_shadow) || finding.feedback.is_some());
        self.row.acted_on += u32::from(finding.feedback == Some(Feedback::Accepted));
        self.row.dismissed += u32::from(finding.feedback == Some(Feedback::Dismissed));
    }

    fn into_row(mut self, name: &str) -> ReportRow {
        self.milliseconds.sort_unstable();
        let percentile = |percent: usize| {
            let rank = (self.milliseconds.len() * percent).div_ceil(100);
            self.milliseconds.get(rank.saturating_sub(1)).copied().unwrap_or(0)
        };
        ReportRow { name: name.to_owned(), median_ms: percentile(50), p95_ms: percentile(95), ..self.row }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn review(id: &str, pull_request: &str, codes: &[&str]) -> Review {
        let finding = |&code: &&str| Finding {
            fingerprint: code.to_owned(),
            ..Finding::from_rule("r", Severity::Warning, code.to_owned(), "a", 1, code)
        };
        let findings = codes.iter().map(finding).collect();
        let timings = [("total_ms".to_owned(), id.parse().unwrap())].into();
        Review { id: id.into(), pull_request: pull_request.into(), findings, timings, ..Review::default() }
    }

    fn report(reviews: &[Review], feedback: &[(&str, &str, Feedback)]) -> GetReportResponse {
        let feedback = feedback.iter().map(|&(id, code, feedback)| ((id.to_owned(), code.to_owned()), feedback));
        let mut tally = Tally::new(feedback.collect());
        reviews.iter().for_each(|review| tally.add(review));
        tally.finish(1)
    }

    #[test]
    fn a_finding_counts_once_for_a_pull_request_with_its_latest_feedback() {
        let reviews =
            [review("30", "2", &["a"]), review("20", "1", &["a", "b", "b"]), review("10", "1", &["a", "b", "c"])];
        let feedback =
            [("10", "a", Feedback::Dismissed), ("20", "a", Feedback::Accepted), ("10", "c", Feedback::Dismissed)];
        let report = report(&reviews, &feedback);
        let total = report.total.unwrap();
        assert_eq!((total.reviews, total.findings, total.acted_on, total.dismissed), (3, 5, 1, 1));
        assert_eq!((total.median_ms, total.p95_ms), (20, 30));
        assert_eq!(report.example.unwrap().feedback, "accepted");
    }

    #[test]
    fn a_finding_outside_a_pull_request_is_seen_only_once_it_has_feedback() {
        let report =
            report(&[review("10", "", &["judged", "mended in private"])], &[("10", "judged", Feedback::Accepted)]);
        let total = report.total.unwrap();
        assert_eq!((total.findings, total.seen), (2, 1));
    }

    #[test]
    fn a_shadow_finding_is_seen_only_once_it_has_feedback_or_has_been_posted() {
        let in_shadow = Review { shadow: true, ..review("10", "1", &["posted", "judged", "unseen"]) };
        let report = report(&[review("20", "1", &["posted"]), in_shadow], &[("10", "judged", Feedback::Accepted)]);
        let total = report.total.unwrap();
        assert_eq!((total.findings, total.shadow_findings, total.seen), (3, 2, 2));
        let feedback: Vec<_> = report.shadow_findings.iter().map(|listed| listed.feedback.as_str()).collect();
        assert_eq!(feedback, ["accepted", ""]);
    }
}
