//! Replaying a team's history: each comment is a query, and only what came before it can be recalled.

mod judging;
mod ranking;
mod render;
mod report;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use chrono::{DateTime, FixedOffset};
pub use judging::{JudgeResults, JudgeTrial, judge_prompt, read_judgement};
use precedent_history::{ReviewComment, Scale, Topic, prose};
use precedent_review::MAX_EXCERPT_LINES;
use precedent_text::{abbreviate, count};
pub use report::BacktestReport;

pub use crate::compat::backtest::*;

/// The model whose cosines decide what is a hit. It is fixed, so that embedding models can be compared.
pub const HIT_MODEL: &str = "sentence-transformers/all-MiniLM-L6-v2";
/// A query with fewer words of prose cannot be told from others.
const MIN_WORDS: usize = 5;
/// Of each repository's queries, the oldest pull requests with this share are the tune split.
const TUNE_SHARE: f64 = 0.7;
/// No embedding model reads further than this.
const MAX_HUNK_CHARS: usize = 4000;

/// Of unit length, by their texts.
pub type Embeddings = HashMap<String, Vec<f32>>;

pub struct Backtest {
    repos: Vec<Repo>,
    pub notes: Vec<String>,
}

struct Repo {
    name: String,
    /// Oldest first.
    threads: Vec<Past>,
    replies: Vec<(Time, ReviewComment)>,
}

type Time = DateTime<FixedOffset>;

struct Past {
    time: Time,
    comment: ReviewComment,
    topic: Topic,
    prose: String,
    /// That of its pull request.
    split: Split,
    is_query: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Split {
    Tune,
    Test,
}

impl Backtest {
    /// Takes each comment with its repository. Each split has at most `limit` queries.
    pub fn new(comments: Vec<(String, ReviewComment)>, limit: usize) -> Self {
        // Of a comment that comes twice, the later copy stands.
        let comments: BTreeMap<_, _> = comments.into_iter().map(|(repo, it)| ((repo, it.id.clone()), it)).collect();
        let (mut repos, mut unplaced) = (Vec::<Repo>::new(), 0);
        for ((name, _), comment) in comments {
            let Some(time) =
                DateTime::parse_from_rfc3339(&comment.created_at).ok().filter(|_| comment.pull_request > 0)
            else {
                unplaced += 1;
                continue;
            };
            if repos.last().is_none_or(|repo| repo.name != name) {
                repos.push(Repo { name, threads: Vec::new(), replies: Vec::new() });
            }
            repos.last_mut().expect("one was just pushed").add(time, comment);
        }
        repos.retain(|repo| !repo.threads.is_empty());
        repos.iter_mut().for_each(Repo::split);
        let mut notes = Vec::new();
        if unplaced > 0 {
            notes.push(format!(
                "Left out {} without a pull request, or without a `created_at` like 2024-01-31T09:00:00Z.",
                count(unplaced, "comment")
            ));
        }
        for (split, name) in [(Split::Tune, "tune"), (Split::Test, "test")] {
            let queries =
                repos.iter_mut().flat_map(|repo| &mut repo.threads).filter(|it| it.is_query && it.split == split);
            let queries: Vec<_> = queries.collect();
            let all = queries.len();
            if all > limit {
                notes.push(format!("The {name} split uses {limit} of its {all} queries, evenly spread."));
                queries.into_iter().enumerate().for_each(|(at, it)| it.is_query = at * limit % all < limit);
            }
        }
        Self { repos, notes }
    }

    /// Those of the test split.
    pub fn test_query_count(&self) -> usize {
        self.threads().filter(|it| it.is_query && it.split == Split::Test).count()
    }

    /// What the embedding model has to embed.
    pub fn texts_to_embed(&self) -> BTreeSet<String> {
        let own = self.threads().flat_map(|it| [it.topic.words.clone(), it.topic.code.clone(), it.hunk()]);
        let lines = self.threads().filter(|it| it.is_query).flat_map(Past::changed_lines).map(|line| line.code);
        own.chain(lines).chain(Scale::PROBES.map(str::to_owned)).collect()
    }

    /// What [`HIT_MODEL`] has to embed. They are among the other texts.
    pub fn prose_to_embed(&self) -> BTreeSet<String> {
        self.threads().map(|it| it.prose.clone()).filter(|prose| !prose.is_empty()).collect()
    }

    fn threads(&self) -> impl Iterator<Item = &Past> {
        self.repos.iter().flat_map(|repo| &repo.threads)
    }
}

impl Repo {
    fn add(&mut self, time: Time, comment: ReviewComment) {
        match comment.topic().filter(|_| comment.exclusion().is_none()) {
            Some(topic) => {
                let prose = prose(&comment.body);
                let is_query = !comment.by_pull_request_author && prose.split(' ').count() >= MIN_WORDS;
                self.threads.push(Past { time, comment, topic, prose, split: Split::Tune, is_query });
            }
            None if comment.is_reply() => self.replies.push((time, comment)),
            None => {}
        }
    }

