//! `precedent eval history`.

use std::collections::BTreeSet;

use futures::{StreamExt, TryStreamExt};
use precedent_eval::backtest::{Backtest, HIT_MODEL, Vectors};
use precedent_forge::export::Export;
use precedent_platform::settings::Settings;
use precedent_platform::terminal;
use precedent_proto::v1::EmbedTextsRequest;
use precedent_review::report;
use precedent_text::count;

use super::{judge, own_models};
use crate::commands::history::read_comments;
use crate::exit::{Exit, Failure};
use crate::gateway::Gateway;
use crate::{args, files, input, output};

const TEXTS_PER_CALL: usize = 128;

pub(super) async fn run(options: &args::Backtest, settings: &Settings) -> Result<Exit, Failure> {
    let (file, Export { comments, bad_rows }) = (input::name(&options.file), read_comments(&options.file).await?);
    let comments = comments.into_iter().map(|(repo, it)| (repo.map_or("unnamed".to_owned(), |it| it.to_string()), it));
    let mut backtest = Backtest::new(comments.collect(), options.limit.get());
    if let Some(first) = bad_rows.first() {
        backtest.notes.push(format!(
            "Left out {}. The first is on line {}: {}.",
            count(bad_rows.len(), "bad row"),
            first.line,
            first.cause
        ));
    }
    if backtest.queries() == 0 {
        let needs = "reviewers' comments on several pull requests, each with `diff_hunk`, `created_at` and `html_url`";
        return Err(Failure::usage(
            format!("{file} has too little to test on; a backtest needs {needs}. {}", backtest.notes.join(" "))
                .trim_end(),
        ));
    }
    let judge =
        options.judge.map(|count| own_models::Judge::new(settings).map(|judge| (judge, count.get()))).transpose()?;
    let gateway = Gateway::new(settings)?;
    let ask = async |texts| {
        let gateway = gateway.afresh(settings);
        gateway.in_time(gateway.call(EmbedTextsRequest { texts }, async |to, it| to.embed_texts(it).await)).await
    };
    let model = ask(Vec::new()).await?.model;
    let ruler = match model == HIT_MODEL {
        true => None,
        false => Some(own_models::embed(settings, HIT_MODEL, backtest.proses()).await?),
    };
    let vectors = embed(backtest.texts(), async |texts| match ask(texts).await? {
        answer if answer.model == model => Ok(answer.vectors.into_iter().map(|it| it.values).collect()),
        _ => Err(Failure::failed("the gateway's embedding model changed during the backtest")),
    });
    let vectors = vectors.await?;
    let mut result =
        backtest.run(&file, &model, &vectors, ruler.as_ref().unwrap_or(&vectors), settings.history.recall_floor.0);
    if let Some((judge, count)) = judge {
        let reviews = judge::Reviews { gateway: &gateway, settings, judge };
        reviews.run(backtest.trials(count), options.repo.clone(), &mut result).await;
    }
    output::result(options.output.format, || result.page().text(), || report::versioned(&result))?;
    if let Some(path) = &options.html {
        files::write(path, result.page().html().as_bytes())?;
    }
    Ok(if result.complete { Exit::Complete } else { Exit::Incomplete })
}

pub(super) async fn embed(
    texts: BTreeSet<String>,
    call: impl AsyncFn(Vec<String>) -> Result<Vec<Vec<f32>>, Failure>,
) -> Result<Vectors, Failure> {
    let (texts, mut vectors) = (Vec::from_iter(texts), Vectors::new());
    let bar = terminal::progress_bar(texts.len() as u64, "{spinner} Embedding [{bar:25}] {pos}/{len} texts, {elapsed}");
    let calls = futures::stream::iter(texts.chunks(TEXTS_PER_CALL))
        .map(async |it| call(it.to_vec()).await.map(|all| (it, all)));
    let mut calls = calls.buffer_unordered(2);
    while let Some((texts, more)) = calls.try_next().await? {
        vectors.extend(texts.iter().cloned().zip(more));
        bar.inc(texts.len() as u64);
    }
    Ok(vectors)
}
