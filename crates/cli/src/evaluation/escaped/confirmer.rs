//! Has the judge confirm what was mined, and keeps its answers so that a later run does not ask again.

use precedent_analysis::fixes::Attribution;
use precedent_eval::ShownChange;
use precedent_eval::escaped::{Confirmation, FixKind, case_number, confirmation_prompt, read_confirmation};

use crate::evaluation::artefact::{Artefact, RowResult};
use crate::evaluation::judge::Judge;
use crate::exit::Failure;

/// The name under which the artefact keeps the answers.
const CONFIGURATION: &str = "confirmation";
/// The number of failures after which a judge that fails more often than not is given up on.
const MAX_FAILURES: usize = 4;

/// A judge's answer, or the cause of its failure.
type Answer = Result<Confirmation, String>;

pub(crate) struct Confirmer<'a> {
    judge: &'a Judge,
    artefact: Artefact<Answer>,
    concurrency: usize,
    answered: usize,
    failed: usize,
    first_failure: Option<String>,
}

/// A fix, and the commits of which one may have brought its bug.
pub(super) struct Question {
    pub(super) found_by: Option<Attribution>,
    pub(super) fix: ShownChange,
    pub(super) candidates: Vec<ShownChange>,
}

/// What has become of a [`Question`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Ruling {
    /// The candidate at this index brought the bug.
    Confirmed(usize),
    /// Nobody has checked the first candidate, which is kept.
    Unchecked,
    /// The fix is left out, for a reason that follows "fixes".
    LeftOut(&'static str),
}

impl<'a> Confirmer<'a> {
    pub(crate) fn new(judge: &'a Judge, artefact: Artefact<Answer>, concurrency: usize) -> Self {
        Self { judge, artefact, concurrency, answered: 0, failed: 0, first_failure: None }
    }

    /// Fails if the judge has been asked and has never answered, as when its server is down.
    pub(crate) fn check_answered(&self) -> Result<(), Failure> {
        match &self.first_failure {
            Some(cause) if self.answered == 0 => Err(Failure::failed(cause)),
            _ => Ok(()),
        }
    }

    /// Returns a ruling on each question.
    pub(super) async fn confirm(&mut self, questions: &[Question]) -> Result<Vec<Ruling>, Failure> {
        let judge = self.judge;
        let prompts: Vec<_> =
            questions.iter().map(|question| confirmation_prompt(&question.fix, &question.candidates)).collect();
        let numbers: Vec<_> = prompts.iter().map(|prompt| case_number([prompt.identity.as_str()])).collect();

        let known = &self.artefact.cases(CONFIGURATION.to_owned()).rows;
        let open: Vec<_> =
            (0..questions.len()).filter(|&index| known.get(&numbers[index]).is_none_or(Result::is_err)).collect();
        let ask = async |index: usize| {
            let read = |answer: &str| read_confirmation(answer, questions[index].candidates.len());
            let case = judge.ask(prompts[index].clone(), read).await.map_err(|failure| failure.message);
            let has_failed = case.is_err();
            RowResult {
                configuration: CONFIGURATION.to_owned(),
                row_number: numbers[index],
                case,
                models: [].into(),
                has_failed,
            }
        };
        self.artefact.run_and_record(open.into_iter().map(ask), self.concurrency).await?;

        let known = &self.artefact.cases(CONFIGURATION.to_owned()).rows;
        let answers: Vec<_> = numbers.iter().map(|number| known.get(number)).collect();
        let causes: Vec<_> = answers.iter().flatten().filter_map(|answer| answer.as_ref().err()).collect();
        self.failed += causes.len();
        self.answered += answers.iter().flatten().count() - causes.len();
        if let Some(cause) = causes.first().filter(|_| self.failed > self.answered.max(MAX_FAILURES)) {
            return Err(Failure::failed(format!("{cause}; the same command goes on from here")));
        }
        self.first_failure = self.first_failure.take().or_else(|| causes.first().map(ToString::to_string));
        let confirmations = answers.into_iter().map(|answer| answer?.as_ref().ok());
        Ok(questions.iter().zip(confirmations).map(|(question, answer)| rule(question.found_by, answer)).collect())
    }
}

/// A culprit that a developer has named needs no model's word. The judge may only say that there was no bug.
fn rule(found_by: Option<Attribution>, answer: Option<&Confirmation>) -> Ruling {
    let is_blamed = found_by == Some(Attribution::Blame);
    match answer {
        Some(answer) if answer.kind != FixKind::Bug => {
            Ruling::LeftOut("that the judge took for a typo, a build repair or a change of mind")
        }
        Some(answer) if is_blamed => {
            answer.culprit.map_or(Ruling::LeftOut("whose blame the judge did not confirm"), Ruling::Confirmed)
        }
        Some(_) => Ruling::Confirmed(0),
        None if is_blamed => Ruling::LeftOut("on which the judge gave no answer"),
        None => Ruling::Unchecked,
    }
}
