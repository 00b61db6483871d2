//! Starting a language server in a checkout that is not trusted.
//!
//! Neither the server nor any program that it runs by name may come from the change under review, so folders inside
//! the checkout are taken out of `PATH`. The server does not see Precedent's own variables, which may hold secrets.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::{env, io};

use tokio::process::{Child, Command};

use super::error::LspError;

/// The variables that keep a change's `go.mod` from making Go download anything or run a C compiler.
const GO_VARIABLES: [(&str, &str); 4] =
    [("GOPROXY", "off"), ("GONOPROXY", "none"), ("GOTOOLCHAIN", "local"), ("CGO_ENABLED", "0")];

/// Starts `command_line` in `root`, with its input and output piped. Dropping the child ends the process.
pub(super) fn spawn(command_line: &[String], root: &Path) -> Result<Child, LspError> {
    let (name, arguments) = command_line.split_first().ok_or(LspError::NotInstalled)?;
    let folders = search_path_outside(root);
    let program = folders
        .iter()
        .map(|folder| folder.join(name))
        .find(|program| is_outside(program, root) && program.is_file())
        .ok_or(LspError::NotInstalled)?;

    let mut command = Command::new(program);
    for (variable, _) in env::vars_os() {
        if variable.as_encoded_bytes().starts_with(b"PRECEDENT_") {
            command.env_remove(variable);
        }
    }
    command
        .args(arguments)
        .current_dir(root)
        .envs(GO_VARIABLES)
        .env("PATH", env::join_paths(folders).map_err(io::Error::other)?)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .kill_on_drop(true);
    Ok(command.spawn()?)
}

fn search_path_outside(root: &Path) -> Vec<PathBuf> {
    let search_path = env::var_os("PATH").unwrap_or_default();
    env::split_paths(&search_path).filter(|folder| is_outside(folder, root)).collect()
}

fn is_outside(path: &Path, root: &Path) -> bool {
    path.is_absolute() && path.canonicalize().is_ok_and(|resolved| !resolved.starts_with(root))
}
