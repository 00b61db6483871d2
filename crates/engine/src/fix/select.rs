//! Choosing the code that the generator sees when it writes a patch: files, then their elements, then lines.

use precedent_domain::Error;
use precedent_repair::{ElementStrategy, FileStrategy, LineStrategy, Recipe, RepairTask, Selection};
use tokio::task::block_in_place;

use super::request::ValidFixRequest;
use super::run::FixRun;

/// Follows the request's recipe. `picked_files` is the generator's choice of files, if ranking has already asked for it.
pub(super) async fn select_context<'a>(
    run: &mut FixRun<'_>,
    request: &'a ValidFixRequest,
    picked_files: Option<Vec<usize>>,
) -> Result<Selection<'a>, Error> {
    let Recipe(files, elements, lines) = request.recipe;
    let task = request.task();
    let shortlist = request.shortlist();
    if files == FileStrategy::None || shortlist.is_empty() {
        return Ok(Selection::empty());
    }

    let mut selection = block_in_place(|| Selection::new(task.problem, &request.sources, &request.locations));
    if files == FileStrategy::Imports {
        block_in_place(|| selection.add_import_neighbours());
    } else if files == FileStrategy::Model && shortlist.len() > selection.paths().count() {
        let picked_files = match picked_files {
            Some(picked_files) => picked_files,
            None => {
                let summaries = block_in_place(|| task.file_summaries(shortlist));
                run.pick_files(&task, &selection, shortlist, &summaries).await?
            }
        };
        block_in_place(|| selection.add_ranked_files(&picked_files));
    }
    block_in_place(|| selection.apply_strategies(elements, lines));

    let mut choices = Vec::new();
    if elements == ElementStrategy::Model && selection.has_non_primary_elements() {
        let make_prompt = |max_bytes| task.elements_prompt(&selection, max_bytes);
        choices.extend(run.ask_to_choose("elements", make_prompt, RepairTask::read_elements).await?);
    }
    if lines == LineStrategy::Model {
        let make_prompt = |max_bytes| task.lines_prompt(&selection, max_bytes);
        choices.extend(run.ask_to_choose("lines", make_prompt, RepairTask::read_lines).await?);
    }
    selection.add_model_choices(&choices);
    run.notes.append(&mut selection.notes);
    Ok(selection)
}
