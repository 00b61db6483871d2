//! The engine's ports, in memory.

use std::collections::HashMap;
use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::Mutex;
use precedent_analysis::Redacted;
use precedent_domain::{
    AnswerBatch, CachedAnswer, Error, ErrorKind, Evidence, Finding, Precedent, Repo, ReviewComment, Stage, Thread,
    Topic,
};
use precedent_engine::{
    AnswerCache, CallScope, CallTracker, CallUsage, Conversation, Generation, Measurement, Message, Metrics, Model,
    ModelPrompt, PrecedentSource, Reply, Revision, TeamHistory, ThreadScope, TokenCounts, ToolCall, Turn,
};
use precedent_prompt::Prompt;
use serde_json::{Value, json};

/// The code that the fake generator objects to, and what the fake refiner puts in its place.
pub(crate) const BAD_CODE: &str = "data, _ := read(name)";
pub(crate) const GOOD_CODE: &str = "data := mustRead(name)";
pub(crate) const MESSAGE: &str = "The error is dropped.";
pub(crate) const SUMMARY: &str = "It reads a file.";

/// What a fake model does with one call.
pub(crate) enum Script {
    Answer(String),
    /// The model calls these tools, each with its arguments.
    Call(Vec<(&'static str, Value)>),
    Fail(ErrorKind),
    Hang,
}

/// Models that follow a script, and record what they are sent. A token is four bytes.
pub(crate) struct FakeModel {
    pub(crate) window: u32,
    pub(crate) is_window_known: bool,
    /// The key by which the generator names itself when it counts tokens.
    pub(crate) key: &'static str,
    /// The generator's behaviour for every prompt about a hunk.
    pub(crate) generator: fn(&Prompt) -> Script,
    /// The refiner's behaviour, given the code.
    pub(crate) refiner: fn(&str) -> Script,
    /// The generator's next turn in a conversation.
    pub(crate) talker: fn(&Conversation) -> Script,
    /// The groups that the generator names when it is asked which findings have one cause.
    pub(crate) causes: Value,
    /// Each conversation as it was when a turn was asked for.
    pub(crate) turns: Mutex<Vec<Conversation>>,
    pub(crate) prompts: Mutex<Vec<Prompt>>,
    pub(crate) revised_code: Mutex<Vec<String>>,
}

impl Default for FakeModel {
    fn default() -> Self {
        Self {
            window: 32_768,
            is_window_known: true,
            key: "fake-1",
            generator: |prompt| report_bad_code(prompt, "warning"),
            refiner: |code| Script::Answer(code.replace(BAD_CODE, GOOD_CODE)),
            talker: |_| Script::Answer("I have no tools.".to_owned()),
            causes: json!([]),
            turns: Mutex::default(),
            prompts: Mutex::default(),
            revised_code: Mutex::default(),
        }
    }
}

/// Raises an issue on each added line of the prompt's hunk that holds [`BAD_CODE`].
pub(crate) fn report_bad_code(prompt: &Prompt, severity: &str) -> Script {
    let hunk = prompt.input.split("Lines marked +").next().unwrap();
    let issues: Vec<_> = hunk
        .lines()
        .filter(|line| line.contains(BAD_CODE))
        .filter_map(|line| line.split_whitespace().next()?.parse::<u32>().ok())
        .map(|line| json!({"line": line, "category": "check", "severity": severity, "message": MESSAGE}))
        .collect();
    Script::Answer(json!({"issues": issues}).to_string())
}

pub(crate) fn is_summary(prompt: &Prompt) -> bool {
    prompt.json_schema.contains("teaser")
}

pub(crate) fn is_about_causes(prompt: &Prompt) -> bool {
    prompt.json_schema.contains("groups")
}

/// Returns all that the model has been told in a conversation.
pub(crate) fn text_of(conversation: &Conversation) -> String {
    let texts = conversation.messages.iter().filter_map(|message| match message {
        Message::System(text) | Message::User(text) | Message::ToolResult { content: text, .. } => Some(&**text),
        Message::Assistant(_) => None,
    });
    texts.collect::<Vec<_>>().join("\n")
}

impl Script {
    async fn play(self, stage: Stage) -> Result<String, Error> {
        match self {
            Self::Answer(text) => Ok(text),
            Self::Call(_) => unreachable!("only a conversation has tools"),
            Self::Fail(kind) => Err(Error::at(stage, kind, "it failed as scripted")),
            Self::Hang => std::future::pending().await,
        }
    }
}

fn reply<T>(value: T) -> Reply<T> {
    let usage = CallUsage {
        model: "fake".into(),
        model_key: "fake-1".into(),
        input_tokens: 10,
        cached_tokens: 4,
        output_tokens: 1,
        compute_ms: 1,
    };
    Reply { value, usage }
}

fn unseal(ModelPrompt { instructions, input, json_schema, max_tokens }: ModelPrompt) -> Prompt {
    Prompt { instructions: instructions.into(), input: input.into(), json_schema, max_tokens, identity: String::new() }
}

pub(crate) fn tokens(prompt: &Prompt) -> u32 {
    (prompt.instructions.len() + prompt.input.len()) as u32 / 4
}

#[async_trait]
impl Model for FakeModel {
    async fn count_tokens(&self, _: &CallScope, prompts: Vec<ModelPrompt>) -> Result<Reply<TokenCounts>, Error> {
        // A longer prompt takes longer to count, so groups do not get on in the order in which they start.
        for _ in 0..prompts.first().map_or(0, |prompt| prompt.input.lines().count()) {
            tokio::task::yield_now().await;
        }
        let mut reply = reply(TokenCounts {
            window: self.window,
            known_window: self.is_window_known.then_some(self.window),
            sizes: prompts.into_iter().map(|prompt| tokens(&unseal(prompt))).collect(),
            caveat: String::new(),
        });
        reply.usage.model_key = self.key.to_owned();
        Ok(reply)
    }

    async fn chat(&self, _: &CallScope, conversation: &mut Conversation) -> Result<Reply<Turn>, Error> {
        self.turns.lock().push(conversation.clone());
        let call = |(index, (name, arguments)): (usize, (&str, Value))| ToolCall {
            id: format!("{}-{index}", conversation.messages.len()),
            name: name.to_owned(),
            arguments: arguments.to_string(),
        };
        let turn = match (self.talker)(conversation) {
            Script::Call(calls) => {
                Turn { tool_calls: calls.into_iter().enumerate().map(call).collect(), ..Turn::default() }
            }
            other => Turn { text: other.play(Stage::Generation).await?, ..Turn::default() },
        };
        let input_tokens = text_of(conversation).len() as u32 / 4;
        conversation.messages.push(Message::Assistant(turn.clone()));
        let Reply { value, usage } = reply(turn);
        Ok(Reply { value, usage: CallUsage { input_tokens, ..usage } })
    }

    async fn generate(&self, _: &CallScope, prompt: ModelPrompt) -> Result<Reply<Generation>, Error> {
        let prompt = unseal(prompt);
        let script = if is_summary(&prompt) {
            Script::Answer(json!({"summary": SUMMARY, "teaser": "Reads a file."}).to_string())
        } else if is_about_causes(&prompt) {
            Script::Answer(json!({"groups": self.causes}).to_string())
        } else {
            (self.generator)(&prompt)
        };
        self.prompts.lock().push(prompt);
        Ok(reply(Generation { text: script.play(Stage::Generation).await?, caveat: String::new() }))
    }

    async fn identify_refiner(&self, _: &CallScope) -> Result<CallUsage, Error> {
        Ok(reply(()).usage)
    }

    async fn revise(&self, _: &CallScope, _: &str, code: Redacted, _: Redacted) -> Result<Reply<Revision>, Error> {
        self.revised_code.lock().push(code.to_string());
        Ok(reply(Revision::Code((self.refiner)(&code).play(Stage::Refinement).await?)))
    }

    async fn embed(&self, _: &CallScope, texts: Vec<Redacted>) -> Result<Reply<Vec<Vec<f32>>>, Error> {
        Ok(reply(vec![vec![1.0]; texts.len()]))
    }
}

/// A history in which every search finds the one past comment, if there is one.
#[derive(Clone, Default)]
pub(crate) struct FakeHistory {
    pub(crate) comment: Option<ReviewComment>,
    pub(crate) dismissals: u32,
    pub(crate) is_down: bool,
    /// The number of hunks in each search.
    pub(crate) recalled_hunks: Arc<Mutex<Vec<usize>>>,
}

#[async_trait]
impl PrecedentSource for FakeHistory {
    async fn open<'a>(
        &'a self,
        _: &'a Repo,
        calls: &'a CallTracker,
        _: ThreadScope,
    ) -> Result<Box<dyn TeamHistory + 'a>, Error> {
        let outage = Error::at(Stage::Store, ErrorKind::DependencyFailed, "the store is down");
        calls.query(async { if self.is_down { Err(outage) } else { Ok(()) } }).await?;
        Ok(Box::new(self.clone()))
    }
}

