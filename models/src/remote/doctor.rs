//! Trying a server with the kinds of request that a review sends, and saying what would mend each lack.

use std::time::Duration;

use precedent_settings::{Check, Reasoning};
use serde_json::{Value, json};
use tokio::time::{Instant, timeout_at};

use super::advice::{reasoning_advice, schema_advice, server_name, tools_advice, window_advice};
use super::client::{ASSUMED_WINDOW, GeneratorRole, RemoteGenerator};
use super::dialect::Concession;
use super::discovery::{ServerInfo, ServerKind};
use crate::conversation::{Answer, Conversation, Message, Tool};
use crate::deadline::with_timeout;
use crate::error::Error;
use crate::prompt::{Prompt, ResponseFormat};
use crate::refiner::{CodeSnippet, revision_prompt};
use crate::traits::Generator;

/// The time for all samples. It is less than the gateway waits for a service's checks.
const SAMPLE_TIMEOUT: Duration = Duration::from_secs(25);
/// The time within which a check tries a failing server again. It reports an outage, and does not wait it out.
pub(super) const RETRY_TIMEOUT: Duration = Duration::from_secs(4);
const SAMPLE_TOKENS: u32 = 200;
/// The one value that the sample's schema allows for a field. The prompt does not give it away.
const SCHEMA_PROOF: &str = "sample-7";

/// What came of a sample. It is `None` if time ran out.
type Outcome = Option<Result<Answer, Error>>;

pub(super) async fn check(generator: &RemoteGenerator) -> Vec<Check> {
    let deadline = Instant::now() + SAMPLE_TIMEOUT;
    let try_sample = async |sample: Conversation| -> Outcome {
        let answer = timeout_at(deadline, with_timeout(Some(RETRY_TIMEOUT), generator.chat(sample))).await.ok()?;
        Some(answer.map(|(answer, _)| answer))
    };
    let server = timeout_at(deadline, with_timeout(Some(RETRY_TIMEOUT), generator.server())).await.unwrap_or_default();
    let (answer, tool_call) = match generator.options.role {
        GeneratorRole::Generation => {
            let (answer, tool_call) = tokio::join!(try_sample(issue_sample()), try_sample(tool_sample()));
            (answer, Some(tool_call))
        }
        GeneratorRole::Refinement => (try_sample(revision_sample()).await, None),
    };

    let model = check_model(generator, &server, &answer);
    if model.status == precedent_settings::CheckStatus::Failed {
        return vec![model];
    }
    let mut checks = vec![model, check_window(generator, &server)];
    if let Some(tool_call) = tool_call {
        checks.push(check_schema(generator, server.kind, &answer));
        checks.push(check_tools(server.kind, &tool_call));
    }
    checks.extend(answer.is_some().then(|| check_reasoning(generator, server.kind)));
    checks
}

/// Asks for an issue list whose message needs a quotation mark, with a schema of the shape that a review's has.
fn issue_sample() -> Conversation {
    let issue = json!({
        "type": "object",
        "properties": {
            "line": {"type": "integer", "enum": [1]},
            "category": {"type": "string", "enum": [SCHEMA_PROOF]},
            "message": {"type": "string", "minLength": 10, "maxLength": 400},
        },
        "required": ["line", "category", "message"],
        "additionalProperties": false,
    });
    let schema = json!({
        "type": "object",
        "properties": {"issues": {"type": "array", "minItems": 1, "maxItems": 1, "items": issue}},
        "required": ["issues"],
        "additionalProperties": false,
    });
    let example = r#"{"issues": [{"line": 1, "category": "logic", "message": "The word \"helo\" is misspelt."}]}"#;
    Conversation::from(Prompt {
        instructions: "You review code. Answer with JSON only.".to_owned(),
        input: format!("Line 1 is: print(\"helo\")\nReport it with exactly this message:\n{example}"),
        shape: ResponseFormat::Json(schema),
        max_tokens: SAMPLE_TOKENS,
        ..Prompt::default()
    })
}

