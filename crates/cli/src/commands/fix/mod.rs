//! `precedent fix`.

mod place;

use std::collections::{BTreeMap, BTreeSet};
use std::io::IsTerminal;
use std::path::Path;

use precedent_platform::settings::Settings;
use precedent_proto::v1::{FixRequest, FixResponse};
use precedent_repair::SHORTLIST;
use precedent_review::report;
use precedent_text::{abbreviate, count, inline, printable};
use precedent_wire::decode;
use serde_json::{Value, json};

use crate::args::{Fix, Format};
use crate::exit::{Exit, Failure};
use crate::gateway::Gateway;
use crate::git::Checkout;
use crate::repair::{self, Attempt, Outcome, Repair, Tester, Workspace};
use crate::{input, output};

const MAX_PROBLEM_BYTES: usize = 16 << 20;
/// Of a longer text, the start and the end are used. A log says what ran, and then what went wrong.
const USED_BYTES: (usize, usize) = (32 << 10, 96 << 10);
const LISTED_FILES: usize = 20;

pub(crate) async fn run(args: Fix, settings: &Settings) -> Result<Exit, Failure> {
    let gateway = Gateway::new(settings)?;
    gateway.in_time(fix(&args, &gateway)).await
}

async fn fix(args: &Fix, gateway: &Gateway) -> Result<Exit, Failure> {
    let mut problem = read_problem(args.problem.as_deref()).await?;
    let checkout = Checkout::at(".".as_ref()).await?;
    let workspace = Workspace {
        root: checkout.root.canonicalize().map_err(Failure::usage)?,
        paths: checkout.working_paths().await?,
    };
    let tree = tokio::task::block_in_place(|| workspace.read())?;
    let mut places =
        args.at.iter().map(|it| place::named(it, &workspace.root, &tree)).collect::<Result<Vec<_>, _>>()?;
    if let Some((review, fingerprint)) = args.review.as_ref().zip(args.finding.as_ref()) {
        let (words, place) = place::of_finding(gateway, review, fingerprint, &tree).await?;
        problem = format!("{words}\n\n{problem}");
        places.push(place);
    }
    let here = std::env::current_dir().map_err(Failure::usage)?;
    let folder = here.strip_prefix(&workspace.root).unwrap_or("".as_ref());
    let tester = args.test.as_deref().map(|command| Tester {
        workspace: &workspace,
        command,
        folder,
        timeout: args.test_timeout.0,
    });
    if let Some(tester) = &tester {
        problem += &first_failure(tester).await?;
    }

    let ranking = tokio::task::block_in_place(|| tree.rank(&problem, &places));
    let best = Vec::from_iter(ranking.iter().take(SHORTLIST).map(|&file| tree.sources[file].path.clone()));
    if args.no_model {
        return list(&FixResponse { ranking: best, ..FixResponse::default() }, args.output.format);
    }
    let repo = match &args.repo {
        Some(repo) => repo.to_string(),
        None => checkout.repo().await?.to_string(),
    };
    let base_files = checkout.default_base_files(best.iter().map(String::as_str)).await?;
    let request = FixRequest { problem, places, repo, base_files, ..FixRequest::default() };
    let repair = Repair {
        gateway,
        tree: &tree,
        ranking: &ranking,
        request,
        workspace: Some(&workspace),
        tester: tester.as_ref(),
    };
    if args.locate_only {
        return list(&repair.locate().await?, args.output.format);
    }
    output::tell("Asking for a patch");
    let attempts = repair.run(args.recipe, args.attempts, tell).await?;
    let offered = attempts.last().filter(|it| it.is_offered());
    // The patch is shown even if it cannot be written, so that the model's work is not lost.
    let written = offered.filter(|_| args.apply).map(|it| workspace.apply(&tree, &it.answer.edited));
    conclude(&attempts, matches!(written, Some(Ok(()))), args.output.format)?;
    written.transpose()?;
    Ok(if offered.is_some() { Exit::Complete } else { Exit::Negative })
}

async fn read_problem(path: Option<&Path>) -> Result<String, Failure> {
    let Some(path) = path else { return Ok(String::new()) };
    let unusable = |cause: &str| Failure::usage(format!("{} {cause}", input::name(path)));
    let too_large = || unusable("is over the limit of 16 MiB");
    let bytes = input::read(path, MAX_PROBLEM_BYTES).await?.ok_or_else(too_large)?;
    let bytes = precedent_text::unpack(&bytes, MAX_PROBLEM_BYTES)
        .map_err(|it| unusable(&format!("cannot be unpacked: {it}")))?;
    if bytes.len() > MAX_PROBLEM_BYTES {
        return Err(too_large());
    }
    let text = precedent_text::decode(&bytes).replace("\r\n", "\n").replace('\r', "\n");
    // A log may have a stray NUL. A program or a picture has many.
    let is_binary = text.matches('\0').count() > 2 + text.len() / 1000;
    let text = anstream::adapter::strip_str(text.replace('\0', "").trim()).to_string();
    if text.is_empty() || is_binary {
        return Err(unusable("holds no text"));
    }
    let (head, tail) =
        (text.floor_char_boundary(USED_BYTES.0), text.ceil_char_boundary(text.len().saturating_sub(USED_BYTES.1)));
    Ok(if head < tail { format!("{}\n...\n{}", &text[..head], &text[tail..]) } else { text })
}