    /// Whole pull requests go to one side, in the order of their first comments.
    fn split(&mut self) {
        self.threads.sort_by_key(|it| it.time);
        let mut sizes = HashMap::<u32, usize>::new();
        self.threads
            .iter()
            .for_each(|it| *sizes.entry(it.comment.pull_request).or_default() += usize::from(it.is_query));
        let (tune, mut splits, mut before) = (TUNE_SHARE * sizes.values().sum::<usize>() as f64, HashMap::new(), 0);
        for thread in &mut self.threads {
            thread.split = *splits.entry(thread.comment.pull_request).or_insert_with(|| {
                let split = if (before as f64) < tune { Split::Tune } else { Split::Test };
                before += sizes[&thread.comment.pull_request];
                split
            });
        }
    }
}

impl Past {
    /// What a review would have been shown, which is at most an excerpt's length.
    fn excerpt(&self) -> Vec<(char, &str)> {
        let lines: Vec<_> = self.comment.lines().collect();
        lines[lines.len().saturating_sub(MAX_EXCERPT_LINES)..].to_vec()
    }

    /// As a review takes them: the added ones, or else the removed ones.
    fn changed_lines(&self) -> Vec<Topic> {
        let lines = self.excerpt();
        let marked =
            |wanted| Topic::of_lines(lines.iter().filter(|(marker, _)| *marker == wanted).map(|(_, code)| *code));
        ['+', '-', ' '].into_iter().map(marked).find(|topics| !topics.is_empty()).unwrap_or_default()
    }

    fn hunk(&self) -> String {
        abbreviate(&self.comment.diff_hunk, MAX_HUNK_CHARS)
    }

    /// Whether it could have been recalled for `query`. Nothing of the test split helps to tune.
    fn precedes(&self, query: &Self) -> bool {
        self.time < query.time
            && self.comment.pull_request != query.comment.pull_request
            && (query.split == Split::Test || self.split == Split::Tune)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A comment on day `day` of pull request `pull_request`. Its first word is its theme.
    pub(super) fn comment(day: u32, pull_request: u32, theme: &str, hunk: &str) -> (String, ReviewComment) {
        let comment = ReviewComment {
            id: format!("{day}"),
            path: "a.go".into(),
            diff_hunk: format!("@@ -1,9 +1,9 @@\n{hunk}"),
            body: format!("{theme} is the matter on day {day}"),
            created_at: format!("2024-01-{day:02}T00:00:00Z"),
            pull_request,
            ..ReviewComment::default()
        };
        ("example.com/a/b".to_owned(), comment)
    }

    /// Texts are the same if their first words are, and otherwise unrelated.
    pub(super) fn report(backtest: &Backtest) -> serde_json::Value {
        let (texts, mut themes) = (backtest.texts_to_embed(), HashMap::new());
        let vectors = texts.iter().map(|text| {
            let (next, mut vector) = (themes.len(), vec![0.0; 64]);
            vector[*themes.entry(text.split(' ').next()).or_insert(next)] = 1.0;
            (text.clone(), vector)
        });
        let vectors: Embeddings = vectors.collect();
        let report = backtest.run("<b>", "model", &vectors, &vectors, 0.3);
        assert!(!report.page().html().contains("<b>") && report.page().text().contains("McNemar"));
        serde_json::to_value(report).unwrap()
    }

    fn history() -> Vec<(String, ReviewComment)> {
        let others = (1..=6).map(|day| comment(day, day, &format!("other{day}"), &format!("+other{day} x")));
        others.chain([comment(7, 7, "lock", "+lock m")]).collect()
    }

    #[test]
    fn a_query_recalls_only_earlier_threads_of_other_pull_requests_of_its_repository() {
        let mut comments = history();
        let elsewhere = ("example.com/c/d".to_owned(), comment(1, 1, "close", "+close f").1);
        comments.extend([comment(8, 8, "lock", "+lock n"), comment(9, 9, "close", "+close f"), elsewhere]);
        comments.push(comment(10, 9, "close", "+close g"));
        let report = report(&Backtest::new(comments, 99));
        assert_eq!((&report["queries"], &report["tune"]["queries"]), (&3.into(), &8.into()));
        for (key, thirds) in
            [("hit_at_5", 1.0), ("line_known_hit_at_5", 1.0), ("baseline_hit_at_5", 0.0), ("cold_start", 2.0)]
        {
            assert_eq!(report[key], thirds / 3.0, "{key}");
        }
    }

    #[test]
    fn the_first_recall_does_not_know_which_line_was_commented() {
        let figures = ["+lock n\n+zero y", "+zero y\n+lock n"].map(|hunk| {
            let later = (8..=10).map(|day| comment(day, 8, "lock", hunk));
            let report = report(&Backtest::new(history().into_iter().chain(later).collect(), 2));
            ["queries", "hit_at_5", "line_known_hit_at_5"].map(|key| report[key].as_f64().unwrap())
        });
        assert_eq!(figures, [[2.0, 1.0, 0.0], [2.0, 1.0, 1.0]]);
    }
}
