//! `precedent init`, which writes a settings file in which every key is a comment.

use std::path::{Path, PathBuf};

use precedent_domain::BaseFile;
use precedent_git::Repository;
use precedent_text::inline;

use crate::exit::{Exit, Failure};
use crate::{checkout, files, output};

const FOLDER_TEMPLATE: &str = include_str!("../../templates/folder.toml");
/// The keys that count only at a repository's root.
const ROOT_KEYS: &str = include_str!("../../templates/root_keys.toml");
/// The comment before which the root's keys go, because a key after a table's heading would belong to the table.
const FIRST_TABLE: &str = "# Some files can have";

pub(crate) async fn run(folder: Option<PathBuf>) -> Result<Exit, Failure> {
    let start = folder.as_deref().unwrap_or(Path::new("."));
    if !start.is_dir() {
        return Err(Failure::usage(format!("{} is not a folder", start.display())));
    }
    let checkout = Repository::open(start).await?;
    let folder = folder.as_deref().unwrap_or(checkout.root());
    let is_root = checkout::path_from_root(&checkout, folder, Path::new(""))?.is_empty();

    let [name, _] = BaseFile::POLICY_PATHS;
    let path = folder.join(name);
    if path.symlink_metadata().is_ok() {
        return Err(Failure::usage(format!("{} is already there; try it with `precedent check`", path.display())));
    }
    files::write(&path, template(is_root).as_bytes())?;
    let written = inline(&path.display().to_string());
    output::print_raw(format!("Wrote {written}. Edit it, try it with `precedent check`, and merge it.\n"))?;
    Ok(Exit::Complete)
}

fn template(is_root: bool) -> String {
    let root_keys = if is_root { ROOT_KEYS } else { "" };
    FOLDER_TEMPLATE.replace(FIRST_TABLE, &format!("{root_keys}{FIRST_TABLE}"))
}

#[cfg(test)]
mod tests {
    use precedent_analysis::Policy;

    use super::*;

    #[test]
    fn each_template_is_valid_with_all_its_keys_set() {
        for (path, is_root) in [(".precedent.toml", true), ("a/.precedent.toml", false)] {
            let text = template(is_root).replace("\n# ", "\n## ").replace("\n#", "\n");
            let policy = Policy::read(&[(path.to_owned(), text.into())]).unwrap();
            assert_eq!(policy.mistakes(), []);
            assert_eq!(Vec::from_iter(policy.rule_ids()), ["no-sleep"]);
            assert_eq!(policy.max_findings.is_some(), is_root);
        }
    }
}
