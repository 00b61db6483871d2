//! Standard error, which log lines and progress bars share without overwriting each other.

use std::io::{self, Write};
use std::sync::LazyLock;
use std::time::Duration;

pub use indicatif::ProgressBar;
use indicatif::{MultiProgress, ProgressStyle, WeakProgressBar};

pub use crate::compat::terminal::*;

const REDRAW_INTERVAL: Duration = Duration::from_millis(200);
/// The time between two lines on the progress of some work, where no bar can be drawn.
const LOG_INTERVAL: Duration = Duration::from_secs(15);

static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// Adds a progress bar, which is drawn only on a terminal and is cleared when it is dropped.
///
/// `template` is in indicatif's syntax.
pub fn progress_bar(length: u64, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = BARS.add(ProgressBar::new(length).with_style(style.progress_chars("=> ")));
    // A bar that did not tick by itself would not be drawn before its first step is done.
    bar.enable_steady_tick(REDRAW_INTERVAL);
    bar
}

/// Shows how many of `length` items some work has done: as a bar on a terminal, and otherwise as lines in the log.
///
/// `activity` is a word such as "Indexing", and `items` a plural such as "threads". A length of 0 stands for an unknown one.
pub fn progress(activity: &'static str, length: u64, items: &'static str) -> ProgressBar {
    let counter = if length == 0 { "{pos}" } else { "[{bar:25}] {pos}/{len}" };
    let bar = progress_bar(length, &format!("{{spinner}} {activity} {counter} {items}, {{elapsed}} {{wide_msg}}"));
    log_progress(&bar, move |bar| match bar.length() {
        None | Some(0) => format!("{activity}: {} {items}", bar.position()),
        Some(length) => format!("{activity}: {} of {length} {items}", bar.position()),
    });
    bar
}

/// Shows that work without countable steps is going on, until the result is dropped.
pub fn spinner(activity: &'static str) -> ProgressBar {
    let bar = progress_bar(0, &format!("{{spinner}} {activity}, {{elapsed}}"));
    log_progress(&bar, move |_| activity.to_owned());
    bar
}

/// Logs what `describe` says of a bar now and then, if it cannot be drawn. That ends when it is finished or dropped.
pub fn log_progress(bar: &ProgressBar, describe: impl Fn(&ProgressBar) -> String + Send + 'static) {
    if !bar.is_hidden() {
        return;
    }
    let bar = bar.downgrade();
    let log = move |bar: &ProgressBar| tracing::info!("{}, after {} s", describe(bar), bar.elapsed().as_secs());
    // A thread of its own goes on while the work keeps the runtime's threads busy.
    std::thread::spawn(move || repeat_while_running(&bar, LOG_INTERVAL, log));
}

fn repeat_while_running(bar: &WeakProgressBar, interval: Duration, mut action: impl FnMut(&ProgressBar)) {
    loop {
        std::thread::sleep(interval);
        match bar.upgrade().filter(|bar| !bar.is_finished()) {
            Some(bar) => action(&bar),
            None => return,
        }
    }
}

/// Takes the bars off the screen while `write` runs, and draws them again below its output.
pub fn suspend_bars<T>(write: impl FnOnce() -> T) -> T {
    BARS.suspend(write)
}

/// Takes every bar off the screen for good.
pub fn hide_bars() {
    // A terminal that cannot be cleared has no bars on it.
    let _ = BARS.clear();
    BARS.set_draw_target(indicatif::ProgressDrawTarget::hidden());
}

/// A writer to standard error whose output appears above the progress bars.
pub(crate) struct StderrAboveBars;

impl Write for StderrAboveBars {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        suspend_bars(|| io::stderr().write_all(bytes))?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stderr().flush()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn progress_is_logged_until_its_bar_is_finished_or_dropped() {
        let bar = ProgressBar::hidden();
        let weak = bar.downgrade();
        repeat_while_running(&weak, Duration::ZERO, |bar| if bar.position() < 3 { bar.inc(1) } else { bar.abandon() });
        assert_eq!(bar.position(), 3);
        drop(bar);
        repeat_while_running(&weak, Duration::ZERO, |_| unreachable!("the bar is gone"));
    }
}
