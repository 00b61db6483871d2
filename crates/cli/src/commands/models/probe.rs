//! `precedent models probe`, which calls the models without the services, for `scripts/bench` and `scripts/gpu-check`.
//! It is not a stable interface.
//!
//! Each line of standard input is a JSON array of calls, which are made at once. One line of output answers it. Lines
//! share no cached work, unless their calls name a scope.

use futures::future::join_all;
use precedent_models::{CodeSnippet, Error, Generator, Prompt, ResponseFormat, Usage};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};

use super::selected::SelectedModels;
use crate::exit::Failure;
use crate::output;

/// One call to a model, as a line of input spells it.
#[derive(Deserialize)]
#[serde(tag = "role", rename_all = "lowercase")]
enum ProbeCall {
    Embedding { texts: Vec<String> },
    Generation(ProbePrompt),
    Refinement(ProbePrompt),
    Revision { path: String, code: String, comment: String, scope: Option<String> },
}

#[derive(Deserialize)]
struct ProbePrompt {
    input: String,
    /// The JSON schema that the answer must follow. Without one, the answer is free text.
    schema: Option<Value>,
    max_tokens: u32,
    scope: Option<String>,
}

impl ProbePrompt {
    fn into_prompt(self, default_scope: &str) -> Prompt {
        Prompt {
            instructions: String::new(),
            input: self.input,
            shape: self.schema.map_or(ResponseFormat::Text, ResponseFormat::Json),
            max_tokens: self.max_tokens,
            cache_scope: self.scope.unwrap_or_else(|| default_scope.to_owned()),
        }
    }
}

pub(super) async fn run(models: &SelectedModels) -> Result<(), Failure> {
    let mut lines = BufReader::new(tokio::io::stdin()).lines();
    for line_number in 0_u64.. {
        let Some(line) = lines.next_line().await.map_err(Failure::usage)? else { break };
        let calls: Vec<ProbeCall> = serde_json::from_str(&line).map_err(Failure::usage)?;
        let line_scope = line_number.to_string();
        let results = join_all(calls.into_iter().map(|call| make_call(models, call, &line_scope))).await;
        output::print_raw(format!("{}\n", Value::Array(results)))?;
    }
    Ok(())
}

async fn make_call(models: &SelectedModels, call: ProbeCall, line_scope: &str) -> Value {
    match call {
        ProbeCall::Embedding { texts } => to_json("vectors", models.embedder.embed(line_scope, texts).await),
        ProbeCall::Generation(prompt) => generate(&*models.generator, prompt.into_prompt(line_scope)).await,
        ProbeCall::Refinement(prompt) => to_json("text", models.refiner.complete(prompt.into_prompt(line_scope)).await),
        ProbeCall::Revision { path, code, comment, scope } => {
            let code = CodeSnippet { path: &path, text: &code, cache_scope: scope.as_deref().unwrap_or(line_scope) };
            to_json("text", models.refiner.revise(code, &comment).await)
        }
    }
}

async fn generate(model: &dyn Generator, prompt: Prompt) -> Value {
    let mut result = to_json("text", model.generate(prompt.clone()).await);
    // An answer that is cut off comes without its usage, so the prompt is counted separately.
    if result["cut_off"] == true {
        let counted = model.count(vec![prompt]).await.ok();
        result["input_tokens"] = counted.map(|(_, tokens)| tokens[0]).into();
    }
    result
}

/// Describes a call's result, with the model's output under `output_key`.
fn to_json(output_key: &str, result: Result<(impl Into<Value>, Usage), Error>) -> Value {
    match result {
        Ok((output, Usage { input_tokens, cached_tokens, output_tokens, compute })) => json!({
            output_key: output.into(),
            "input_tokens": input_tokens,
            "cached_tokens": cached_tokens,
            "output_tokens": output_tokens,
            "seconds": compute.as_secs_f64(),
        }),
        Err(Error::CutOff(tokens)) => json!({"cut_off": true, "output_tokens": tokens}),
        Err(error) => json!({"error": error.to_string()}),
    }
}
