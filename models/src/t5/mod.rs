//! Refinement by a T5 that was fine-tuned as CodeReviewer is.

mod beams;
mod config;
mod format;
mod network;
mod scheduler;

use std::sync::Arc;

use async_trait::async_trait;
use config::Config;
pub(crate) use config::is_t5;
use format::Format;
use futures::FutureExt;
use network::Network;
use precedent_platform::Check;
use scheduler::{Batcher, Job};

use crate::checkpoint::{Checkpoint, Vocabulary, Weights};
use crate::decoder::Setup;
use crate::error::Cause;
use crate::hub::Source;
use crate::meter::Meter;
use crate::pages::Capacity;
use crate::worker::{Lazy, Worker, blocking};
use crate::{Error, Model, Usage};

pub(crate) struct T5 {
    source: Source,
    setup: Setup,
    beams: usize,
    format: Lazy<Arc<Format>>,
    fingerprint: Lazy<String>,
    worker: Worker<Batcher>,
}

fn read_format(checkpoint: &Checkpoint) -> Result<Format, Cause> {
    let Config { eos_token_id: end, max_source_tokens, max_target_tokens, .. } = Config::read(checkpoint)?;
    Ok(Format {
        vocabulary: Vocabulary::load(checkpoint)?,
        end,
        max_source: max_source_tokens,
        max_target: max_target_tokens,
    })
}

impl T5 {
    pub(crate) fn new(source: Source, setup: Setup, beams: usize) -> Self {
        let (meter, processor) = (Meter::new(&source.name), setup.processor);
        let counting = meter.clone();
        let load = source.clone().read(move |checkpoint| {
            let (config, precision) = (Config::read(checkpoint)?, processor.cache_precision(false));
            let capacity = Capacity::of(setup.cache_bytes(), config.heads(), config.decoder_layers(), precision);
            let network = Network::load(
                &config,
                &Weights { tensors: checkpoint.tensors()?, backend: processor.open()? },
                capacity,
            )?;
            Ok(Batcher::new(network, config, capacity.pages, processor.pace(), counting))
        });
        let format = source.clone().read(|it| read_format(it).map(Arc::new)).boxed().shared();
        let fingerprint = source.clone().read(Checkpoint::fingerprint).boxed().shared();
        Self { worker: Worker::new(meter, load), source, setup, beams, format, fingerprint }
    }

    async fn refiners_format(&self) -> Result<Arc<Format>, Error> {
        let format = self.format.clone().await?;
        format.check().map_err(|error| Cause::from(error).loading(self.name()))?;
        Ok(format)
    }

    pub(crate) async fn revise(&self, code: String, comment: String) -> Result<(String, Usage), Error> {
        let format = self.refiners_format().await?;
        let reading = format.clone();
        let (window, code) = blocking(move || Ok((reading.window(&code, &comment)?, code))).await?;
        let (output, usage) = self.run(&format, window.tokens.clone(), format.max_target).await?;
        Ok((format.revision(&code, &window, &output)?, usage))
    }

    /// Its output for a text that is in no special format.
    pub(crate) async fn complete(&self, text: &str, max_tokens: u32) -> Result<(String, Usage), Error> {
        let format = &*self.format.clone().await?;
        let input = [format.vocabulary.encode_plain(text)?, vec![format.end]].concat();
        let (output, usage) = self.run(format, input, max_tokens as usize).await?;
        Ok((format.vocabulary.decode(&output)?, usage))
    }

    async fn run(&self, format: &Format, input: Vec<u32>, max_tokens: usize) -> Result<(Vec<u32>, Usage), Error> {
        let input_tokens = input.len() as u32;
        let (mut output, compute) =
            self.worker.run(Job { input, beams: self.beams, max_tokens: max_tokens.max(1) }).await?;
        let usage = self.worker.meter.count(Usage { input_tokens, output_tokens: output.len() as u32, compute });
        output.pop_if(|last| *last == format.end).ok_or(Error::CutOff(max_tokens as u32))?;
        Ok((output, usage))
    }

    pub(crate) async fn key(&self) -> Result<String, Error> {
        Ok(crate::key_of(&[&self.fingerprint.clone().await?, &self.beams.to_string()]))
    }

    pub(crate) async fn check(&self) -> Vec<Check> {
        let model = self.source.check(self.worker.loaded(), |checkpoint| Ok(read_format(checkpoint)?.check()?)).await;
        vec![model, self.setup.processor.check()]
    }

    pub(crate) fn source(&self) -> &Source {
        &self.source
    }
}

#[async_trait]
impl Model for T5 {
    fn name(&self) -> &str {
        &self.source.name
    }

    async fn pull(&self) -> Result<(), Error> {
        self.refiners_format().await.map(drop)
    }

    async fn load(&self) -> Result<(), Error> {
        self.pull().await?;
        self.worker.load().await
    }
}
