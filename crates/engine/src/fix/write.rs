//! Asking the generator for a patch, and applying it to the request's files.

use precedent_domain::{Error, ErrorKind};
use precedent_prompt::Prompt;
use precedent_repair::{EditedFile, Selection, read_patch};
use tokio::task::block_in_place;

use super::request::ValidFixRequest;
use super::run::FixRun;

/// The answer may take an eighth of the window, up to this many tokens.
const MAX_PATCH_TOKENS: u32 = 2048;

/// The files as a patch leaves them, or the reason why the generator's answer is withheld.
pub(super) type PatchOutcome = Result<Vec<EditedFile>, String>;

pub(super) async fn write_patch(
    run: &mut FixRun<'_>,
    request: &ValidFixRequest,
    selection: &Selection<'_>,
) -> Result<PatchOutcome, Error> {
    let max_tokens = MAX_PATCH_TOKENS.min(run.window / 8);
    let make_prompt = |max_bytes| {
        let (prompt, is_truncated) = request.task().patch_prompt(selection, max_bytes);
        (Prompt { max_tokens, ..prompt }, is_truncated)
    };
    let (prompt, is_truncated) = run.model.uncached.fit_prompt(make_prompt).await?;
    if is_truncated {
        run.notes.push("The least relevant code did not fit the model's window.".to_owned());
    }

    // A patch is never cached, because whoever asks again wants another.
    match run.model.uncached.generate(prompt).await {
        Ok(reply) => Ok(block_in_place(|| apply_answer(&reply.value, request, selection))),
        Err(error) if error.kind == ErrorKind::BadAnswer => Ok(Err(error.message)),
        Err(error) => Err(error),
    }
}

/// Applies an answer to the files. Where it does not say which file it means, those that the model saw are tried first.
fn apply_answer(answer: &str, request: &ValidFixRequest, selection: &Selection<'_>) -> PatchOutcome {
    let index_of = |path: &str| request.sources.iter().position(|source| source.path == path);
    let shown: Vec<_> = selection.paths().filter_map(index_of).collect();
    let others = (0..request.sources.len()).filter(|index| !shown.contains(index));
    let order: Vec<_> = shown.iter().copied().chain(others).collect();

    let (sources, originals) = request.files_in_order(&order);
    read_patch(answer, &sources, &originals).map_err(|error| error.to_string())
}
