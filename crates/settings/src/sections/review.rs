//! The settings that decide how a change is reviewed.

use std::collections::BTreeMap;
use std::fmt;
use std::num::{NonZeroU16, NonZeroU32};
use std::str::FromStr;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use strum::{Display, VariantArray};

use crate::defaults::{nonzero_u16, nonzero_u32};
use crate::values::quantity::{Similarity, TimeSpan, TokenLimit};
use crate::values::text::{from_str_by_variant_name, serde_as_text};

/// The `[review]` section.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Review {
    /// How thoroughly a change is reviewed, unless the request says.
    pub effort: Effort,
    /// The time limit of any command, job or call that brings no deadline of its own.
    pub timeout: TimeSpan,
    /// The most findings in a review, unless the repository sets its own cap. Critical ones are never left out.
    pub max_findings: NonZeroU16,
    /// The number of one review's hunks that are worked on at once.
    pub concurrency: NonZeroU16,
    /// The budget, in tokens, for all of one review's prompts about hunks and all turns of its conversations.
    pub max_tokens: NonZeroU32,
    /// The tokens that one repository may use in a day, by UTC, before its reviews are `quick`. Unset, there is no limit.
    pub daily_tokens: Option<TokenLimit>,
    /// The most turns in which a finder or a verifier may call tools.
    pub max_turns: NonZeroU16,
    /// Whether findings that have one cause become one, which costs one more call.
    pub merge: bool,
    /// Whether the generator also writes a summary, which costs one more call.
    pub summary: bool,
    /// The prompt that asks the generator for findings.
    pub prompt: PromptStyle,
    /// Whether a hunk that has context is also reviewed without it.
    pub two_passes: bool,
    /// Whether even a defect is dropped if the refiner's revision changes nothing.
    pub strict_pruning: bool,
    /// The most findings on one hunk. Critical ones are never left out.
    pub max_hunk_findings: NonZeroU16,
}

impl Default for Review {
    fn default() -> Self {
        Self {
            effort: Effort::Auto,
            timeout: TimeSpan(Duration::from_mins(30)),
            max_findings: nonzero_u16(10),
            concurrency: nonzero_u16(4),
            max_tokens: nonzero_u32(1_000_000),
            daily_tokens: None,
            max_turns: nonzero_u16(12),
            merge: true,
            summary: true,
            prompt: PromptStyle::IssueList,
            two_passes: true,
            strict_pruning: false,
            max_hunk_findings: nonzero_u16(5),
        }
    }
}

/// The effort that is asked of a review.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, VariantArray, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
#[strum(serialize_all = "snake_case")]
pub enum Effort {
    /// The effort is `standard` if the review has a repository and the model can read it, and otherwise `quick`.
    Auto,
    /// The model reads each hunk alone.
    Quick,
    /// The model reads the repository, and each suspicion is verified.
    Standard,
    /// The model does as for `standard` several times over, and also reads each hunk alone.
    Deep,
}

/// The prompt that asks the generator for findings.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, VariantArray, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
#[strum(serialize_all = "snake_case")]
pub enum PromptStyle {
    /// The model lists every issue that it sees.
    IssueList,
    /// The model names only the most important issue.
    PrimaryIssue,
    /// The model lists up to five problems, without the checklist and the workflow.
    Simple,
}

/// The `[context]` section.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Context {
    /// Whether the model is shown the functions that a hunk changes.
    pub neighbouring: bool,
    /// Whether the model is shown similar code from the changed files.
    pub similar: bool,
    /// Whether past comments are shown to the model, and cited in findings.
    pub precedents: bool,
    /// Whether the model is shown what a language server says about the changed code.
    pub semantic: bool,
    /// The questions that a language server is asked.
    pub semantic_plan: SemanticPlan,
    /// The time limit for all language servers together.
    pub semantic_timeout: TimeSpan,
    /// The language server for each file extension.
    pub language_servers: LanguageServers,
}

impl Default for Context {
    fn default() -> Self {
        Self {
            neighbouring: true,
            similar: true,
            precedents: true,
            semantic: false,
            semantic_plan: SemanticPlan::Exhaustive,
            semantic_timeout: TimeSpan(Duration::from_mins(2)),
            language_servers: LanguageServers([("go".to_owned(), vec!["gopls".to_owned()])].into()),
        }
    }
}

