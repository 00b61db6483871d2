//! Reporting the past bug fixes that a change undoes. No model has a part in this.
//!
//! Whoever has the repository finds them: a client sends them with its request, and a pull request's snapshot is asked
//! once it has been fetched.

use precedent_analysis::fixes::declares_revert;
use precedent_analysis::screen_files;
use precedent_domain::{FileOutcome, Finding, Repo, ReviewBuilder, Stage, UndoneFix};

use super::effort::Choice;
use super::run::ReviewRun;

/// Adds a finding for each undone fix that the change does not own up to, and returns those findings.
pub(super) async fn report_undone_fixes(
    run: &ReviewRun<'_>,
    mut undone: Vec<UndoneFix>,
    choice: &Choice,
    builder: &mut ReviewBuilder,
) -> Vec<Finding> {
    if let Choice::Investigate(investigation) = choice {
        // The step fails only at the deadline, which the next one reports.
        match run.calls.step(Stage::Snapshot, investigation.toolbox.snapshot().undone_fixes()).await {
            Ok(Ok(found)) => undone.extend(found),
            Ok(Err(cause)) => builder.add_failure_note(UndoneFix::NOT_COMPARED, &cause),
            Err(_) => {}
        }
    }
    let is_reviewed =
        |path: &str| builder.files().iter().any(|file| file.path == path && file.outcome != FileOutcome::Skipped);
    let wanted = undone.into_iter().filter(|undone| is_reviewed(&undone.path) && !is_excused(run, undone));
    let findings = wanted.filter_map(|undone| redacted_finding(run, undone));
    let findings: Vec<_> =
        findings.filter(|finding| finding.severity >= run.change.policy.min_severity_for(&finding.path)).collect();
    run.announce_findings(&findings);
    builder.add_findings(findings.clone());
    findings
}

fn is_excused(run: &ReviewRun<'_>, undone: &UndoneFix) -> bool {
    let change = &run.change;
    let declares = |text, is_whole| declares_revert(text, is_whole, &undone.commit, &undone.message);
    change.policy.disables(UndoneFix::RULE_ID, &undone.path)
        || change.commit_messages.iter().any(|message| declares(message, change.commit_messages.len() == 1))
        || [&change.title, &change.description].into_iter().any(|text| declares(text, true))
}

fn redacted_finding(run: &ReviewRun<'_>, mut undone: UndoneFix) -> Option<Finding> {
    let UndoneFix { path, code, message, edit, .. } = &mut undone;
    let files = [&mut *code, &mut edit.old, &mut edit.new].map(|text| (path.as_str(), text));
    screen_files(files.into(), vec![&mut *message], &run.change.policy).ok()?;
    // The change's own analysis knows the secrets that only their surroundings give away.
    for text in [code, message, &mut edit.old, &mut edit.new] {
        *text = run.change.redactor.seal(std::mem::take(text)).into();
    }
    Some(undone.into_finding(run.repo.map(Repo::to_string).unwrap_or_default()))
}
