//! `precedent history stats`, `forget` and `reindex`.

use precedent_forge::Repo;
use precedent_platform::terminal;
use precedent_proto::v1::{ForgetHistoryRequest, ForgetHistoryResponse, HistoryStats, ReindexHistoryRequest};
use precedent_review::report;
use precedent_text::{count, inline, printable};
use serde_json::json;

use super::stored;
use super::upload::stopped;
use crate::args::Format;
use crate::exit::Failure;
use crate::gateway::Gateway;
use crate::output;

const THREADS_PER_CALL: u32 = 512;
const NOTHING: &str = "No history is stored.\n";

pub(super) async fn stats(gateway: &Gateway, repo: Option<Repo>, format: Format) -> Result<(), Failure> {
    let all = stored(gateway, repo.as_ref(), false).await?;
    let describe = |it: &HistoryStats| {
        let HistoryStats { repo, indexed, acted_on, fixes, accepted, dismissed, .. } = it;
        let (comments, threads) = (count(it.comments as usize, "comment"), count(it.threads as usize, "thread"));
        let is_behind = it.threads > 0 && (it.indexed != it.threads || it.model != all.model);
        let lines = [
            Some(format!("{repo}: {comments}, {threads}")),
            Some(format!("{acted_on} acted on, {fixes} with a known fix")),
            Some(format!(
                "{indexed} indexed for {}{}",
                all.model,
                if is_behind { "; run `precedent history reindex`" } else { "" }
            )),
            Some(format!("findings: {accepted} accepted, {dismissed} dismissed")),
            (!it.synced_at.is_empty()).then(|| format!("last synced at {}", it.synced_at)),
        ];
        lines.iter().flatten().map(|line| inline(line)).collect::<Vec<_>>().join("\n  ") + "\n"
    };
    let repos = all.repos.iter().map(|it| {
        json!({
            "repo": it.repo, "comments": it.comments, "threads": it.threads, "indexed": it.indexed, "acted_on": it.acted_on,
            "fixes": it.fixes, "accepted": it.accepted, "dismissed": it.dismissed, "model": it.model, "synced_at": it.synced_at,
        })
    });
    output::result(
        format,
        || if all.repos.is_empty() { NOTHING.to_owned() } else { all.repos.iter().map(describe).collect() },
        || report::versioned(json!({"model": all.model, "repos": repos.collect::<Vec<_>>()})),
    )
}

pub(super) async fn forget(
    gateway: &Gateway,
    repo: Option<Repo>,
    author: Option<String>,
    undo: bool,
    format: Format,
) -> Result<(), Failure> {
    let whose = author.as_ref().map(|author| format!(" by {author}")).unwrap_or_default();
    let whose =
        printable(&format!("{whose} in {}", repo.as_ref().map_or("the repositories that you may use", Repo::as_str)));
    let more = if author.is_none() { ", and any results and feedback" } else { "" };
    let request = ForgetHistoryRequest {
        repo: repo.as_ref().map(Repo::to_string).unwrap_or_default(),
        author: author.unwrap_or_default(),
        undo,
    };
    let ForgetHistoryResponse { deleted, still_forgotten } =
        gateway.call(request, async |to, it| to.forget_history(it).await).await?;
    if deleted == 0 && !undo {
        output::tell(&format!(
            "No comments{whose} were stored. Check the names: `history stats` lists the repositories."
        ));
    }
    output::result(
        format,
        || match (undo, still_forgotten) {
            (false, _) => format!(
                "Deleted {}{whose}{more}. Imports and syncs now leave such comments out.\n",
                count(deleted as usize, "comment")
            ),
            (true, false) => format!("Comments{whose} can be imported again.\n"),
            (true, true) => format!(
                "Some comments{whose} are still forgotten. Undo with the flags that they were forgotten with.\n"
            ),
        },
        || report::versioned(json!({"deleted": deleted, "forgotten": !undo || still_forgotten})),
    )
}

pub(super) async fn reindex(gateway: &Gateway, repo: Option<Repo>, format: Format) -> Result<(), Failure> {
    let all = stored(gateway, repo.as_ref(), true).await?.repos;
    let total = all.iter().map(|it| it.threads as usize).sum();
    let (bar, mut text, mut repos) =
        (terminal::progress_bar(total as u64, "Indexing [{bar:25}] {pos}/{len} threads"), String::new(), Vec::new());
    for HistoryStats { repo, threads, .. } in all {
        let (mut page_token, mut indexed) = (String::new(), 0);
        let model = loop {
            let request = ReindexHistoryRequest { repo: repo.clone(), page_size: THREADS_PER_CALL, page_token };
            let page = gateway.call(request, async |to, it| to.reindex_history(it).await).await;
            let page = page.map_err(|failure| stopped(bar.position(), total, "thread", failure))?;
            bar.inc(page.threads.into());
            (page_token, indexed) = (page.next_page_token, indexed + page.indexed);
            if page_token.is_empty() {
                break page.model;
            }
        };
        text += &(inline(&format!(
            "{repo}: {} stored, {indexed} newly indexed for {model}.",
            count(threads as usize, "thread")
        )) + "\n");
        repos.push(json!({"repo": repo, "threads": threads, "indexed": indexed, "model": model}));
    }
    output::result(
        format,
        || if text.is_empty() { NOTHING.to_owned() } else { text },
        || report::versioned(json!({"repos": repos})),
    )
}
