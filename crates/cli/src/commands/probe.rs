//! `precedent models probe`: the models without the services, for `scripts/gpu-check`. It is no stable interface.
//!
//! Each line of standard input is a JSON array of calls, which are made at once. One line answers it.

use futures::future::join_all;
use precedent_models::{Embedder, Error, Generator, Models, Prompt, Shape};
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
}

#[derive(Deserialize)]
struct Question {
    input: String,
    schema: Option<Value>,
    max_tokens: u32,
}

pub(super) async fn run(models: &mut Models) -> Result<(), Failure> {
    let (embedder, generator, refiner) = super::models::chosen(models)?;
    let mut lines = BufReader::new(tokio::io::stdin()).lines();
    while let Some(line) = lines.next_line().await.map_err(Failure::usage)? {
        let calls: Vec<Call> = serde_json::from_str(&line).map_err(Failure::usage)?;
        let results = join_all(calls.into_iter().map(async |call| {
            let result = match call {
                Call::Embedding { texts } => embed(&*embedder, texts).await,
                Call::Generation(question) => answer(&*generator, question).await,
                Call::Refinement(question) => answer(&**refiner.model(), question).await,
            };
            result.unwrap_or_else(|error| json!({"error": error.to_string()}))
        }))
        .await;
        output::plain(&format!("{}\n", Value::Array(results)))?;
    }
    Ok(())
}

async fn embed(model: &dyn Embedder, texts: Vec<String>) -> Result<Value, Error> {
    let (vectors, usage) = model.embed(texts).await?;
    Ok(json!({"vectors": vectors, "seconds": usage.compute.as_secs_f64()}))
}

async fn answer(model: &dyn Generator, Question { input, schema, max_tokens }: Question) -> Result<Value, Error> {
    let shape = schema.map_or(Shape::Text, Shape::Json);
    let (text, usage) = model.generate(Prompt { instructions: String::new(), input, shape, max_tokens }).await?;
    Ok(json!({"text": text, "input_tokens": usage.input_tokens, "seconds": usage.compute.as_secs_f64()}))
}
