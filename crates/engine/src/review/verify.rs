//! Having a fresh conversation try to refute each suspicion, and checking the lines that it quotes.
//!
//! Only a refutation drops a suspicion. One whose quotes are still wrong after a second try stays, as unverified. So does
//! one whose verifier fails, which also makes the review partial.

use futures::future::join_all;
use precedent_domain::{
    Candidate, Citation, Error, ErrorKind, Fate, HunkOutcome, Pass, PassReport, Stage, Verification,
};
use precedent_prompt::{Prompt, Ruling, Suspicion, follow_up, read_ruling};

use super::budget::TokenBudget;
use super::conversation::{Dialogue, measure};
use super::group::Group;

/// A ruling, with its quotes looked up.
struct CheckedRuling {
    ruling: Ruling,
    evidence: Vec<Citation>,
    wrong_quotes: Vec<Citation>,
}

/// Returns the suspicions that were not refuted. The verifiers share `budget`, and draw on `reserve` if that is too little.
pub(super) async fn verify(
    group: &Group<'_>,
    suspicions: Vec<Suspicion>,
    budget: &TokenBudget,
    reserve: &TokenBudget,
    outcomes: &mut [HunkOutcome],
) -> Vec<Suspicion> {
    // The patch step drops those that are not serious enough, and says so.
    let is_wanted = |suspicion: &Suspicion| {
        let path = &group.excerpts[suspicion.excerpt].path;
        suspicion.candidate.severity >= group.run.change.policy.min_severity_for(path)
    };
    let (wanted, mut kept): (Vec<_>, Vec<_>) = suspicions.into_iter().partition(is_wanted);
    let fair_share = budget.left() / wanted.len().max(1) as u32;
    let rulings =
        join_all(wanted.iter().map(|suspicion| run_verifier(group, suspicion, fair_share, [budget, reserve])));
    let rulings = rulings.await;

    for (mut suspicion, (report, ruling)) in wanted.into_iter().zip(rulings) {
        let outcome = &mut outcomes[suspicion.excerpt];
        outcome.explanation.passes.extend(report);
        match ruling {
            Ok(CheckedRuling { ruling, .. }) if ruling.is_refuted => {
                outcome.explanation.candidates.push(suspicion.candidate.verdict(Fate::Refuted, &ruling.reasoning));
                continue;
            }
            Ok(confirmed) => confirmed.apply_to(&mut suspicion.candidate),
            Err(error) => {
                suspicion.candidate.support.verification = Verification::Unverified;
                outcome.problems.push(error.to_problem());
            }
        }
        kept.push(suspicion);
    }
    kept
}

async fn run_verifier(
    group: &Group<'_>,
    Suspicion { excerpt, candidate }: &Suspicion,
    fair_share: u32,
    [budget, reserve]: [&TokenBudget; 2],
) -> (Option<PassReport>, Result<CheckedRuling, Error>) {
    let Group { run, investigation, .. } = *group;
    let path = &group.excerpts[*excerpt].path;
    let in_file: Vec<_> = group.excerpts.iter().copied().filter(|other| other.path == *path).collect();
    let briefing = investigation.briefing(&run.change, &group.guidance, &in_file);
    let prompt = Prompt::verifier(briefing, &group.context, path, candidate);
    let tokens = measure(run, &prompt).await;

    // A verifier that cannot afford one turn with tools could only guess, so that much is tried for first.
    let mut leasts = [3 * tokens, tokens].into_iter();
    let Some(share) = leasts.find_map(|least| budget.share(fair_share, least).or_else(|| reserve.share(least, least)))
    else {
        let message = "a suspicion was not verified within the budget; split the change, or raise `review.max_tokens`";
        return (None, Err(Error::at(Stage::Budget, ErrorKind::Overloaded, message)));
    };
    let mut dialogue = Dialogue::new(run, investigation, Pass::Verifier, (prompt, tokens), &share);
    let ruling = obtain_ruling(group, &mut dialogue).await;
    (Some(dialogue.report), ruling)
}

async fn obtain_ruling(group: &Group<'_>, dialogue: &mut Dialogue<'_>) -> Result<CheckedRuling, Error> {
    let first = check_quotes(group, dialogue.answer(read_ruling).await?).await?;
    if first.ruling.is_refuted || first.is_borne_out() {
        return Ok(first);
    }
    match dialogue.try_again(&follow_up::wrong_quotes(&first.wrong_quotes), read_ruling).await {
        Some(second) => check_quotes(group, second).await,
        None => Ok(first),
    }
}

async fn check_quotes(group: &Group<'_>, mut ruling: Ruling) -> Result<CheckedRuling, Error> {
    let mut evidence = Vec::new();
    let mut wrong_quotes = Vec::new();
    for quote in std::mem::take(&mut ruling.quotes).into_iter().filter(|_| !ruling.is_refuted) {
        match group.investigation.toolbox.locate(group.run, &quote).await? {
            Some(found) => evidence.push(found),
            None => wrong_quotes.push(quote),
        }
    }
    Ok(CheckedRuling { ruling, evidence, wrong_quotes })
}

impl CheckedRuling {
    fn is_borne_out(&self) -> bool {
        self.wrong_quotes.is_empty() && !self.evidence.is_empty()
    }

    fn apply_to(self, candidate: &mut Candidate) {
        let support = &mut candidate.support;
        support.verification = if self.is_borne_out() { Verification::Verified } else { Verification::Unverified };
        support.is_mended_elsewhere = self.ruling.is_mended_elsewhere;
        if self.is_borne_out() && !self.ruling.corrected_message.is_empty() {
            candidate.message = self.ruling.corrected_message;
        }
        support.evidence = self.evidence;
    }
}