#[async_trait]
impl TeamHistory for FakeHistory {
    fn has_threads(&self) -> bool {
        self.comment.is_some()
    }

    async fn recall(&self, hunks: &[Vec<&str>]) -> Result<Vec<Vec<Thread>>, Error> {
        self.recalled_hunks.lock().push(hunks.len());
        let threads = self.comment.iter().map(|first| Thread { first: first.clone(), replies: Vec::new() });
        Ok(vec![threads.collect(); hunks.len()])
    }

    async fn cite(&self, findings: &[Topic]) -> Result<Vec<Vec<Precedent>>, Error> {
        let precedents = self.comment.iter().map(|first| Precedent::new("local/app".into(), first.clone(), 0.9));
        Ok(vec![precedents.collect(); findings.len()])
    }

    async fn count_feedback(&self, _: &Finding, evidence: &mut Evidence) -> Result<(), Error> {
        evidence.dismissed += self.dismissals;
        Ok(())
    }

    fn note(&self) -> Option<String> {
        None
    }
}

#[derive(Default)]
pub(crate) struct FakeCache {
    pub(crate) is_down: bool,
    pub(crate) answers: Mutex<HashMap<(Repo, String), CachedAnswer>>,
}

#[async_trait]
impl AnswerCache for FakeCache {
    async fn get(&self, repo: &Repo, key: &str) -> Result<Option<CachedAnswer>, Error> {
        if self.is_down {
            return Err(Error::at(Stage::Store, ErrorKind::DependencyFailed, "the disk is full"));
        }
        Ok(self.answers.lock().get(&(repo.clone(), key.to_owned())).cloned())
    }

    async fn save(&self, repo: &Repo, answers: AnswerBatch) -> Result<(), Error> {
        let new_answers = answers.into_iter().filter_map(|(key, usage)| Some(((repo.clone(), key), usage.new_answer?)));
        self.answers.lock().extend(new_answers);
        Ok(())
    }

    async fn trim(&self, _: &Repo, _: u32) -> Result<(), Error> {
        Ok(())
    }
}

/// Metrics that keep the name of each step that was timed.
#[derive(Default)]
pub(crate) struct StepLog(pub(crate) Mutex<Vec<&'static str>>);

impl Metrics for StepLog {
    fn record(&self, measurement: Measurement<'_>) {
        if let Measurement::Step { name, .. } = measurement {
            self.0.lock().push(name);
        }
    }
}
