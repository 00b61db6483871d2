//! Reads what a command has printed when it failed.

use anstream::adapter::strip_str;

use crate::repair::TestRunner;

/// What the tools of Go, Python, Rust, JavaScript, the JVM, .NET, C and C++ print when a test cannot be built or loaded.
const BUILD_FAILURES: [&str; 22] = [
    "[build failed]",
    "[setup failed]",
    "vet: ",
    ": undefined: ",
    "cannot import name",
    "ERROR collecting",
    "during collection",
    "Failed to import test module",
    "error: could not compile",
    "Test suite failed to run",
    "Failed Suites",
    "Cannot find module",
    "error TS",
    "COMPILATION ERROR",
    "cannot find symbol",
    "Compilation failed",
    "error CS",
    "errors generated.",
    "error generated.",
    "compilation terminated.",
    "undefined reference to",
    "ld returned",
];
/// The words with which test runners start to describe a failure.
const FAILURE_WORDS: [&str; 5] = ["FAIL", "panic", "Error", "error", "Traceback"];

/// Whether the output shows that the tests were never run. A model judges every other failure.
pub(super) fn is_build_failure(output: &str) -> bool {
    let output = strip_str(output).to_string();
    BUILD_FAILURES.iter().any(|words| output.contains(words))
}

/// Returns as much of the output as a prompt has room for: where it first speaks of a failure, and its end.
pub(super) fn excerpt(output: &str) -> String {
    let output = strip_str(output).to_string();
    if output.len() <= TestRunner::SHOWN_BYTES {
        return output;
    }
    let half = TestRunner::SHOWN_BYTES / 2;
    let first_failure = FAILURE_WORDS.iter().find_map(|word| output.find(word)).unwrap_or(0);
    let start = output[..first_failure].rfind('\n').map_or(0, |line_feed| line_feed + 1);
    let end = output.floor_char_boundary(start + half);
    let tail_start = output.ceil_char_boundary(output.len() - half);
    if end < tail_start {
        format!("{}\n[...]\n{}", &output[start..end], &output[tail_start..])
    } else {
        output[start..].to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_test_that_needs_a_name_from_the_patch_has_not_run() {
        assert!(is_build_failure("vet: ./sum_test.go:3:30: undefined: Zero\n(exit status: 1)"));
        assert!(is_build_failure("E   ImportError: cannot import name 'ZERO' from 'stats'"));
        assert!(!is_build_failure("--- FAIL: TestSum\n    got -1"));
    }

    #[test]
    fn a_failure_among_many_passes_is_kept() {
        let passes = "ok  \texample.com/app/other\n".repeat(1000);
        let shown = excerpt(&format!("{passes}--- FAIL: TestSum\n    got -1\n{passes}(exit status: 1)"));
        assert!(shown.starts_with("--- FAIL: TestSum\n    got -1\n"));
        assert!(shown.ends_with("(exit status: 1)"));
        assert!(shown.len() < TestRunner::SHOWN_BYTES + 10);
    }
}
