//! Finds the settings and the ignore list that apply to a file of review comments.

use std::collections::BTreeSet;
use std::path::Path;

use precedent_domain::{BaseFile, Repo};
use precedent_git::Repository;

use crate::exit::Failure;
use crate::{checkout, output};

/// The settings of the checkout that a command runs in.
#[derive(Default)]
pub(crate) struct CheckoutPolicy {
    /// The repository that they apply to.
    repo: Option<Repo>,
    files: Vec<(String, Vec<u8>)>,
}

impl CheckoutPolicy {
    /// Reads the settings for comments on `repos`, and prints a note if they are there but cannot be read.
    ///
    /// Comments on one repository are taken to be the checkout's, whose name differs in a fork or a mirror.
    pub(crate) async fn read(repos: BTreeSet<&Repo>) -> Result<Self, Failure> {
        let Ok(checkout) = Repository::open(Path::new(".")).await else { return Ok(Self::default()) };
        let repo = match Vec::from_iter(repos)[..] {
            [only] => only.clone(),
            _ => checkout::repo_name(&checkout).await?,
        };
        let mut notes = Vec::new();
        let files = checkout::default_branch_files(&checkout, std::iter::empty(), &mut notes).await?;
        for note in notes {
            output::print_message(&format!("note: {note}"));
        }
        let policy_files = files.into_iter().filter(|file| BaseFile::is_policy(&file.path));
        Ok(Self { repo: Some(repo), files: policy_files.map(|file| (file.path, file.content)).collect() })
    }

    /// Returns the name and the content of each file that applies to the comments on `repo`.
    pub(crate) fn files_for(&self, repo: &Repo) -> Vec<(String, Vec<u8>)> {
        if self.repo.as_ref() == Some(repo) { self.files.clone() } else { Vec::new() }
    }
}
