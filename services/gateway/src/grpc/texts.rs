//! The handlers of `CompareTexts` and `EmbedTexts`, which lend the embedding model to evaluations.

use precedent_analysis::Redacted;
use precedent_domain::{Error, check_range};
use precedent_engine::run_blocking;
use precedent_proto::v1;
use precedent_text::abbreviate;

use super::stack::Call;

const MAX_TEXTS: usize = 256;
/// No embedding model reads further into a text than this.
const MAX_TEXT_CHARS: usize = 8000;
/// The part of a text that is searched for secrets. It is longer, so that a key which the limit above cuts is seen whole.
const MAX_SCANNED_CHARS: usize = 4 * MAX_TEXT_CHARS;

pub(super) async fn compare(call: Call, request: v1::CompareTextsRequest) -> Result<v1::CompareTextsResponse, Error> {
    check_count(&request.texts)?;
    let mut texts = redact_and_cut([request.reference].into_iter().chain(request.texts).collect()).await;
    let reference = texts.remove(0);
    let reply = call.components.clients.score_texts(&call.tracker(), reference, texts).await?;
    Ok(v1::CompareTextsResponse { scores: reply.value, model: reply.usage.model })
}

pub(super) async fn embed(call: Call, request: v1::EmbedTextsRequest) -> Result<v1::EmbedTextsResponse, Error> {
    check_count(&request.texts)?;
    let texts = redact_and_cut(request.texts).await;
    let reply = call.components.clients.embed_texts(&call.tracker(), texts).await?;
    let vectors = reply.value.into_iter().map(|values| v1::Vector { values }).collect();
    Ok(v1::EmbedTextsResponse { vectors, model: reply.usage.model })
}

fn check_count(texts: &[String]) -> Result<(), Error> {
    check_range("the number of texts", texts.len(), 0..=MAX_TEXTS)
}

async fn redact_and_cut(texts: Vec<String>) -> Vec<Redacted> {
    run_blocking(move || {
        let redacted = Redacted::from_texts(texts.iter().map(|text| abbreviate(text, MAX_SCANNED_CHARS)).collect());
        redacted.into_iter().map(|text| text.abbreviate(MAX_TEXT_CHARS)).collect()
    })
    .await
}
