//! Text generation on candle.

mod chat;
mod config;
mod draft;
mod grammar;
mod network;
mod prefixes;
mod reader;
mod scheduler;
mod sequence;

use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use chat::Chat;
use config::Config;
use futures::FutureExt;
use network::Network;
use precedent_platform::settings::{Quantization, Size};
use precedent_platform::{Check, CheckStatus};
use reader::Reader;
use scheduler::Batcher;
use sequence::Ending;

use crate::checkpoint::{Checkpoint, Tensors, Weights, is_gguf, quantize};
use crate::device::Processor;
use crate::error::Cause;
use crate::hub::{self, Source};
use crate::meter::Meter;
use crate::worker::{Lazy, Worker, blocking};
use crate::{Error, Generator, Model, Prompt, Usage, reasoning};

/// One role's use of a model.
#[derive(Clone)]
pub(crate) struct Decoder {
    source: Source,
    setup: Setup,
    manner: Manner,
    reader: Lazy<Arc<Reader>>,
    worker: Arc<Worker<Batcher>>,
}

/// How a model that writes is loaded.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Setup {
    pub(crate) processor: Processor,
    pub(crate) quantization: Quantization,
    pub(crate) kv_cache: Option<Size>,
}

/// What may differ between two roles that share a model.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Manner {
    pub(crate) window: u32,
    pub(crate) draft_tokens: usize,
}

impl Setup {
    pub(crate) fn cache_bytes(self) -> usize {
        self.kv_cache.map_or(self.processor.pace().cache_bytes, Size::bytes)
    }

    /// A GGUF file is used as it is.
    fn quantizes(self, checkpoint: &Checkpoint) -> bool {
        self.quantization != Quantization::None && !is_gguf(&checkpoint.0)
    }
}

impl Decoder {
    pub(crate) fn new(source: Source, setup: Setup, manner: Manner) -> Self {
        let reader =
            source.clone().read(move |it| Reader::new(it, setup, manner.window).map(Arc::new)).boxed().shared();
        let meter = Meter::new(&source.name);
        let (from, reading, counting) = (source.clone(), reader.clone(), meter.clone());
        let load = async move {
            let (reader, copy) = (reading.await?, prepare(&from, setup).await?);
            let load = move |checkpoint: &Checkpoint| {
                let tensors = copy.map_or_else(|| checkpoint.tensors(), |copy| Tensors::open(&[copy]))?;
                let weights = Weights { tensors, backend: setup.processor.open()? };
                let network = Network::load(&reader.config, &weights, reader.capacity)?;
                Ok(Batcher::new(network, reader.capacity.pages, setup.processor.pace(), counting))
            };
            from.read(load).await
        };
        Self { worker: Arc::new(Worker::new(meter, load)), source, setup, manner, reader }
    }

    /// The same weights, batches and prefix cache, for another role.
    pub(crate) fn shared(&self, manner: Manner) -> Self {
        Self { manner, ..self.clone() }
    }
}

/// Downloads and quantises, unless that has been done. Gives the quantised copy, if one is to be used.
async fn prepare(source: &Source, setup: Setup) -> Result<Option<PathBuf>, Error> {
    if !source.clone().read(move |it| Config::read(it).and_then(|_| it.tensors()).map(|_| setup.quantizes(it))).await? {
        return Ok(None);
    }
    let failed = |cause: Cause| cause.loading(&source.name);
    let directory = source.derived_dir().map_err(failed)?;
    let path = directory.join(quantize::file_name(setup.quantization));
    // A cache that is already filled may be read-only, so it is not even locked.
    if !path.exists() {
        let lock = hub::lock(&directory).await.map_err(failed)?;
        let (path, name) = (path.clone(), source.name.clone());
        let write = move |checkpoint: &Checkpoint| {
            let _lock = lock;
            if path.exists() {
                return Ok(());
            }
            tracing::info!("Quantising {name} to {}, once", setup.quantization);
            quantize::quantize(checkpoint, setup.quantization, &path)
        };
        source.clone().read(write).await?;
    }
    Ok(Some(path))
}

#[async_trait]
impl Model for Decoder {
    fn name(&self) -> &str {
        &self.source.name
    }

    async fn pull(&self) -> Result<(), Error> {
        prepare(&self.source, self.setup).await.map(drop)
    }

    async fn load(&self) -> Result<(), Error> {
        self.worker.load().await
    }
}

#[async_trait]
impl Generator for Decoder {
    async fn generate(&self, prompt: Prompt) -> Result<(String, Usage), Error> {
        let reader = self.reader.clone().await?;
        let (reading, manner) = (reader.clone(), self.manner);
        let (sequence, prompt) = blocking(move || Ok((reading.sequence(&prompt, manner)?, prompt))).await?;
        let input_tokens = sequence.prompt as u32;
        let (answer, compute) = self.worker.run(sequence).await?;
        let usage = self.worker.meter.count(Usage { input_tokens, output_tokens: answer.tokens.len() as u32, compute });
        if answer.ending == Ending::CutOff {
            return Err(Error::CutOff(prompt.max_tokens));
        }
        let text = prompt.shape.opening().to_owned() + &reader.chat.vocabulary.decode(&answer.tokens)?;
        Ok((reasoning::answer_of(&text, &prompt)?, usage))
    }

    async fn key(&self) -> Result<String, Error> {
        Ok(crate::key_of(&[&self.reader.clone().await?.fingerprint, &self.setup.quantization.to_string()]))
    }

    async fn count(&self, prompts: Vec<Prompt>) -> Result<(u32, Vec<u32>), Error> {
        let (reader, manner) = (self.reader.clone().await?, self.manner);
        blocking(move || {
            Ok((reader.window(manner), prompts.iter().map(|it| reader.count(it)).collect::<Result<_, _>>()?))
        })
        .await
    }

    async fn check(&self) -> Vec<Check> {
        let model =
            self.source.check(self.worker.loaded(), |it| Config::read(it).and_then(|_| Chat::load(it)).map(drop)).await;
        let is_sound = model.status == CheckStatus::Passed;
        let mut checks = vec![model, self.setup.processor.check()];
        if is_sound
            && self.setup.kv_cache.is_some()
            && let Ok(reader) = self.reader.clone().await
        {
            let window = reader.window(self.manner);
            if (window as usize) < reader.config.max_position_embeddings.min(self.manner.window as usize) {
                checks.push(Check::warning("kv_cache", format!("it narrows the window to {window} tokens; raise it")));
            }
        }
        checks
    }
}
