//! `precedent check`, which validates the working tree's settings and shows what their rules would find.

mod trial;

use std::collections::HashSet;
use std::path::Path;

use precedent_analysis::{Policy, PolicyError, redact};
use precedent_domain::BaseFile;
use precedent_git::Repository;
use precedent_review::report;
use precedent_text::{count, inline, printable};
use serde_json::json;
use trial::Trial;

use crate::exit::{Exit, Failure};
use crate::{args, checkout, input, output};

/// A settings file may be far smaller. This limit only keeps a wrong file from being read whole.
const MAX_READ_BYTES: usize = 1 << 20;
/// The most matches of one rule that the text lists.
const MAX_LISTED_MATCHES: usize = 20;

/// The paths and contents of settings files, ignore lists and attributes.
type PolicyFiles = Vec<(String, Vec<u8>)>;

pub(crate) async fn run(args: args::Check) -> Result<Exit, Failure> {
    let checkout = Repository::open(Path::new(".")).await?;
    let paths: Vec<_> =
        checkout.working_paths().await?.iter().map(|path| path.to_string_lossy().into_owned()).collect();
    let mut files = read_policy_files(&checkout, &paths).await?;
    let checked = match &args.file {
        Some(file) => vec![add_named_file(&checkout, file, &mut files).await?],
        None => files.iter().map(|(path, _)| path.clone()).filter(|path| BaseFile::is_policy(path)).collect(),
    };
    if checked.is_empty() {
        return Err(Failure::usage("the working tree has no .precedent.toml; `precedent init` writes one"));
    }

    let policy = Policy::read(&files).map_err(|mistake| Failure::usage(describe(&mistake)))?;
    let mistakes: Vec<_> = policy.mistakes().into_iter().filter(|mistake| checked.contains(&mistake.path)).collect();
    if let Some((last, others)) = mistakes.split_last() {
        others.iter().for_each(|mistake| output::print_escaped_message(&format!("error: {}", describe(mistake))));
        return Err(Failure::usage(describe(last)));
    }
    output::print_notes(policy.notes());

    let checked_files: PolicyFiles = files.iter().filter(|(path, _)| checked.contains(path)).cloned().collect();
    let checked_policy = Policy::read(&checked_files).map_err(Failure::usage)?;
    let ids: HashSet<_> = checked_policy.rule_ids().collect();
    let trial = trial::run(&checkout, &paths, &files, &policy, &ids)?;

    let mut ids = Vec::from_iter(ids);
    ids.sort_unstable();
    let Trial { files, ignored, findings } = &trial;
    let json = json!({"checked": checked, "rules": ids, "files": files, "ignored": ignored, "findings": findings});
    output::print_result(args.output.format, &text(&checked, &ids, &trial), json)?;
    Ok(Exit::Complete)
}

async fn read_policy_files(checkout: &Repository, paths: &[String]) -> Result<PolicyFiles, Failure> {
    let mut files = Vec::new();
    for path in paths {
        let is_needed =
            BaseFile::is_policy(path) || matches!(BaseFile::classify(path), Some((BaseFile::Attributes, _)));
        let on_disk = checkout.root().join(path);
        if is_needed && on_disk.is_file() {
            files.push((path.clone(), read(&on_disk).await?));
        }
    }
    Ok(files)
}

/// Puts `file` in the place of its folder's settings, or of the root's if it is outside the checkout. Returns that place.
async fn add_named_file(checkout: &Repository, file: &Path, files: &mut PolicyFiles) -> Result<String, Failure> {
    let [settings_name, _] = BaseFile::POLICY_PATHS;
    let file = if file.is_dir() { &file.join(settings_name) } else { file };
    let content = read(file).await?;
    let own_path = checkout::path_from_root(checkout, Path::new("."), file).unwrap_or_default();
    let folder = &own_path[..own_path.rfind('/').map_or(0, |slash| slash + 1)];
    let path = if BaseFile::is_policy(&own_path) { own_path.clone() } else { format!("{folder}{settings_name}") };
    files.retain(|(other, _)| *other != path);
    files.push((path.clone(), content));
    Ok(path)
}

async fn read(path: &Path) -> Result<Vec<u8>, Failure> {
    let content = input::read(path, MAX_READ_BYTES).await?;
    content.ok_or_else(|| Failure::usage(format!("{} is too large for a settings file", input::display_name(path))))
}

fn describe(PolicyError { path, cause }: &PolicyError) -> String {
    format!("{path}: {}", redact(cause))
}

fn text(checked: &[String], ids: &[&str], Trial { files, ignored, findings }: &Trial) -> String {
    let mut lines = Vec::new();
    for &id in ids {
        let matches: Vec<_> = findings.iter().filter(|finding| finding.kind() == id).collect();
        for finding in matches.iter().take(MAX_LISTED_MATCHES) {
            lines.push(format!("{} {}", report::headline(finding), printable(finding.code.trim())));
        }
        let rest = if matches.len() > MAX_LISTED_MATCHES { "; `--format json` lists them all" } else { "" };
        lines.push(format!("The rule {id} matches {}{rest}.", count(matches.len(), "line")));
    }
    lines.extend(checked.iter().map(|path| format!("Valid: {}", inline(path))));
    let tried = match ids.len() {
        0 => "There is no rule to try".to_owned(),
        rules => format!("Tried {} on {}", count(rules, "rule"), count(*files, "file")),
    };
    lines.push(format!("{tried}. The settings ignore {}.", count(*ignored, "file")));
    lines.join("\n") + "\n"
}
