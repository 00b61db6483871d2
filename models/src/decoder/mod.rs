//! Text generation on candle, one sequence at a time.

mod chat;
mod config;
mod grammar;
mod network;
mod sampling;
mod weights;

use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use config::Config;
use futures::FutureExt;
use futures::future::{BoxFuture, Shared};
use precedent_platform::Check;
use precedent_platform::settings::Quantization;
use sampling::{Loaded, Reader};
use weights::Weights;

use crate::device::Processor;
use crate::error::Cause;
use crate::hub::{self, Folder, Source};
use crate::worker::{Worker, blocking};
use crate::{Error, Generator, Model, Prompt, Usage};

pub(crate) struct Decoder {
    source: Source,
    quantization: Quantization,
    processor: Processor,
    reader: Shared<BoxFuture<'static, Result<Arc<Reader>, Error>>>,
    worker: Worker<Loaded>,
}

impl Decoder {
    pub(crate) fn new(source: Source, quantization: Quantization, window: u32, processor: Processor) -> Self {
        let from = source.clone();
        let reader = async move {
            let folder = from.fetch().await?;
            blocking(move || Reader::new(&folder, window).map(Arc::new).map_err(|cause| cause.loading(&from.name)))
                .await
        };
        let reader = reader.boxed().shared();
        let (from, reading) = (source.clone(), reader.clone());
        let load = async move {
            let reader = reading.await?;
            let (folder, quantized) = prepare(&from, quantization).await?;
            let load =
                move || Loaded::new(&folder, Weights::open(&folder, quantized.as_deref(), processor.open()?)?, reader);
            blocking(move || load().map_err(|cause| cause.loading(&from.name))).await
        };
        Self { worker: Worker::new(&source.name, load), source, quantization, processor, reader }
    }
}

/// Downloads and quantises, unless that has been done. Gives the checkpoint, and the quantised file if there is one.
async fn prepare(source: &Source, quantization: Quantization) -> Result<(Folder, Option<PathBuf>), Error> {
    let folder = source.fetch().await?;
    let failed = |cause: Cause| cause.loading(&source.name);
    Config::read(&folder).map_err(failed)?;
    if quantization == Quantization::None {
        return Ok((folder, None));
    }
    let directory = source.derived_dir(&folder).map_err(failed)?;
    let path = directory.join(weights::file_name(quantization));
    // A cache that is already filled may be read-only, so it is not even locked.
    if !path.exists() {
        let lock = hub::lock(&directory).await.map_err(failed)?;
        let (folder, path, name) = (folder.clone(), path.clone(), source.name.clone());
        blocking(move || {
            let _lock = lock;
            if path.exists() {
                return Ok(());
            }
            tracing::info!("Quantising {name} to {quantization}, once");
            weights::quantize(&folder, quantization, &path).map_err(|cause| cause.loading(&name))
        })
        .await?;
    }
    Ok((folder, Some(path)))
}

#[async_trait]
impl Model for Decoder {
    fn name(&self) -> &str {
        &self.source.name
    }

    async fn pull(&self) -> Result<(), Error> {
        prepare(&self.source, self.quantization).await.map(drop)
    }

    async fn load(&self) -> Result<(), Error> {
        self.worker.load().await
    }
}

#[async_trait]
impl Generator for Decoder {
    async fn generate(&self, prompt: Prompt) -> Result<(String, Usage), Error> {
        let ((text, usage), compute) = self.worker.run(move |model, wanted| model.answer(&prompt, wanted)).await?;
        self.worker.meter.batch.observe(1.0);
        Ok((text, self.worker.meter.count(Usage { compute, ..usage })))
    }

    async fn key(&self) -> Result<String, Error> {
        Ok(crate::key_of(&[&self.reader.clone().await?.fingerprint, &self.quantization.to_string()]))
    }

    async fn count(&self, prompts: Vec<Prompt>) -> Result<(u32, Vec<u32>), Error> {
        let reader = self.reader.clone().await?;
        blocking(move || reader.count(&prompts)).await
    }

    async fn check(&self) -> Vec<Check> {
        let model = self.source.check(self.worker.loaded(), |folder| Config::read(folder).map(drop)).await;
        vec![model, self.processor.check()]
    }
}
