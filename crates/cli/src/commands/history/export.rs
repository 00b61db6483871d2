//! `precedent history export`, which prints the stored comments one page at a time.

use precedent_domain::{Fix, ReviewComment};
use precedent_forge::to_export_row;
use precedent_proto::v1::ExportHistoryRequest;
use precedent_text::without_runner_commands;
use serde_json::{Value, json};

use crate::args::{ExportFormat, HistoryExport};
use crate::client::{GatewayClient, Rpc};
use crate::exit::Failure;
use crate::history::stored_repos;
use crate::output;

/// The JSON escape for `[`. It keeps a CI runner from taking text in a comment for one of its own commands.
const ESCAPED_BRACKET: &str = "\\u005b";

pub(super) async fn run(args: HistoryExport, gateway: &GatewayClient) -> Result<(), Failure> {
    let to_row = |repo: &str, comment: ReviewComment| {
        if args.triples { triple(repo, comment) } else { Some(to_export_row(repo, comment)) }
    };
    let mut printer = RowPrinter { format: args.format, printed_rows: 0 };
    for stats in stored_repos(gateway, args.repo.as_ref()).await? {
        let mut page_token = String::new();
        loop {
            let request = ExportHistoryRequest { repo: stats.repo.clone(), page_token };
            let page = gateway.call(Rpc::export_history, request).await?;
            printer.print(page.comments.into_iter().filter_map(|comment| to_row(&stats.repo, comment.into())))?;
            page_token = page.next_page_token;
            if page_token.is_empty() {
                break;
            }
        }
    }
    if printer.printed_rows == 0 {
        let no_triples = "No thread has a known fix. `history sync` finds them.";
        output::print_message(if args.triples { no_triples } else { "No comments are stored." });
    }
    printer.finish()
}

/// Returns a comment with its known fix, as `eval refine` and the fine-tuning recipe read it.
fn triple(repo: &str, comment: ReviewComment) -> Option<Value> {
    let ReviewComment { id, url, path, body, fix, .. } = comment;
    let Fix { old, new } = fix?;
    Some(json!({"id": id, "url": url, "repo": repo, "path": path, "old": old, "comment": body, "new": new}))
}

/// A printer of rows that arrive in several pages, as JSON Lines or as one array.
struct RowPrinter {
    format: ExportFormat,
    printed_rows: usize,
}

impl RowPrinter {
    fn print(&mut self, rows: impl Iterator<Item = Value>) -> Result<(), Failure> {
        let mut text = String::new();
        for row in rows {
            text += &match self.format {
                ExportFormat::Jsonl => format!("{row}\n"),
                ExportFormat::Json if self.printed_rows == 0 => format!("[\n{row}"),
                ExportFormat::Json => format!(",\n{row}"),
            };
            self.printed_rows += 1;
        }
        output::print_raw(without_runner_commands(&text, ESCAPED_BRACKET))
    }

    fn finish(self) -> Result<(), Failure> {
        match self.format {
            ExportFormat::Jsonl => Ok(()),
            ExportFormat::Json if self.printed_rows == 0 => output::print_raw("[]\n"),
            ExportFormat::Json => output::print_raw("\n]\n"),
        }
    }
}
