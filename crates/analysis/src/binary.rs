//! Files that a diff gives as binary, although their names suggest text.
//!
//! One NUL byte, or a line that the change itself adds to `.gitattributes`, makes git leave a file's lines out of the
//! diff. Neither the rules nor a model can then read it, so the review must not pass for complete. Only the base
//! revision's policy can excuse such a file.

use precedent_diff::Change;
use precedent_domain::{FailureReason, Problem, ReviewBuilder, SkipReason, Stage};

use crate::classify::FileKind;
use crate::file::{ChangedFile, list_paths};
use crate::policy::Policy;

/// The extensions of files that a machine runs or obeys, and the names of such files that have none.
const CODE: &str = "asm bash bat bazel bzl c cc cjs clj cmake cmd cpp cs css cu cxx dart dockerfile erl ex exs fs go \
    gradle groovy h hcl hh hpp hs htm html java jenkinsfile jl js jsx kt kts lua m makefile mjs mk ml mm nix php pl pm \
    proto ps1 psm1 py r rb rs s scala scss sh sql svelte swift tf toml ts tsx vb vue yaml yml zig zsh";
/// The extensions of text that is often saved as UTF-16, or kept as a test's data.
const DATA: &str = "cfg conf csv env ini json md properties rst svg txt xml";

/// What a file's name says of its content.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Expected {
    Code,
    /// The file may be data, a script without an extension, or a program.
    MaybeText,
    Binary,
}

/// Fails each file that should be code, and names in a note those that may be text.
pub(crate) fn report_unread_text(files: &[ChangedFile], policy: &Policy, builder: &mut ReviewBuilder) {
    let mut code = Vec::new();
    let mut maybe_text = Vec::new();
    for (index, file) in files.iter().enumerate().filter(|(_, file)| is_unexplained_binary(file, policy)) {
        let path = file.change.path.as_str();
        match expected_content(path) {
            Expected::Code => {
                builder.fail_file(index, FailureReason::Binary);
                code.push(path);
            }
            Expected::MaybeText => maybe_text.push(path),
            Expected::Binary => {}
        }
    }
    if !code.is_empty() {
        let message = format!(
            "the diff gives {} as binary, so nothing read it; save it as UTF-8 without NUL bytes, or mark it `binary` \
             in the base revision's .gitattributes",
            list_paths(&code)
        );
        builder.add_problem(Problem::new(Stage::Analysis, message));
    }
    if !maybe_text.is_empty() {
        builder.add_note(format!("The diff gives {} as binary, so nothing read it.", list_paths(&maybe_text)));
    }
}

fn is_unexplained_binary(file: &ChangedFile, policy: &Policy) -> bool {
    let would_be_skipped_as_text = file.change.change == Change::Deleted || file.kind == FileKind::Generated;
    file.skip == Some(SkipReason::Binary) && !would_be_skipped_as_text && !policy.marks_binary(&file.change.path)
}

fn expected_content(path: &str) -> Expected {
    let name = path.rsplit('/').next().unwrap_or(path).to_lowercase();
    let extension = name.rsplit('.').next().unwrap_or(&name);
    let is_in = |list: &str| list.split(' ').any(|known| known == extension);
    if is_in(CODE) {
        Expected::Code
    } else if is_in(DATA) || !name.contains('.') {
        Expected::MaybeText
    } else {
        Expected::Binary
    }
}