/// What the test says before any patch, as an addition to the problem.
async fn first_failure(tester: &Tester<'_>) -> Result<String, Failure> {
    output::tell("Checking that the test fails");
    let run = tester.run(&[]).await?;
    let output = run
        .failure
        .ok_or_else(|| Failure::usage("the test passes without a patch, so it could not tell a good one"))?;
    if run.is_unrunnable {
        return Err(Failure::usage(format!(
            "the test cannot run in a copy without ignored files and .git: {}",
            inline(&output)
        )));
    }
    output::tell(&inline(&format!("It fails: {}", last_words(&output))));
    Ok(format!("\n\nA test fails:\n{}", anstream::adapter::strip_str(&output)))
}

fn usage<'a>(answers: impl IntoIterator<Item = &'a FixResponse>) -> Value {
    json!(BTreeMap::from_iter(repair::usage(answers).into_iter().map(|(stage, it)| (stage, decode::usage(it)))))
}

fn list(answer: &FixResponse, format: Format) -> Result<Exit, Failure> {
    let files = || answer.ranking.iter().take(LISTED_FILES);
    let json = || json!({"files": Value::from_iter(files().map(|path| json!({"path": path}))), "notes": answer.notes, "usage": usage([answer])});
    answer.notes.iter().filter(|_| format == Format::Text).for_each(|note| output::tell(&inline(note)));
    output::result(format, || files().map(|path| inline(path) + "\n").collect(), || report::versioned(json()))?;
    Ok(Exit::Complete)
}

/// The end of a test's output, and how it ended.
fn last_words(output: &str) -> String {
    abbreviate(&Vec::from_iter(output.lines().rev().take(2)).into_iter().rev().collect::<Vec<_>>().join(" "), 200)
}

fn tell(number: usize, Attempt { recipe, outcome, cause, .. }: &Attempt) {
    let what = match outcome {
        Outcome::Passed => "the test passes".to_owned(),
        Outcome::Untested => "a patch".to_owned(),
        Outcome::Failed => format!("the test still fails: {}", last_words(cause)),
        Outcome::Withheld => format!("no patch: {cause}"),
    };
    output::tell(&inline(&format!("Attempt {number} ({recipe}): {what}")));
}

/// Only a patch goes to standard output, so that it can be piped to `git apply`.
fn conclude(attempts: &[Attempt], is_applied: bool, format: Format) -> Result<(), Failure> {
    let (offered, notes) = (
        attempts.last().filter(|it| it.is_offered()),
        BTreeSet::from_iter(attempts.iter().flat_map(|it| &it.answer.notes)),
    );
    let (is_tested, text) = (offered.is_some_and(|it| it.outcome == Outcome::Passed), |it: &Attempt| {
        String::from_utf8_lossy(&it.answer.patch).into_owned()
    });
    if format == Format::Json {
        let attempt = |it: &Attempt| json!({"recipe": it.recipe.to_string(), "outcome": it.outcome, "cause": it.cause, "patch": text(it), "context_files": it.answer.context_files});
        let files = offered.iter().flat_map(|it| &it.answer.edited).map(|it| json!({"path": it.path}));
        return output::plain(&report::versioned(json!({
            "patch": offered.map(text), "files": Value::from_iter(files), "tested": is_tested, "applied": is_applied,
            "attempts": Value::from_iter(attempts.iter().map(attempt)), "notes": notes, "usage": usage(attempts.iter().map(|it| &it.answer)),
        })));
    }
    notes.iter().for_each(|note| output::tell(&inline(note)));
    let Some(offered) = offered else {
        output::tell(&format!("No patch after {}.", count(attempts.len(), "attempt")));
        return Ok(());
    };
    if std::io::stdout().is_terminal() {
        output::plain(&printable(&text(offered)))
    } else {
        output::plain(&offered.answer.patch)
    }?;
    let verdict = if is_tested {
        "The test failed before this patch, and passes with it."
    } else {
        "This patch has not been tested."
    };
    output::tell(&format!(
        "{verdict} {}",
        if is_applied { "It has been applied." } else { "It has not been applied." }
    ));
    Ok(())
}
