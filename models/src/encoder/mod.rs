//! Sentence embeddings on candle's BERT and ModernBERT.

use async_trait::async_trait;
use candle_core::{DType, Device, IndexOp, Tensor};
use candle_nn::VarBuilder;
use candle_transformers::models::bert::BertModel;
use candle_transformers::models::modernbert::ModernBert;
use precedent_platform::Check;
use precedent_platform::telemetry::metrics::Histogram;
use serde_json::Value;
use tokenizers::{Tokenizer, TruncationParams};

use crate::error::Cause;
use crate::hub::{Folder, Source};
use crate::worker::{Checkpoint, Worker, blocking};
use crate::{Embedder, Error, Model, Usage, device};

/// Some models read thousands of tokens, but a vector of that much code matches nothing in particular.
const MAX_WINDOW: usize = 512;
/// Text past this is past any window, and would only cost time to tokenise.
const MAX_TEXT_CHARS: usize = 16 * MAX_WINDOW;
/// The most tokens in one forward pass, padding included.
const BATCH_TOKENS: usize = 2048;

pub(crate) struct Encoder {
    source: Source,
    device: Device,
    worker: Worker<Loaded>,
}

impl Encoder {
    pub(crate) fn new(source: Source, device: Device) -> Self {
        let (from, on) = (source.clone(), device.clone());
        let load = async move {
            let folder = from.fetch().await?;
            blocking(move || Loaded::new(&folder, &on).map_err(|cause| cause.loading(&from.name))).await
        };
        Self { worker: Worker::new(&source.name, load), source, device }
    }
}

#[async_trait]
impl Model for Encoder {
    fn name(&self) -> &str {
        &self.source.name
    }

    /// An encoder is small, so this loads it too, which proves its files.
    async fn pull(&self) -> Result<(), Error> {
        self.load().await
    }

    async fn load(&self) -> Result<(), Error> {
        self.worker.load().await
    }
}

#[async_trait]
impl Embedder for Encoder {
    async fn embed(&self, texts: Vec<String>) -> Result<(Vec<Vec<f32>>, Usage), Error> {
        let sizes = self.worker.meter.batch.clone();
        let ((vectors, tokens), compute) =
            self.worker.run(move |model, wanted| model.embed(&texts, wanted, &sizes)).await?;
        Ok((vectors, self.worker.meter.count(Usage { input_tokens: tokens as u32, output_tokens: 0, compute })))
    }

    async fn check(&self) -> Vec<Check> {
        let model =
            self.source.check(self.worker.loaded(), |folder| folder.json::<Value>("config.json").map(drop)).await;
        vec![model, device::check(&self.device)]
    }
}

struct Loaded {
    tokenizer: Tokenizer,
    network: Network,
}

impl Loaded {
    fn new(folder: &Folder, device: &Device) -> Result<Self, Cause> {
        let network = Network::load(folder, device)?;
        let sentence_config = folder.optional_json::<Value>("sentence_bert_config.json")?.unwrap_or_default();
        let limits =
            [&sentence_config["max_seq_length"], &folder.json::<Value>("config.json")?["max_position_embeddings"]];
        let max_length = limits.iter().filter_map(|limit| limit.as_u64()).fold(MAX_WINDOW, |a, b| a.min(b as usize));
        let mut tokenizer = folder.tokenizer()?;
        tokenizer.with_truncation(Some(TruncationParams { max_length, ..TruncationParams::default() }))?;
        Ok(Self { tokenizer, network })
    }