fn tool_sample() -> Conversation {
    let parameters = json!({"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]});
    Conversation {
        messages: vec![
            Message::System("You review code. Call a tool whenever you need to see a file.".to_owned()),
            Message::User("Read the file main.go.".to_owned()),
        ],
        tools: vec![Tool { name: "read_file".to_owned(), description: "Reads a file.".to_owned(), parameters }],
        max_tokens: SAMPLE_TOKENS,
        ..Conversation::default()
    }
}

fn revision_sample() -> Conversation {
    let code = CodeSnippet { path: "main.py", text: "print(\"helo\")", cache_scope: "" };
    revision_prompt(code, "Mend the spelling of hello.").unwrap_or_default().into()
}

fn check_model(generator: &RemoteGenerator, server: &ServerInfo, outcome: &Outcome) -> Check {
    let RemoteGenerator { model, endpoint, .. } = generator;
    let seconds = SAMPLE_TIMEOUT.as_secs();
    match outcome {
        None if server.kind == ServerKind::Other => {
            Check::failed("model", endpoint.server_error(format!("did not answer within {seconds} s")))
        }
        None => {
            Check::warning("model", format!("{model} at {} took over {seconds} s for a short sample", endpoint.url))
        }
        Some(Ok(_) | Err(Error::CutOff(_))) => {
            let kind = server_name(server.kind).map(|name| format!(" ({name})")).unwrap_or_default();
            let concessions: Vec<_> = generator.learned.lock().dialect.concessions().map(describe_concession).collect();
            let form = if concessions.is_empty() { String::new() } else { format!(", {}", concessions.join(", ")) };
            Check::passed("model", format!("{model} answers at {}{kind}{form}", endpoint.url))
        }
        Some(Err(error)) => Check::failed("model", error),
    }
}

fn check_window(generator: &RemoteGenerator, server: &ServerInfo) -> Check {
    let setting = format!("`{}.context_tokens`", generator.options.role.name());
    let Some(window) = generator.window(server) else {
        let advice = if server.kind == ServerKind::LiteLlm {
            "set the model's `max_input_tokens` in LiteLLM, or"
        } else {
            "set"
        };
        return Check::warning(
            "window",
            format!("the server does not say, so {ASSUMED_WINDOW} tokens are assumed; {advice} {setting}"),
        );
    };
    let is_capped = generator.options.window_cap == Some(window);
    let message = match server.window {
        Some(stated) if is_capped && stated > window => {
            format!("{window} tokens by {setting}, of the server's {stated}")
        }
        None if is_capped => format!("{window} tokens by {setting}; the server does not say"),
        _ if matches!(server.kind, ServerKind::OpenAi | ServerKind::Azure) => {
            format!("{window} tokens, the least of this service's models")
        }
        _ => format!("{window} tokens, as the server says"),
    };
    if window < ASSUMED_WINDOW && !is_capped {
        return Check::warning(
            "window",
            format!("{message}, which leaves little room for context; {}", window_advice(server.kind)),
        );
    }
    Check::passed("window", message)
}

fn check_schema(generator: &RemoteGenerator, kind: ServerKind, outcome: &Outcome) -> Check {
    let warn = |lack: &str| Check::warning("schema", format!("{lack}; {}", schema_advice(kind)));
    let text = match outcome {
        Some(Ok(answer)) => &answer.text,
        Some(Err(_)) => return warn("the sample's answer did not end"),
        None => return Check::warning("schema", "the sample was not answered in time"),
    };
    if !text.contains('{') {
        return Check::failed(
            "schema",
            format!("the model answers without JSON, so reviews would fail; {}", schema_advice(kind)),
        );
    }
    let issue = &serde_json::from_str::<Value>(text).unwrap_or_default()["issues"][0];
    let dialect = generator.learned.lock().dialect.clone();
    if dialect.has(Concession::JsonObject)
        || dialect.has(Concession::NoResponseFormat)
        || issue["category"] != SCHEMA_PROOF
    {
        warn("it is not enforced, so more answers may be unreadable")
    } else if !issue["message"].as_str().unwrap_or_default().contains('"') {
        warn("the sample's quotation mark is missing, through the server's fault or the model's")
    } else {
        Check::passed("schema", "it is enforced, and a message can hold a quotation mark")
    }
}

fn check_tools(kind: ServerKind, outcome: &Outcome) -> Check {
    let lack = match outcome {
        Some(Ok(answer)) if answer.tool_calls.iter().any(|call| call.name == "read_file") => {
            return Check::passed("tools", "the model calls them");
        }
        Some(Ok(_) | Err(Error::CutOff(_) | Error::Empty)) => "the model did not call the sample's tool".to_owned(),
        Some(Err(error)) => error.to_string(),
        None => return Check::warning("tools", "the sample was not answered in time"),
    };
    Check::warning("tools", format!("{lack}; {}", tools_advice(kind)))
}

fn check_reasoning(generator: &RemoteGenerator, kind: ServerKind) -> Check {
    let options = &generator.options;
    let role = options.role.name();
    let room = format!("gets {} more tokens (`{role}.reasoning_tokens`)", options.reasoning_tokens);
    match (generator.learned.lock().has_reasoned, options.reasoning) {
        (false, Reasoning::Off | Reasoning::Default) => Check::passed("reasoning", "the model answers without it"),
        (false, _) => Check::warning(
            "reasoning",
            format!("`{role}.reasoning` asks for it, but none was seen; {}", reasoning_advice(kind)),
        ),
        (true, Reasoning::Off) => {
            let advice = format!("to accept that, set `{role}.reasoning` to low; to stop it, see `{role}.extra_body`");
            Check::warning("reasoning", format!("the model reasons although it is asked not to, and {room}; {advice}"))
        }
        (true, _) => Check::passed("reasoning", format!("the model reasons, and {room}")),
    }
}

fn describe_concession(concession: Concession) -> &'static str {
    match concession {
        Concession::NoTemplateKwargs => "without chat_template_kwargs",
        Concession::LowEffort => "without reasoning_effort=none",
        Concession::NoEffort => "without any reasoning_effort",
        Concession::NoTemperature => "without temperature",
        Concession::MaxCompletionTokens => "with max_completion_tokens",
        Concession::NoCacheSalt => "without cache_salt",
        Concession::NoToolChoice => "without tool_choice",
        Concession::NoStrictSchema => "without a strict schema",
        Concession::JsonObject => "without any schema",
        Concession::NoResponseFormat => "without response_format",
        Concession::NoSystemRole => "without a system message",
    }
}
