//! `precedent completions` and `precedent man`, which are both made from the help text.

use std::io;
use std::path::Path;

use clap::{Command, CommandFactory};
use clap_complete::Shell;

use crate::args::Args;
use crate::exit::{Exit, Failure};
use crate::output;

pub(crate) fn completions(shell: Shell) -> Result<Exit, Failure> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Args::command(), "precedent", &mut script);
    output::print_raw(script)?;
    Ok(Exit::Complete)
}

pub(crate) fn man(folder: &Path) -> Result<Exit, Failure> {
    let unwritable = |error| Failure::usage(format!("cannot write to {}: {error}", folder.display()));
    let mut command = Args::command().disable_help_subcommand(true);
    command.build();
    std::fs::create_dir_all(folder).map_err(unwritable)?;
    write_pages(&command, folder).map_err(unwritable)?;
    Ok(Exit::Complete)
}

/// Writes the manual page of `command`, and those of all visible commands below it.
fn write_pages(command: &Command, folder: &Path) -> io::Result<()> {
    let source = concat!("Precedent ", env!("CARGO_PKG_VERSION"));
    // The date is blank and not absent, because the later fields of the title would otherwise take its place.
    clap_mangen::Man::new(command.clone()).date(" ").source(source).generate_to(folder)?;
    for subcommand in command.get_subcommands().filter(|subcommand| !subcommand.is_hide_set()) {
        write_pages(subcommand, folder)?;
    }
    Ok(())
}
