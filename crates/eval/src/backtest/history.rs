//! Arranging comments for a backtest: by repository, in order of time, and in two splits.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use chrono::{DateTime, FixedOffset};
use precedent_domain::{MAX_EXCERPT_LINES, ReviewComment, Topic, prose};
use precedent_history::SimilarityScale;

use precedent_text::{abbreviate, count};

/// The fewest words of prose that a query has. A shorter comment cannot be told from others.
const MIN_QUERY_WORDS: usize = 5;
/// The share of each repository's queries that is in the tune split.
const TUNE_SHARE: f64 = 0.7;
/// The length at which a hunk is cut off, because no embedding model reads further.
const MAX_HUNK_CHARS: usize = 4000;

type Time = DateTime<FixedOffset>;

/// A review history that is ready to be replayed.
pub struct Backtest {
    pub(super) repos: Vec<RepoHistory>,
    /// A sentence on each part of the history that is left out.
    pub notes: Vec<String>,
}

pub(super) struct RepoHistory {
    pub(super) name: String,
    /// The threads, oldest first.
    pub(super) threads: Vec<Thread>,
    pub(super) replies: Vec<(Time, ReviewComment)>,
}

/// The first comment of a thread.
pub(super) struct Thread {
    pub(super) time: Time,
    pub(super) comment: ReviewComment,
    pub(super) topic: Topic,
    pub(super) prose: String,
    /// The split of the thread's pull request.
    pub(super) split: Split,
    pub(super) is_query: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(super) enum Split {
    Tune,
    Test,
}

impl Backtest {
    /// Arranges `comments`, each of which comes with its repository's name. Each split keeps at most `limit` queries.
    pub fn new(comments: Vec<(String, ReviewComment)>, limit: usize) -> Self {
        // If a comment comes twice, its later copy counts.
        let mut comments_by_repo = BTreeMap::<String, BTreeMap<_, _>>::new();
        for (repo, comment) in comments {
            comments_by_repo.entry(repo).or_default().insert(comment.id.clone(), comment);
        }

        let mut backtest = Self { repos: Vec::new(), notes: Vec::new() };
        let mut left_out = 0;
        for (name, comments) in comments_by_repo {
            let mut repo = RepoHistory { name, threads: Vec::new(), replies: Vec::new() };
            for comment in comments.into_values() {
                match DateTime::parse_from_rfc3339(&comment.created_at) {
                    Ok(time) if comment.pull_request > 0 => repo.add(time, comment),
                    _ => left_out += 1,
                }
            }
            if !repo.threads.is_empty() {
                repo.threads.sort_by_key(|thread| thread.time);
                repo.assign_splits();
                backtest.repos.push(repo);
            }
        }
        if left_out > 0 {
            backtest.notes.push(format!(
                "Left out {} without a pull request, or without a `created_at` like 2024-01-31T09:00:00Z.",
                count(left_out, "comment")
            ));
        }
        backtest.limit_queries(Split::Tune, limit);
        backtest.limit_queries(Split::Test, limit);
        backtest
    }

    /// Keeps `limit` evenly spread queries of `split`. The others can still be recalled.
    fn limit_queries(&mut self, split: Split, limit: usize) {
        let threads = self.repos.iter_mut().flat_map(|repo| &mut repo.threads);
        let queries: Vec<_> = threads.filter(|thread| thread.is_query_in(split)).collect();
        let total = queries.len();
        if total > limit {
            for (index, thread) in queries.into_iter().enumerate() {
                thread.is_query = index * limit % total < limit;
            }
            self.notes.push(format!("The {split} split uses {limit} of its {total} queries, evenly spread."));
        }
    }

    pub fn test_query_count(&self) -> usize {
        self.threads().filter(|thread| thread.is_query_in(Split::Test)).count()
    }

    /// Returns the texts that the embedding model under test must embed.
    pub fn texts_to_embed(&self) -> BTreeSet<String> {
        let mut texts = BTreeSet::from(SimilarityScale::PROBES.map(str::to_owned));
        for thread in self.threads() {
            texts.extend([thread.topic.words.clone(), thread.topic.code.clone(), thread.hunk()]);
            if thread.is_query {
                texts.extend(thread.changed_lines().into_iter().map(|line| line.code));
            }
        }
        texts
    }

    /// Returns the texts that [`HIT_MODEL`](crate::backtest::HIT_MODEL) must embed. All are among the other texts.
    pub fn prose_to_embed(&self) -> BTreeSet<String> {
        self.threads().map(|thread| thread.prose.clone()).filter(|prose| !prose.is_empty()).collect()
    }

    pub(super) fn threads(&self) -> impl Iterator<Item = &Thread> {
        self.repos.iter().flat_map(|repo| &repo.threads)
    }
}

impl RepoHistory {
    fn add(&mut self, time: Time, comment: ReviewComment) {
        match comment.topic() {
            Some(topic) if comment.exclusion().is_none() => {
                let prose = prose(&comment.body);
                let is_query = !comment.by_pull_request_author && prose.split(' ').count() >= MIN_QUERY_WORDS;
                self.threads.push(Thread { time, comment, topic, prose, split: Split::Tune, is_query });
            }
            _ if comment.is_reply() => self.replies.push((time, comment)),
            _ => {}
        }
    }

    /// Puts each pull request wholly into one split, in the order of their first comments.
    fn assign_splits(&mut self) {
        let mut query_counts = HashMap::<u32, usize>::new();
        for thread in &self.threads {
            *query_counts.entry(thread.comment.pull_request).or_default() += usize::from(thread.is_query);
        }
        let tune_queries = TUNE_SHARE * query_counts.values().sum::<usize>() as f64;

        let mut splits = HashMap::new();
        let mut assigned_queries = 0;
        for thread in &mut self.threads {
            let pull_request = thread.comment.pull_request;
            thread.split = *splits.entry(pull_request).or_insert_with(|| {
                let split = if (assigned_queries as f64) < tune_queries { Split::Tune } else { Split::Test };
                assigned_queries += query_counts[&pull_request];
                split
            });
        }
    }
}

impl Thread {
    pub(super) fn is_query_in(&self, split: Split) -> bool {
        self.is_query && self.split == split
    }

    /// Returns the lines that a review would have been shown, each with its diff marker: the end of the hunk.
    pub(super) fn excerpt(&self) -> Vec<(char, &str)> {
        let lines: Vec<_> = self.comment.lines().collect();
        lines[lines.len().saturating_sub(MAX_EXCERPT_LINES)..].to_vec()
    }

    /// Returns the lines that a review would search with: the added ones, or else the removed, or else the unchanged.
    pub(super) fn changed_lines(&self) -> Vec<Topic> {
        let excerpt = self.excerpt();
        let marked_with =
            |wanted| Topic::from_lines(excerpt.iter().filter(|(marker, _)| *marker == wanted).map(|(_, code)| *code));
        ['+', '-', ' '].into_iter().map(marked_with).find(|topics| !topics.is_empty()).unwrap_or_default()
    }

    /// Returns the hunk as the baseline embeds it.
    pub(super) fn hunk(&self) -> String {
        abbreviate(&self.comment.diff_hunk, MAX_HUNK_CHARS)
    }

    /// Returns whether this thread could have been recalled for `query`. Nothing of the test split helps to tune.
    pub(super) fn is_recallable_for(&self, query: &Self) -> bool {
        self.time < query.time
            && self.comment.pull_request != query.comment.pull_request
            && (query.split == Split::Test || self.split == Split::Tune)
    }
}
