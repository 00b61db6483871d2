//! Embeds a backtest's texts and scores it, for `eval history`.

use precedent_eval::backtest::{Backtest, BacktestReport, HIT_MODEL};
use precedent_platform::terminal;
use precedent_proto::v1::{EmbedTextsRequest, EmbedTextsResponse};
use precedent_settings::Settings;

use super::embedding::embed_in_batches;
use super::local_models;
use crate::client::{GatewayClient, Rpc};
use crate::exit::Failure;

/// Measures how well the gateway's embedding model recalls the backtest's threads. `file` names the data in the report.
pub(crate) async fn run(
    gateway: &GatewayClient,
    backtest: &Backtest,
    file: &str,
    settings: &Settings,
) -> Result<BacktestReport, Failure> {
    // A call without texts only asks for the model's name.
    let model = embed_at_gateway(gateway, Vec::new()).await?.model;
    // One fixed model decides what a hit is, so that the results for different embedding models can be compared.
    let hit_vectors = if model == HIT_MODEL {
        None
    } else {
        Some(local_models::embed(settings, HIT_MODEL, backtest.prose_to_embed()).await?)
    };
    let embed_batch = async |texts| {
        let response = embed_at_gateway(gateway, texts).await?;
        if response.model != model {
            return Err(Failure::failed("the gateway's embedding model changed during the backtest"));
        }
        Ok(response.vectors.into_iter().map(|vector| vector.values).collect())
    };
    let vectors = embed_in_batches(backtest.texts_to_embed(), embed_batch).await?;
    let hit_vectors = hit_vectors.as_ref().unwrap_or(&vectors);
    let _spinner = terminal::spinner("Ranking the earlier threads");
    Ok(backtest.run(file, &model, &vectors, hit_vectors, settings.history.recall_floor.0))
}

/// Makes one call, which has all of `review.timeout`.
async fn embed_at_gateway(gateway: &GatewayClient, texts: Vec<String>) -> Result<EmbedTextsResponse, Failure> {
    let gateway = gateway.with_new_deadline();
    gateway.within_deadline(gateway.call(Rpc::embed_texts, EmbedTextsRequest { texts })).await
}
