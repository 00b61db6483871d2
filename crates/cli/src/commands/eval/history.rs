//! `precedent eval history`, which replays a team's review comments as a backtest.

use std::collections::{BTreeMap, BTreeSet};

use precedent_analysis::{Policy, screen_comment};
use precedent_domain::Repo;
use precedent_eval::backtest::Backtest;
use precedent_forge::export::ParsedExport;
use precedent_settings::Settings;
use precedent_text::count;

use super::shared::print_report;
use crate::args::EvalHistory;
use crate::client::GatewayClient;
use crate::evaluation::judge::Judge;
use crate::evaluation::{backtest, judged_reviews};
use crate::exit::{Exit, Failure};
use crate::history::{CheckoutPolicy, read_comments};
use crate::input;

pub(super) async fn run(args: &EvalHistory, settings: &Settings) -> Result<Exit, Failure> {
    let file = input::display_name(&args.file);
    let backtest = plan(screen(read_comments(&args.file).await?).await?, &file, args.limit.get())?;
    // The judge is set up first, so that a mistake in its settings shows before the long work.
    let judge = args.judge.map(|_| Judge::independent(settings)).transpose()?;
    let gateway = GatewayClient::new(settings)?;

    let mut report = backtest::run(&gateway, &backtest, &file, settings).await?;
    if let Some((judge, hunks)) = judge.zip(args.judge) {
        judged_reviews::run(&gateway, judge, backtest.judge_trials(hunks.get()), args.repo.clone(), &mut report).await;
    }
    print_report(&report, &report.page(), report.complete, &args.report)
}

/// Redacts the comments, and leaves out those on ignored files, as an import would.
async fn screen(mut export: ParsedExport) -> Result<ParsedExport, Failure> {
    let unnamed: Repo = "unnamed".parse().map_err(Failure::usage)?;
    let repos: BTreeSet<_> = export.comments.iter().map(|(repo, _)| repo.as_ref().unwrap_or(&unnamed)).collect();
    let checkout_policy = CheckoutPolicy::read(repos.clone()).await?;
    let mut policies = BTreeMap::new();
    for repo in repos {
        policies.insert(repo.clone(), Policy::read(&checkout_policy.files_for(repo)).map_err(Failure::usage)?);
    }
    export
        .comments
        .retain_mut(|(repo, comment)| screen_comment(comment, &policies[repo.as_ref().unwrap_or(&unnamed)]).is_ok());
    Ok(export)
}

/// Makes a backtest of the comments, and refuses them if they give it no query.
fn plan(
    ParsedExport { comments, bad_rows, .. }: ParsedExport,
    file: &str,
    max_queries: usize,
) -> Result<Backtest, Failure> {
    let comments_with_repo = comments
        .into_iter()
        .map(|(repo, comment)| (repo.map_or("unnamed".to_owned(), |repo| repo.to_string()), comment))
        .collect();
    let mut backtest = Backtest::new(comments_with_repo, max_queries);
    if let Some(first) = bad_rows.first() {
        let rows = count(bad_rows.len(), "bad row");
        backtest.notes.push(format!("Left out {rows}. The first is on line {}: {}.", first.line, first.cause));
    }
    if backtest.test_query_count() == 0 {
        let needs = "reviewers' comments on several pull requests, each with `diff_hunk`, `created_at` and `html_url`";
        let message =
            format!("{file} has too little to test on; a backtest needs {needs}. {}", backtest.notes.join(" "));
        return Err(Failure::usage(message.trim_end()));
    }
    Ok(backtest)
}
