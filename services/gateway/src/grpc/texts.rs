//! The handlers of `CompareTexts` and `EmbedTexts`, which lend the embedding model to evaluations.

use precedent_domain::{Error, check_range};
use precedent_proto::v1;
use precedent_text::abbreviate;

use super::stack::Call;

const MAX_TEXTS: usize = 256;
/// No embedding model reads further into a text than this.
const MAX_TEXT_CHARS: usize = 8000;

pub(super) async fn compare(call: Call, request: v1::CompareTextsRequest) -> Result<v1::CompareTextsResponse, Error> {
    let reference = abbreviate(&request.reference, MAX_TEXT_CHARS);
    let texts = bounded_texts(&request.texts)?;
    let reply = call.components.clients.score_texts(&call.tracker(), reference, texts).await?;
    Ok(v1::CompareTextsResponse { scores: reply.value, model: reply.usage.model })
}

pub(super) async fn embed(call: Call, request: v1::EmbedTextsRequest) -> Result<v1::EmbedTextsResponse, Error> {
    let texts = bounded_texts(&request.texts)?;
    let reply = call.components.clients.embed_texts(&call.tracker(), texts).await?;
    let vectors = reply.value.into_iter().map(|values| v1::Vector { values }).collect();
    Ok(v1::EmbedTextsResponse { vectors, model: reply.usage.model })
}

fn bounded_texts(texts: &[String]) -> Result<Vec<String>, Error> {
    check_range("the number of texts", texts.len(), 0..=MAX_TEXTS)?;
    Ok(texts.iter().map(|text| abbreviate(text, MAX_TEXT_CHARS)).collect())
}
