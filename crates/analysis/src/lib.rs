//! What can be said about a change without a model.
//!
//! [`analyse`] runs the rules on the original text, redacts the secrets that they find, and does everything else on the
//! redacted text: ordering the files, outlining them for the digest, checking commits, and splitting hunks for a model.
//! It does no I/O, and the same input always gives the same result.

mod analyse;
mod binary;
mod classify;
mod commits;
mod compat;
mod deleted;
mod digest;
mod file;
pub mod fixes;
mod globs;
mod notes;
mod patterns;
mod policy;
mod redaction;
mod rules;
mod scan;
mod side;
mod split;
mod versions;

pub use analyse::{Analysis, Input, SourceFile, analyse, analyse_unless};
pub use classify::FileKind;
pub use commits::Commit;
pub use compat::*;
pub use policy::{Defaults, Policy, PolicyEffort, PolicyError};
pub use redaction::{IgnoredFile, Redacted, Redactor, redact, redact_files, redact_hunk, screen_comment, screen_files};
pub use rules::is_built_in_rule;
pub use scan::IsCancelled;
pub use versions::{FileVersions, both_versions};