/// The questions that a language server is asked about a change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, VariantArray, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
#[strum(serialize_all = "snake_case")]
pub enum SemanticPlan {
    /// The definition, the type's definition and the references of every name on an added line.
    Exhaustive,
    /// The definitions alone.
    Definitions,
    /// The references alone.
    References,
    /// The questions that each kind of edit calls for.
    Changes,
}

/// A map from a file extension to a language server's program and arguments.
///
/// It is written as `go=gopls; c,h=clangd --log=error`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct LanguageServers(pub BTreeMap<String, Vec<String>>);

serde_as_text!(Effort, PromptStyle, SemanticPlan, LanguageServers);
from_str_by_variant_name!(Effort, PromptStyle, SemanticPlan);

impl FromStr for LanguageServers {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut servers = BTreeMap::new();
        for entry in text.split([';', '\n']).filter(|entry| !entry.trim().is_empty()) {
            let (extensions, command) = parse_server(entry)?;
            for extension in extensions.split(',') {
                let extension = extension.trim().trim_start_matches('.').to_lowercase();
                servers.insert(extension, command.clone());
            }
        }
        Ok(Self(servers))
    }
}

/// Splits `c,h=clangd --log=error` into its extensions and the words of its command.
fn parse_server(entry: &str) -> Result<(&str, Vec<String>), &'static str> {
    let (extensions, command) = entry.split_once('=').unwrap_or_default();
    let command: Vec<_> = command.split_whitespace().map(str::to_owned).collect();
    if extensions.trim().is_empty() || command.is_empty() {
        return Err("it must be like `go=gopls; c,h=clangd --log=error`");
    }
    // A relative path would run a program from the checkout that is under review.
    let program = &command[0];
    if program.contains('/') && !program.starts_with('/') {
        return Err("a program must be on the PATH, or have an absolute path");
    }
    Ok((extensions, command))
}

impl fmt::Display for LanguageServers {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let entries: Vec<_> =
            self.0.iter().map(|(extension, command)| format!("{extension}={}", command.join(" "))).collect();
        formatter.write_str(&entries.join("; "))
    }
}

/// The `[cache]` section.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Cache {
    /// Whether a model's answer is stored, and used again for the same request.
    pub enabled: bool,
    /// The number of answers that each repository keeps.
    pub max_answers: NonZeroU32,
}

impl Default for Cache {
    fn default() -> Self {
        Self { enabled: true, max_answers: nonzero_u32(20_000) }
    }
}

/// The `[history]` section.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct History {
    /// The least similarity, from 0 to 1, at which a past thread is shown to the model or cited.
    pub recall_floor: Similarity,
    /// The least similarity between a finding's message alone and a past comment at which the comment is cited.
    pub support_floor: Similarity,
    /// The least similarity between two findings at which feedback on one counts for the other.
    pub feedback_floor: Similarity,
    /// The number of dismissals, less acceptances, of similar findings at which a model's finding is held back.
    pub dismissals: NonZeroU16,
    /// The groups of repositories that share their history, with `,` between repositories and `;` between groups.
    pub groups: Option<String>,
    /// The groups, in the same form, within which shared history may also be posted on pull requests.
    pub post_groups: Option<String>,
}

impl Default for History {
    fn default() -> Self {
        Self {
            recall_floor: Similarity(0.35),
            support_floor: Similarity(0.55),
            feedback_floor: Similarity(0.7),
            dismissals: nonzero_u16(2),
            groups: None,
            post_groups: None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn language_servers_are_listed_by_lowercase_extension() {
        let servers: LanguageServers = " .C, h = /bin/clangd --log=error ;go=gopls;".parse().unwrap();
        assert_eq!(servers.to_string(), "c=/bin/clangd --log=error; go=gopls; h=/bin/clangd --log=error");
    }

    #[test]
    fn a_language_server_needs_an_extension_and_a_program_without_a_relative_path() {
        for text in ["gopls", "=gopls", "go=", "go=./tools/gopls"] {
            assert!(text.parse::<LanguageServers>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_variant_is_read_in_any_letter_case_and_with_dashes() {
        assert_eq!("Primary_Issue".parse(), Ok(PromptStyle::PrimaryIssue));
        assert_eq!("primary-issue".parse(), Ok(PromptStyle::PrimaryIssue));
    }
}
