//! `precedent history export`.

use precedent_forge::{Repo, write_row};
use precedent_history::{Fix, ReviewComment};
use precedent_proto::v1::ExportHistoryRequest;
use precedent_text::without_runner_commands;
use serde_json::{Value, json};

use super::stored;
use crate::args::ExportFormat;
use crate::exit::Failure;
use crate::gateway::Gateway;
use crate::output;

/// As `eval refine` and the fine-tuning recipe read it.
fn triple(repo: &str, comment: ReviewComment) -> Option<Value> {
    let ReviewComment { id, url, path, body, fix, .. } = comment;
    fix.map(|Fix { old, new }| json!({"id": id, "url": url, "repo": repo, "path": path, "old": old, "comment": body, "new": new}))
}

/// Each page is written as it comes.
pub(super) async fn run(
    gateway: &Gateway,
    repo: Option<Repo>,
    triples: bool,
    format: ExportFormat,
) -> Result<(), Failure> {
    let mut rows = 0;
    for repo in stored(gateway, repo.as_ref(), true).await?.repos.into_iter().map(|it| it.repo) {
        let mut next = Some(String::new());
        while let Some(page_token) = next {
            let request = ExportHistoryRequest { repo: repo.clone(), page_token };
            let (page, mut text) =
                (gateway.call(request, async |to, it| to.export_history(it).await).await?, String::new());
            let comments = page.comments.into_iter().map(ReviewComment::from);
            for row in comments.filter_map(|it| if triples { triple(&repo, it) } else { Some(write_row(&repo, it)) }) {
                text += &match (format, rows) {
                    (ExportFormat::Jsonl, _) => format!("{row}\n"),
                    (ExportFormat::Json, 0) => format!("[\n{row}"),
                    (ExportFormat::Json, _) => format!(",\n{row}"),
                };
                rows += 1;
            }
            output::plain(&without_runner_commands(&text, "\\u005b"))?;
            next = Some(page.next_page_token).filter(|token| !token.is_empty());
        }
    }
    if rows == 0 {
        output::tell(if triples {
            "No thread has a known fix. `history sync` finds them."
        } else {
            "No comments are stored."
        });
    }
    if format == ExportFormat::Json { output::plain(if rows == 0 { "[]\n" } else { "\n]\n" }) } else { Ok(()) }
}
