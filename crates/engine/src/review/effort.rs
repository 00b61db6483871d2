//! Choosing the effort at which a review runs.
//!
//! An effort that is asked for by name is always tried. `auto` is `standard` only if all that it needs is known to work,
//! so that it fails no review that `quick` would have finished. The cheapest conditions are looked at first.

use std::sync::Arc;
use std::time::Duration;

use precedent_domain::{Effort, Error, ErrorKind, ReviewBuilder, Stage};
use precedent_prompt::{Prompt, read_tool_call, tools};
use tokio::time::Instant;

use super::effort_request::EffortRequest;
use super::investigation::Investigation;
use super::run::ReviewRun;
use crate::ports::{Conversation, Message, Snapshot};
use crate::tracker::Reply;

/// The smallest window at which `auto` chooses `standard`.
const MIN_WINDOW: u32 = 32_000;
/// How long a generator that has failed its trial is not tried again. Its server may be started with other flags.
const FAILED_TRIAL_MEMORY: Duration = Duration::from_mins(10);
/// The share of the review's time that the trial may take, and then the share of the rest that the repository may.
const TRIAL_TIME_SHARE: f64 = 0.1;
const OPENING_TIME_SHARE: f64 = 0.25;
/// The question under which the answer cache keeps a passed trial.
const TRIAL_IDENTITY: &str = "tool trial v1";

const CHOSEN_METHOD: &str = "A method or a focus is chosen, as by `--semantic`, `review.prompt`, `review.two_passes` or \
    `review.strict_pruning`. `standard` runs without those, or if asked for by name.";
const SMALL_WINDOW: &str = "`standard` needs a window of 32K tokens or more, which the model's server must report, \
    or `generation.context_tokens` must give.";
const NO_TOOLS: &str = "`standard` needs a model that calls tools, on a server that has tool calling turned on.";
const NOT_OPENED: &str = "`standard` needs the repository, which could not be read.";

/// How a review is to find its problems.
pub(super) enum Choice {
    /// The review reads single hunks. `advice` says what would allow more, unless this was asked for.
    Quick {
        advice: String,
    },
    Investigate(Box<Investigation>),
}

pub(super) async fn choose(run: &ReviewRun<'_>, request: EffortRequest, builder: &mut ReviewBuilder) -> Choice {
    let EffortRequest { named, chooses_method, snapshot, limit } = request;
    let quick = |advice: &str| Choice::Quick { advice: advice.to_owned() };
    let (effort, repository) = match (named, snapshot, limit) {
        (Some(Effort::Quick), ..) => return quick(""),
        (None, ..) if chooses_method => return quick(CHOSEN_METHOD),
        (None, Err(advice), _) => return quick(advice),
        (.., Some(note)) => {
            builder.add_operator_note(
                note,
                "This review is `quick`, because the repository has used its tokens for today.",
            );
            return quick("");
        }
        (Some(effort), Err(_), None) => {
            builder.add_note("The review had no repository, so the model read only the files in the request.");
            (effort, None)
        }
        (Some(effort), Ok(snapshot), None) => (effort, open(run, snapshot, builder).await),
        (None, Ok(snapshot), None) => {
            if let Err(advice) = check_generator(run).await {
                return quick(&advice);
            }
            let Some(repository) = open(run, snapshot, builder).await else { return quick(NOT_OPENED) };
            (Effort::Standard, Some(repository))
        }
    };
    let window = run.model.uncached.window().await.usable;
    Choice::Investigate(Box::new(Investigation::new(run, effort, named.is_some(), window, repository, builder.files())))
}

/// Checks that the generator can hold a conversation with tools. The error says what it would need, if that is known.
pub(super) async fn check_generator(run: &ReviewRun<'_>) -> Result<(), String> {
    let window = run.model.uncached.window().await;
    // A generator that cannot be reached is reported by the calls that follow.
    let generator = run.model.uncached.identity(Stage::Generation).await.ok_or_else(String::new)?;
    if window.known.is_none_or(|window| window < MIN_WINDOW) {
        return Err(SMALL_WINDOW.to_owned());
    }
    check_tools(run, &generator.model_key).await.map_err(|cause| format!("{NO_TOOLS} In a trial, {cause}."))
}

/// Returns the snapshot once it is ready, or notes why the review goes on without it.
async fn open(
    run: &ReviewRun<'_>,
    snapshot: Arc<dyn Snapshot>,
    builder: &mut ReviewBuilder,
) -> Option<Arc<dyn Snapshot>> {
    let Err(cause) = make_ready(run, &*snapshot).await else { return Some(snapshot) };
    builder.add_failure_note("The repository could not be fetched, so this review did not read it", &cause);
    None
}

/// Opens a snapshot within its share of the time. The error is the cause of a failure.
pub(super) async fn make_ready(run: &ReviewRun<'_>, snapshot: &dyn Snapshot) -> Result<(), String> {
    let deadline = run.deadline().after_share(OPENING_TIME_SHARE);
    match run.calls.step(Stage::Snapshot, deadline.run(snapshot.open())).await.flatten() {
        Ok(opened) => opened.map_err(|error| error.message),
        Err(_) => Err("that took over a quarter of the review's time".to_owned()),
    }
}

/// Tries whether the generator with this key calls a tool, unless that is known. The error says what it did instead.
async fn check_tools(run: &ReviewRun<'_>, model_key: &str) -> Result<(), String> {
    let trials = &run.engine.tool_trials;
    let earlier = trials.lock().get(model_key).cloned();
    if let Some((outcome, _)) = earlier.filter(|(outcome, at)| outcome.is_ok() || at.elapsed() < FAILED_TRIAL_MEMORY) {
        return outcome;
    }
    let outcome = match run.deadline().after_share(TRIAL_TIME_SHARE).run(try_tools(run)).await.flatten() {
        // An outage or a long queue says nothing about the model, and so is not remembered.
        Err(Error { kind: ErrorKind::DeadlineExceeded, .. }) => return Err("it took too long".to_owned()),
        Err(Error { kind: ErrorKind::Unavailable, message, .. }) => return Err(message),
        outcome => outcome.map_err(|error| error.message),
    };
    trials.lock().insert(model_key.to_owned(), (outcome.clone(), Instant::now()));
    outcome
}

async fn try_tools(run: &ReviewRun<'_>) -> Result<(), Error> {
    if run.model.look_up(Stage::Generation, TRIAL_IDENTITY).await.is_some() {
        return Ok(());
    }
    let Prompt { instructions, input, max_tokens, .. } = Prompt::tool_trial();
    let seal = |text| run.change.redactor.seal(text);
    let messages = vec![Message::System(seal(instructions)), Message::User(seal(input))];
    let mut conversation = Conversation { messages, tools: tools(), max_tokens, ..Conversation::default() };

    let _permit = run.model_permit().await?;
    let Reply { value: turn, usage } = run.model.uncached.chat(&mut conversation).await?;
    if !turn.tool_calls.iter().any(|call| read_tool_call(&call.name, &call.arguments).is_ok()) {
        return Err(Error::at(Stage::Generation, ErrorKind::BadAnswer, "this one called none"));
    }
    run.model.remember(TRIAL_IDENTITY, Reply { value: "passed".to_owned(), usage }, 0).await;
    Ok(())
}
