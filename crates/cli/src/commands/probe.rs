//! `precedent models probe`: the models without the services, for `scripts/bench` and `scripts/gpu-check`. It is no
//! stable interface.
//!
//! Each line of standard input is a JSON array of calls, which are made at once. One line answers it. Lines share no
//! cached work, unless their calls name a scope.

use futures::future::join_all;
use precedent_models::{Code, Error, Generator, Models, Prompt, Shape, Usage};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};

use crate::exit::Failure;
use crate::output;

#[derive(Deserialize)]
#[serde(tag = "role", rename_all = "lowercase")]
enum Call {
    Embedding { texts: Vec<String> },
    Generation(Question),
    Refinement(Question),
    Revision { path: String, code: String, comment: String, scope: Option<String> },
}

#[derive(Deserialize)]
struct Question {
    input: String,
    schema: Option<Value>,
    max_tokens: u32,
    scope: Option<String>,
}

impl Question {
    fn prompt(self, scope: &str) -> Prompt {
        let (shape, cache_scope) = (self.schema.map_or(Shape::Text, Shape::Json), self.scope.unwrap_or(scope.into()));
        Prompt { instructions: String::new(), input: self.input, shape, max_tokens: self.max_tokens, cache_scope }
    }
}

pub(super) async fn run(models: &mut Models) -> Result<(), Failure> {
    let (embedder, generator, refiner) = super::models::chosen(models)?;
    let mut lines = BufReader::new(tokio::io::stdin()).lines();
    for scope in (0_u64..).map(|number| number.to_string()) {
        let Some(line) = lines.next_line().await.map_err(Failure::usage)? else { break };
        let calls: Vec<Call> = serde_json::from_str(&line).map_err(Failure::usage)?;
        let results = join_all(calls.into_iter().map(async |call| match call {
            Call::Embedding { texts } => describe("vectors", embedder.embed(&scope, texts).await),
            Call::Generation(question) => answer(&*generator, question.prompt(&scope)).await,
            Call::Refinement(question) => describe("text", refiner.complete(question.prompt(&scope)).await),
            Call::Revision { path, code, comment, scope: own } => {
                let scope = own.as_ref().unwrap_or(&scope);
                describe("text", refiner.revise(Code { path: &path, text: &code, cache_scope: scope }, &comment).await)
            }
        }))
        .await;
        output::plain(&format!("{}\n", Value::Array(results)))?;
    }
    Ok(())
}

/// An answer that is cut off has no usage, so its prompt is counted apart.
async fn answer(model: &dyn Generator, prompt: Prompt) -> Value {
    let mut result = describe("text", model.generate(prompt.clone()).await);
    if result["cut_off"] == true {
        result["input_tokens"] = model.count(vec![prompt]).await.ok().map(|(_, tokens)| tokens[0]).into();
    }
    result
}

fn describe(key: &str, result: Result<(impl Into<Value>, Usage), Error>) -> Value {
    match result {
        Ok((output, Usage { input_tokens, output_tokens, compute })) => json!({
            key: output.into(), "input_tokens": input_tokens, "output_tokens": output_tokens, "seconds": compute.as_secs_f64(),
        }),
        Err(Error::CutOff(tokens)) => json!({"cut_off": true, "output_tokens": tokens}),
        Err(error) => json!({"error": error.to_string()}),
    }
}
