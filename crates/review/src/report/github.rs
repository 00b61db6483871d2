//! Workflow commands, which GitHub Actions turns into annotations.

use precedent_text::{inline, printable};

use super::annotation::{annotations, shortfall};
use precedent_domain::{Review, Severity};

pub fn github(review: &Review) -> String {
    // A step shows only its first ten errors, so this one comes first.
    let shortfall = shortfall(review).map(|(_, cause)| format!("::error title=Precedent::{}", data(&cause)));
    let findings = annotations(review).into_iter().map(|it| {
        let level = match it.finding.severity {
            Severity::Critical => "error",
            Severity::Warning => "warning",
            Severity::Info => "notice",
        };
        let (file, title) = (property(it.path), property(&format!("Precedent ({})", it.kind())));
        let message = data(&it.plain_lines().join("\n"));
        match it.finding.path.is_empty() {
            true => format!("::{level} title={title}::{message}"),
            false => format!("::{level} file={file},line={},endLine={},title={title}::{message}", it.line, it.end_line),
        }
    });
    let log = review.notes.iter().map(|note| ("note", note)).chain([("summary", &review.summary)]);
    let log = log.map(|(label, text)| format!("{label}: {}", inline(text)));
    shortfall.into_iter().chain(findings).chain(log).map(|line| line + "\n").collect()
}

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    printable(&data(text)).replace(':', "%3A").replace(',', "%2C")
}
