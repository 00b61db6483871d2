//! Standard error, shared by logs and progress bars.

use std::io::{self, IsTerminal, Write};
use std::sync::LazyLock;
use std::time::Duration;

pub use indicatif::ProgressBar;
use indicatif::{MultiProgress, ProgressStyle};
use tracing_subscriber::EnvFilter;

static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// Who reads the log.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Audience {
    /// Someone who ran a command and awaits its result, which names every problem.
    User,
    /// Someone who runs a service.
    Operator,
}

/// Sends logs to standard error. `filter` is in the syntax of `RUST_LOG`.
pub fn start_logging(audience: Audience, filter: Option<&str>) -> Result<(), String> {
    let default = match audience {
        Audience::User => "off,precedent_models=info",
        Audience::Operator => "warn,precedent=info",
    };
    let filter = EnvFilter::try_new(filter.unwrap_or(default)).map_err(|error| format!("log.filter: {error}"))?;
    let colour = io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    let logs = tracing_subscriber::fmt().with_env_filter(filter).with_ansi(colour).with_writer(|| AboveBars);
    match audience {
        Audience::User => logs.without_time().with_target(false).with_level(false).init(),
        Audience::Operator => logs.init(),
    }
    Ok(())
}

/// A progress bar, drawn only on a terminal and cleared when dropped. `template` is in indicatif's syntax.
pub fn progress_bar(length: u64, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = BARS.add(ProgressBar::new(length).with_style(style.progress_chars("=> ")));
    // Otherwise nothing would be drawn before the first step is done.
    bar.enable_steady_tick(Duration::from_millis(200));
    bar
}

/// Runs `write` with the bars out of the way.
pub fn above_bars<T>(write: impl FnOnce() -> T) -> T {
    BARS.suspend(write)
}

/// Takes every bar off the screen for good.
pub fn hide_bars() {
    // A terminal that cannot be cleared has no bars on it.
    let _ = BARS.clear();
    BARS.set_draw_target(indicatif::ProgressDrawTarget::hidden());
}

struct AboveBars;

impl Write for AboveBars {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        above_bars(|| io::stderr().write_all(bytes)).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stderr().flush()
    }
}
