//! Embeds a large set of texts in batches.

use std::collections::BTreeSet;

use futures::{StreamExt, TryStreamExt};
use precedent_eval::backtest::Embeddings;
use precedent_platform::terminal;

use crate::exit::Failure;

const TEXTS_PER_BATCH: usize = 128;
const CONCURRENT_BATCHES: usize = 2;

/// Returns each text's vector. `embed_batch` must give the vectors of one batch, in the order of its texts.
pub(super) async fn embed_in_batches(
    texts: BTreeSet<String>,
    embed_batch: impl AsyncFn(Vec<String>) -> Result<Vec<Vec<f32>>, Failure>,
) -> Result<Embeddings, Failure> {
    let texts = Vec::from_iter(texts);
    let bar = terminal::progress("Embedding", texts.len() as u64, "texts");
    let mut batches = futures::stream::iter(texts.chunks(TEXTS_PER_BATCH))
        .map(async |batch| embed_batch(batch.to_vec()).await.map(|vectors| (batch, vectors)))
        .buffer_unordered(CONCURRENT_BATCHES);
    let mut vectors_by_text = Embeddings::new();
    while let Some((batch, vectors)) = batches.try_next().await? {
        vectors_by_text.extend(batch.iter().cloned().zip(vectors));
        bar.inc(batch.len() as u64);
    }
    Ok(vectors_by_text)
}
