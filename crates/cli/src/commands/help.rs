//! `precedent completions` and `precedent man`, which are both made from the help text.

use std::path::Path;

use clap::{Command, CommandFactory};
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
    let mut command = Args::command().disable_help_subcommand(true);
    command.build();
    let written = std::fs::create_dir_all(folder).and_then(|()| write_pages(&command, folder));
    written
        .map(|()| Exit::Complete)
        .map_err(|error| Failure::usage(format!("cannot write to {}: {error}", folder.display())))
}

fn write_pages(command: &Command, folder: &Path) -> std::io::Result<()> {
    // Without a date, the title's later fields would move up.
    let page =
        clap_mangen::Man::new(command.clone()).date(" ").source(concat!("Precedent ", env!("CARGO_PKG_VERSION")));
    page.generate_to(folder)?;
    command.get_subcommands().filter(|it| !it.is_hide_set()).try_for_each(|it| write_pages(it, folder))
}
