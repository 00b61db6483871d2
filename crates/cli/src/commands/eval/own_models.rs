//! The models that measure a backtest. They run here and not behind the gateway, so that they are independent of it.

#[cfg(not(feature = "server"))]
pub(super) use absent::{Judge, embed};
#[cfg(feature = "server")]
pub(super) use present::{Judge, embed};

#[cfg(feature = "server")]
mod present {
    use std::collections::BTreeSet;
    use std::sync::Arc;

    use precedent_eval::backtest::{Trial, Vectors, judge_prompt, read_judgement};
    use precedent_models::{Generator, Models, Prompt, Shape};
    use precedent_platform::settings::{self, Settings};

    use crate::commands::eval::backtest;
    use crate::commands::eval::judge::NOT_INDEPENDENT;
    use crate::exit::Failure;

    /// With room for a model that thinks first.
    const MAX_ANSWER_TOKENS: u32 = 512;

    pub(crate) struct Judge {
        pub(crate) name: String,
        model: Arc<dyn Generator>,
    }

    impl Judge {
        pub(crate) fn new(settings: &Settings) -> Result<Self, Failure> {
            let (settings::Judge { model, url, api_key }, mut own) = (settings.judge.clone(), settings.clone());
            let name = model
                .ok_or_else(|| Failure::usage("--judge needs `judge.model`, and `judge.url` if it is on a server"))?;
            if settings.generation.model.as_ref() == Some(&name) {
                return Err(Failure::usage(NOT_INDEPENDENT));
            }
            own.generation = settings::Decoder { model: Some(name.clone()), url, api_key, ..Default::default() };
            Ok(Self { name, model: Models::new(&own).and_then(|mut it| it.generator()).map_err(Failure::usage)? })
        }

        /// Whether any of `findings` makes the point of the trial's comment.
        pub(crate) async fn agrees(&self, trial: &Trial, findings: &[String]) -> Result<bool, Failure> {
            let (instructions, input, schema) = judge_prompt(trial, findings);
            let (instructions, shape) = (instructions.to_owned(), Shape::Json(schema));
            let prompt = Prompt { instructions, input, shape, max_tokens: MAX_ANSWER_TOKENS, ..Prompt::default() };
            let (answer, _) =
                self.model.generate(prompt).await.map_err(|error| Failure::failed(format!("the judge: {error}")))?;
            read_judgement(&answer)
                .ok_or_else(|| Failure::failed("the judge's answer is not the JSON that it was asked for"))
        }
    }

    pub(crate) async fn embed(settings: &Settings, model: &str, texts: BTreeSet<String>) -> Result<Vectors, Failure> {
        let mut own = settings.clone();
        own.embedding = settings::Embedding { model: Some(model.to_owned()), ..Default::default() };
        let model = Models::new(&own).and_then(|it| it.embedder()).map_err(Failure::usage)?;
        backtest::embed(texts, async |texts| Ok(model.embed("", texts).await.map_err(Failure::failed)?.0)).await
    }
}

#[cfg(not(feature = "server"))]
mod absent {
    use std::collections::BTreeSet;

    use precedent_eval::backtest::{Trial, Vectors};
    use precedent_platform::settings::Settings;

    use crate::exit::Failure;

    pub(crate) struct Judge {
        pub(crate) name: String,
    }

    fn lacking(model: &str) -> Failure {
        Failure::usage(format!("this build of precedent is only a client, and cannot run {model}; use the full one"))
    }

    impl Judge {
        pub(crate) fn new(_: &Settings) -> Result<Self, Failure> {
            Err(lacking("a judge"))
        }

        pub(crate) async fn agrees(&self, _: &Trial, _: &[String]) -> Result<bool, Failure> {
            Err(lacking("a judge"))
        }
    }

    pub(crate) async fn embed(_: &Settings, model: &str, _: BTreeSet<String>) -> Result<Vectors, Failure> {
        Err(lacking(&format!("{model}, which decides the hits")))
    }
}
