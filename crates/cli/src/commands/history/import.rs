//! `precedent history import`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use precedent_forge::Repo;
use precedent_forge::export::{BadRow, Export, ExportError, MAX_EXPORT_BYTES, read_export};
use precedent_platform::terminal;
use precedent_review::report;
use serde_json::json;

use super::this_repo;
use super::upload::{Upload, name_bad_rows, stopped};
use crate::args::Format;
use crate::exit::Failure;
use crate::gateway::Gateway;
use crate::{input, output};

pub(crate) async fn read_comments(path: &Path) -> Result<Export, Failure> {
    let bytes = input::read(path, MAX_EXPORT_BYTES).await?.ok_or(ExportError::TooLarge);
    let export = bytes.and_then(|bytes| read_export(&bytes));
    export.map_err(|cause| Failure::usage(format!("cannot read the comments in {}: {cause}", input::name(path))))
}

pub(super) async fn run(gateway: &Gateway, path: &Path, chosen: Option<Repo>, format: Format) -> Result<(), Failure> {
    let Export { comments, bad_rows } = read_comments(path).await?;
    let (total, here, mut by_repo) = (comments.len(), this_repo().await, BTreeMap::<Repo, Vec<_>>::new());
    let named: BTreeSet<_> = comments.iter().filter_map(|(repo, _)| repo.clone()).collect();
    let unless_named = if named.is_empty() { here.as_ref() } else { named.first().filter(|_| named.len() == 1) };
    for (linked, comment) in comments {
        let unnamed =
            || Failure::usage(format!("comment {} has no link that names its repository; give --repo", comment.id));
        let repo = chosen.clone().or(linked).or_else(|| unless_named.cloned()).ok_or_else(unnamed)?;
        by_repo.entry(repo).or_default().push(comment);
    }
    let elsewhere = here.filter(|here| chosen.is_none() && !by_repo.is_empty() && !by_repo.contains_key(here));
    let (bar, mut repos) =
        (terminal::progress_bar(total as u64, "Importing [{bar:25}] {pos}/{len} comments"), Vec::new());
    for (repo, comments) in by_repo {
        let mut upload = Upload::to(&repo);
        let sent = upload.send(gateway, comments, |sent| bar.inc(sent)).await;
        sent.map_err(|failure| stopped(bar.position(), total, "comment", failure))?;
        repos.push(upload);
    }

    let rejected = bad_rows.iter().map(|BadRow { row, line, cause }| json!({"row": row, "line": line, "cause": cause}));
    output::result(
        format,
        || {
            if repos.is_empty() {
                "No comments were imported.\n".to_owned()
            } else {
                repos.iter().map(Upload::describe).collect()
            }
        },
        || report::versioned(json!({"repos": repos, "rejected": rejected.collect::<Vec<_>>()})),
    )?;
    if let Some(here) = elsewhere {
        output::tell(&format!("This checkout is {here}. For its reviews to recall these, import with --repo {here}."));
    }
    let named = bad_rows.iter().map(|BadRow { row, line, cause }| format!("row {row} (line {line}): {cause}"));
    name_bad_rows(named.collect(), &input::name(path))
}
