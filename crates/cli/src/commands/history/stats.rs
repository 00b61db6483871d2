//! `precedent history stats`, which counts the stored comments, threads and feedback.

use precedent_proto::v1::{GetHistoryStatsResponse, HistoryStats};
use precedent_text::{count, inline};
use serde_json::{Value, json};

use crate::args::HistoryScope;
use crate::client::GatewayClient;
use crate::exit::Failure;
use crate::history::fetch_stats;
use crate::output;

pub(super) const NO_HISTORY_TEXT: &str = "No history is stored.\n";

pub(super) async fn run(args: HistoryScope, gateway: &GatewayClient) -> Result<(), Failure> {
    let GetHistoryStatsResponse { model, repos } = fetch_stats(gateway, args.repo.as_ref()).await?;
    let text = if repos.is_empty() {
        NO_HISTORY_TEXT.to_owned()
    } else {
        repos.iter().map(|stats| describe(stats, &model)).collect()
    };
    let rows: Vec<Value> = repos.iter().map(to_json).collect();
    output::print_result(args.common.output.format, &text, json!({"model": model, "repos": rows}))
}

/// Describes one repository. `current_model` is the embedding model that the gateway uses at present.
fn describe(stats: &HistoryStats, current_model: &str) -> String {
    let HistoryStats { repo, indexed, acted_on, fixes, accepted, dismissed, .. } = stats;
    let comments = count(stats.comments as usize, "comment");
    let threads = count(stats.threads as usize, "thread");
    let needs_reindex = stats.threads > 0 && (stats.indexed != stats.threads || stats.model != current_model);
    let advice = if needs_reindex { "; run `precedent history reindex`" } else { "" };
    let mut lines = vec![
        format!("{repo}: {comments}, {threads}"),
        format!("{acted_on} acted on, {fixes} with a known fix"),
        format!("{indexed} indexed for {current_model}{advice}"),
        format!("findings: {accepted} accepted, {dismissed} dismissed"),
    ];
    if !stats.synced_at.is_empty() {
        lines.push(format!("last synced at {}", stats.synced_at));
    }
    let escaped: Vec<String> = lines.iter().map(|line| inline(line)).collect();
    escaped.join("\n  ") + "\n"
}

fn to_json(stats: &HistoryStats) -> Value {
    json!({
        "repo": stats.repo,
        "comments": stats.comments,
        "threads": stats.threads,
        "indexed": stats.indexed,
        "acted_on": stats.acted_on,
        "fixes": stats.fixes,
        "accepted": stats.accepted,
        "dismissed": stats.dismissed,
        "model": stats.model,
        "synced_at": stats.synced_at,
    })
}
