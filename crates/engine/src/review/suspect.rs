//! Having finders read a group and the repository around it, and list their suspicions.
//!
//! At `standard` a group has one finder. At `deep` it has one for each [`Lens`], and its hunks are also read alone.

use futures::future::join_all;
use precedent_domain::{Effort, Error, HunkOutcome, Pass, PassReport};
use precedent_prompt::{Lens, Prompt, Suspicion, SuspicionList, follow_up, read_suspicions};

use super::budget::TokenBudget;
use super::conversation::{Dialogue, measure};
use super::find::find_candidates;
use super::gather::ContextSources;
use super::group::Group;

/// The first prompt of each of a group's finders, with its size in tokens.
pub(super) struct Finders(Vec<(Prompt, u32)>);

impl Finders {
    pub(super) async fn new(group: &Group<'_>) -> Self {
        let Group { run, investigation, .. } = *group;
        let lenses = if investigation.effort == Effort::Deep { &Lens::ALL[..] } else { &[Lens::Everything] };
        let briefing = investigation.briefing(&run.change, &group.guidance, &group.excerpts);
        let mut prompts = Vec::new();
        for &lens in lenses {
            let prompt = Prompt::finder(briefing, &group.context, lens, investigation.window as usize / 4);
            let tokens = measure(run, &prompt).await;
            prompts.push((prompt, tokens));
        }
        Self(prompts)
    }

    /// Returns what the first turns of all the finders cost.
    pub(super) fn first_tokens(&self) -> u32 {
        self.0.iter().map(|(_, tokens)| tokens).sum()
    }

    pub(super) fn fit(&self, window: u32) -> bool {
        self.0.iter().all(|(prompt, tokens)| tokens + prompt.max_tokens <= window)
    }

    /// Runs the finders on two thirds of the group's `budget`, which leaves the rest for the verifiers.
    ///
    /// Returns their suspicions, and the error of each finder that has given no answer.
    pub(super) async fn run(
        self,
        group: &Group<'_>,
        budget: &TokenBudget,
        outcomes: &mut [HunkOutcome],
    ) -> (Vec<Suspicion>, Vec<Error>) {
        let spare = (budget.left() / 3 * 2).saturating_sub(self.first_tokens()) / self.0.len() as u32;
        let finders = self.0.into_iter().map(async |(prompt, tokens)| {
            let share = budget.share(tokens + spare, 0).expect("a share of no tokens can always be had");
            run_finder(group, Dialogue::new(group.run, group.investigation, Pass::Finder, (prompt, tokens), &share))
                .await
        });

        let mut suspicions = Vec::new();
        let mut errors = Vec::new();
        for (report, answer) in join_all(finders).await {
            // What belongs to the whole group is told with its first excerpt.
            for outcome in &mut outcomes[1..] {
                let name = report.name.clone();
                outcome.explanation.passes.push(PassReport { name, cached: report.cached, ..PassReport::default() });
            }
            outcomes[0].explanation.passes.push(PassReport { context: group.context.clone(), ..report });
            match answer {
                Ok(list) => {
                    outcomes.iter_mut().for_each(|outcome| outcome.read = true);
                    outcomes[0].left_out += list.left_out;
                    outcomes[0].incomplete += list.incomplete;
                    suspicions.extend(list.suspicions);
                }
                Err(error) => errors.push(error),
            }
        }
        (suspicions, errors)
    }
}

async fn run_finder(group: &Group<'_>, mut dialogue: Dialogue<'_>) -> (PassReport, Result<SuspicionList, Error>) {
    let parse = |answer: &str| read_suspicions(&group.excerpts, answer);
    let mut answer = dialogue.answer(parse).await;
    if let Ok(first) = &mut answer
        && first.misplaced > 0
        && let Some(second) = dialogue.try_again(follow_up::MISPLACED, parse).await
        && second.suspicions.len() >= first.suspicions.len() - first.misplaced
    {
        *first = second;
    }
    (dialogue.report, answer)
}

/// Reads each of the group's hunks alone, as `quick` does, and returns what that raises.
pub(super) async fn read_hunks(
    group: &Group<'_>,
    sources: &ContextSources<'_>,
    outcomes: &mut [HunkOutcome],
) -> Vec<Suspicion> {
    let Group { run, investigation, tasks, .. } = *group;
    let readings = tasks.iter().zip(outcomes).enumerate().map(async |(excerpt, (task, outcome))| {
        let _slot = investigation.slot().await;
        let _permit = run.wait_in_queue().await;
        let snippets = sources.gather(run, task, outcome).await;
        let candidates = find_candidates(run, task, snippets, outcome).await;
        Vec::from_iter(candidates.into_iter().map(|candidate| Suspicion { excerpt, candidate }))
    });
    join_all(readings).await.concat()
}
