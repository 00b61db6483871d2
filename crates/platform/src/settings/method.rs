//! The values that choose how a change is reviewed.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::values::{as_text, choices, one_of};

/// What the generator is asked.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum PromptStyle {
    IssueList,
    PrimaryIssue,
    Simple,
}

/// What a language server is asked.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum SemanticPlan {
    Exhaustive,
    Definitions,
    References,
    Changes,
}

/// For each file extension, a program and its arguments.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct LanguageServers(pub BTreeMap<String, Vec<String>>);

as_text!(PromptStyle, SemanticPlan, LanguageServers);
choices!(PromptStyle: IssueList, PrimaryIssue, Simple);
choices!(SemanticPlan: Exhaustive, Definitions, References, Changes);

impl FromStr for LanguageServers {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut servers = BTreeMap::new();
        for entry in text.split([';', '\n']).filter(|entry| !entry.trim().is_empty()) {
            let parts =
                entry.split_once('=').filter(|(kinds, command)| !kinds.trim().is_empty() && !command.trim().is_empty());
            let (extensions, command) = parts.ok_or("it must be like `go=gopls; c,h=clangd --log=error`")?;
            let command: Vec<_> = command.split_whitespace().map(str::to_owned).collect();
            if command[0].contains('/') && !command[0].starts_with('/') {
                return Err("a program must be on the PATH, or have an absolute path".to_owned());
            }
            servers.extend(
                extensions.split(',').map(|it| (it.trim().trim_start_matches('.').to_lowercase(), command.clone())),
            );
        }
        Ok(Self(servers))
    }
}

impl fmt::Display for LanguageServers {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let entries: Vec<_> =
            self.0.iter().map(|(extension, command)| format!("{extension}={}", command.join(" "))).collect();
        formatter.write_str(&entries.join("; "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn servers_are_named_by_extension_and_never_by_a_relative_path() {
        let servers: LanguageServers = " .C, h = /bin/clangd --log=error ;go=gopls;".parse().unwrap();
        assert_eq!(servers.to_string(), "c=/bin/clangd --log=error; go=gopls; h=/bin/clangd --log=error");
        assert!(["gopls", "go=", "go=./tools/gopls"].iter().all(|it| it.parse::<LanguageServers>().is_err()));
        assert_eq!("Primary_Issue".parse(), Ok(PromptStyle::PrimaryIssue));
    }
}
