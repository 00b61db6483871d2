//! Workflow commands, which GitHub Actions turns into annotations.

use precedent_domain::{Review, Severity};
use precedent_text::{inline, printable};

use super::annotation::{Annotation, annotations, incomplete_notice};

/// Writes a workflow command for each finding, and then the notes and the summary as plain lines of the log.
pub fn github(review: &Review) -> String {
    let mut lines = Vec::new();
    // A step shows only its first ten errors, so this one comes first.
    if let Some(notice) = incomplete_notice(review) {
        lines.push(format!("::error title=Precedent::{}", escape_data(&notice.message)));
    }
    lines.extend(annotations(review).iter().map(command));
    lines.extend(review.notes.iter().map(|note| format!("note: {}", inline(note))));
    lines.push(format!("summary: {}", inline(&review.summary)));
    lines.join("\n") + "\n"
}

fn command(annotation: &Annotation<'_>) -> String {
    let Annotation { finding, path, line, end_line, .. } = annotation;
    let level = match finding.severity {
        Severity::Critical => "error",
        Severity::Warning => "warning",
        Severity::Info => "notice",
    };
    let title = escape_property(&format!("Precedent ({})", annotation.kind()));
    let message = escape_data(&annotation.plain_lines().join("\n"));
    if finding.path.is_empty() {
        return format!("::{level} title={title}::{message}");
    }
    let file = escape_property(path);
    format!("::{level} file={file},line={line},endLine={end_line},title={title}::{message}")
}

fn escape_data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn escape_property(text: &str) -> String {
    printable(&escape_data(text)).replace(':', "%3A").replace(',', "%2C")
}
