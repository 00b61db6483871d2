//! `precedent completions` and `precedent man`, which are both made from the help text.

use std::path::Path;

use clap::CommandFactory;
use clap_complete::Shell;

use crate::args::Args;
use crate::exit::{Exit, Failure};
use crate::output;

pub(crate) fn completions(shell: Shell) -> Result<Exit, Failure> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Args::command(), "precedent", &mut script);
    output::plain(&script).map(|()| Exit::Complete)
}

pub(crate) fn man(folder: &Path) -> Result<Exit, Failure> {
    let written = std::fs::create_dir_all(folder).and_then(|()| clap_mangen::generate_to(Args::command(), folder));
    written
        .map(|()| Exit::Complete)
        .map_err(|error| Failure::usage(format!("cannot write to {}: {error}", folder.display())))
}
