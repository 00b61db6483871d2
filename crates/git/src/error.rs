//! The reasons why a repository could not be read, and the limits that some of them name.

use std::io;

/// The most output that is accepted from one git command.
pub const MAX_OUTPUT_BYTES: usize = 64 << 20;

/// The most text that a [`Tree`](crate::Tree) may hold.
pub(crate) const MAX_TREE_BYTES: usize = 512 << 20;

/// A failure to read a repository.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The `git` program could not be started, or its output could not be read.
    #[error("cannot run git: {0}")]
    Process(#[source] io::Error),

    /// A git command exited with an error. The message is its standard error, on one line.
    #[error("git {command}: {message}")]
    Command { command: String, message: String },

    /// A git command was stopped for writing more than [`MAX_OUTPUT_BYTES`].
    #[error("git wrote more than the limit of {} MiB", MAX_OUTPUT_BYTES >> 20)]
    OutputTooLarge,

    /// A base was named, but the current branch has no commit to compare with it.
    #[error("this branch has no commit yet")]
    UnbornBranch,

    /// A range such as `main..topic` was given where one revision was expected.
    #[error("expected one revision, not the range from {base} to {head}")]
    UnexpectedRange { base: String, head: String },

    #[error("this repository has no commit {0:?}")]
    UnknownCommit(String),

    #[error("{base} and {head} have no commit in common")]
    NoMergeBase { base: String, head: String },

    #[error("cannot tell which branch is the default")]
    NoDefaultBranch,

    /// A commit or branch is missing from a shallow clone, most likely because it was never fetched.
    #[error(
        "{cause}, and this clone is shallow. Deepen it with \
         `git fetch --unshallow {remote} '+refs/heads/*:refs/remotes/{remote}/*'`, \
         or in CI set `fetch-depth: 0` (GitHub, Gitea) or `GIT_DEPTH: 0` (GitLab)"
    )]
    ShallowClone { cause: Box<Error>, remote: String },

    #[error("this repository has no working tree")]
    NoWorkingTree,

    /// A commit lists this file, but the clone does not have its content.
    #[error("the clone lacks {path}")]
    MissingBlob { path: String },

    /// A file of the working tree could not be read.
    #[error("cannot read {path}: {source}")]
    UnreadableFile { path: String, source: io::Error },

    #[error("the repository has over {} MiB of text; use a sparse checkout", MAX_TREE_BYTES >> 20)]
    TreeTooLarge,
}