    fn embed(
        &self,
        texts: &[String],
        wanted: Checkpoint<'_>,
        sizes: &Histogram,
    ) -> Result<(Vec<Vec<f32>>, usize), Error> {
        let mut rows = Vec::with_capacity(texts.len());
        for (index, text) in texts.iter().enumerate() {
            let encoding = self.tokenizer.encode_fast(precedent_text::abbreviate(text, MAX_TEXT_CHARS), true);
            rows.push((index, encoding.map_err(Error::compute)?.get_ids().to_vec()));
        }
        // Neighbours in length waste the least on padding.
        rows.sort_by_key(|(_, tokens)| std::cmp::Reverse(tokens.len()));
        let mut vectors = vec![Vec::new(); texts.len()];
        let mut rest = rows.as_slice();
        while let Some((_, longest)) = rest.first() {
            wanted()?;
            let batch;
            (batch, rest) = rest.split_at((BATCH_TOKENS / longest.len().max(1)).clamp(1, rest.len()));
            sizes.observe(batch.len() as f64);
            let embedded =
                self.network.embed(&batch.iter().map(|(_, tokens)| tokens.as_slice()).collect::<Vec<_>>())?;
            batch.iter().zip(embedded).for_each(|((index, _), vector)| vectors[*index] = vector);
        }
        Ok((vectors, rows.iter().map(|(_, tokens)| tokens.len()).sum()))
    }
}

struct Network {
    layers: Layers,
    /// Whether the first token stands for the text. Otherwise the mean of all tokens does.
    pools_first: bool,
    device: Device,
}

enum Layers {
    Bert(Box<BertModel>),
    ModernBert(ModernBert),
}

impl Network {
    fn load(folder: &Folder, device: &Device) -> Result<Self, Cause> {
        let kind = folder.json::<Value>("config.json")?["model_type"].take();
        let weights =
            || Ok::<_, Cause>(VarBuilder::from_backend(Box::new(folder.weights()?), DType::F32, device.clone()));
        let layers = match kind.as_str() {
            Some("bert") => Layers::Bert(Box::new(BertModel::load(weights()?, &folder.json("config.json")?)?)),
            Some("modernbert") => {
                // candle expects the names of a checkpoint with a head. An embedding model has none.
                let mut weights = weights()?;
                if !weights.contains_tensor("model.final_norm.weight") {
                    weights = weights.rename_f(|name| name.trim_start_matches("model.").to_owned());
                }
                Layers::ModernBert(ModernBert::load(weights, &folder.json("config.json")?)?)
            }
            _ => return Err(Cause(format!("its type is {kind}, and the built-in embedder runs bert and modernbert"))),
        };
        let pooling = folder.optional_json::<Value>("1_Pooling/config.json")?.unwrap_or_default();
        Ok(Self { layers, pools_first: pooling["pooling_mode_cls_token"] == true, device: device.clone() })
    }

    fn embed(&self, rows: &[&[u32]]) -> candle_core::Result<Vec<Vec<f32>>> {
        let width = rows.iter().map(|row| row.len()).max().unwrap_or(0);
        let grid = |cell: fn(Option<&u32>) -> u32| {
            let cells = rows.iter().flat_map(|row| (0..width).map(move |column| cell(row.get(column))));
            Tensor::from_iter(cells, &self.device)?.reshape((rows.len(), width))
        };
        let (tokens, mask) = (grid(|token| token.copied().unwrap_or(0))?, grid(|token| token.is_some().into())?);
        let states = match &self.layers {
            Layers::Bert(model) => model.forward(&tokens, &tokens.zeros_like()?, Some(&mask))?,
            Layers::ModernBert(model) => model.forward(&tokens, &mask)?,
        };
        // The sum has the mean's direction, and only the direction is kept.
        let pooled = match self.pools_first {
            true => states.i((.., 0))?,
            false => states.broadcast_mul(&mask.to_dtype(DType::F32)?.unsqueeze(2)?)?.sum(1)?,
        };
        pooled.broadcast_div(&pooled.sqr()?.sum_keepdim(1)?.sqrt()?)?.to_vec2()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::reference::{assert_close, checkpoint};

    #[test]
    fn modernbert_matches_transformers_even_beside_a_longer_text() {
        let (folder, tokens, expected) = checkpoint("modernbert");
        let longer = tokens.repeat(2);
        let vectors = Network::load(&folder, &Device::Cpu).unwrap().embed(&[&longer, &tokens]).unwrap();
        assert_close(&vectors[1], &expected, 1e-4);
    }
}
