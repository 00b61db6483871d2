//! One group of related files, while it is under review.

use precedent_domain::{Excerpt, HunkOutcome, Snippet};
use precedent_prompt::Guidance;

use super::gather::ContextSources;
use super::investigation::Investigation;
use super::plan::HunkTask;
use super::run::ReviewRun;
use crate::metrics::Measurement;

/// The most past threads that a group's prompts show.
const MAX_PRECEDENTS: usize = 6;
/// The most results of linters that they show.
const MAX_REPORTED: usize = 30;

pub(super) struct Group<'a> {
    pub(super) run: &'a ReviewRun<'a>,
    pub(super) investigation: &'a Investigation,
    pub(super) tasks: &'a [&'a HunkTask],
    /// The excerpt of each task. Those of one file are next to each other.
    pub(super) excerpts: Vec<&'a Excerpt>,
    pub(super) guidance: Vec<Guidance>,
    /// The team's past threads, and then what tools have already reported.
    pub(super) context: Vec<Snippet>,
}

impl<'a> Group<'a> {
    /// Collects the team's guidance and its past threads. Also returns an outcome for each task, to be filled in.
    pub(super) async fn open(
        run: &'a ReviewRun<'a>,
        investigation: &'a Investigation,
        sources: &ContextSources<'_>,
        tasks: &'a [&'a HunkTask],
    ) -> (Self, Vec<HunkOutcome>) {
        let excerpts: Vec<_> = tasks.iter().map(|task| &task.excerpt).collect();
        let mut outcomes = Vec::new();
        let mut ranked = Vec::new();
        for task in tasks {
            let mut outcome = HunkOutcome::default();
            ranked.extend(sources.recall(run, task, &mut outcome).await.into_iter().enumerate());
            outcomes.push(outcome);
        }
        // Each excerpt's best thread comes before any excerpt's second.
        ranked.sort_by_key(|&(rank, _)| rank);
        let mut context = Vec::new();
        for (_, snippet) in ranked {
            if context.len() < MAX_PRECEDENTS && !context.contains(&snippet) {
                context.push(snippet);
            }
        }
        for snippet in excerpts.iter().flat_map(|excerpt| sources.reported.snippets(excerpt)).take(MAX_REPORTED) {
            run.engine.ports.metrics.record(Measurement::Snippet { kind: &snippet.kind });
            context.push(snippet);
        }
        let guidance = investigation.guidance(&run.change, &excerpts);
        (Self { run, investigation, tasks, excerpts, guidance, context }, outcomes)
    }

    /// Returns the paths of the group's files.
    pub(super) fn paths(&self) -> String {
        let mut paths: Vec<_> = self.excerpts.iter().map(|excerpt| excerpt.path.as_str()).collect();
        paths.dedup();
        paths.join(", ")
    }
}
