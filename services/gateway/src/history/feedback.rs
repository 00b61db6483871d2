//! Finding the feedback that bears on a new finding.

use precedent_history::{Evidence, Terms, Topic};
use precedent_review::Finding;

use super::History;
use crate::deadline::Fault;
use crate::store::Decision;

/// Older feedback no longer counts.
const MAX_DECISIONS: usize = 5000;
/// Those that share the most terms with a finding are embedded and compared with it.
const SHORTLIST: usize = 12;

/// One repository's feedback. It is not shared with a group, because another team's dislikes must silence nothing.
pub(crate) struct Decisions<'a> {
    history: History<'a>,
    all: Vec<(Decision, Terms)>,
}

fn topic(message: &str, code: &str) -> Topic {
    Topic::of_remark(message, code.lines())
}

fn terms(message: &str, code: &str) -> Terms {
    Terms::of(&format!("{message} {code}"))
}

impl<'a> History<'a> {
    pub(crate) async fn decisions(self) -> Result<Option<Decisions<'a>>, Fault> {
        let all = self.calls.store(self.gateway.store.decisions(self.repo, MAX_DECISIONS)).await?;
        if all.is_empty() {
            return Ok(None);
        }
        let with_terms = move || {
            all.into_iter().map(|it| (terms(&it.message, &it.code), it)).map(|(terms, it)| (it, terms)).collect()
        };
        Ok(Some(Decisions { history: self, all: crate::off_thread(with_terms).await }))
    }
}

impl Decisions<'_> {
    /// Adds the decisions on this very finding, and on those that say much the same about much the same code.
    pub(crate) async fn count(&self, finding: &Finding, evidence: &mut Evidence) -> Result<(), Fault> {
        let mut add =
            |it: &Decision| *if it.is_accepted { &mut evidence.accepted } else { &mut evidence.dismissed } += 1;
        let (own, mut others) = (terms(&finding.message, &finding.code), Vec::new());
        for (decision, terms) in &self.all {
            match own.overlap(terms) {
                _ if decision.fingerprint == finding.fingerprint => add(decision),
                0.0 => {}
                overlap => others.push((overlap, decision)),
            }
        }
        if others.is_empty() {
            return Ok(());
        }
        others.sort_by(|a, b| b.0.total_cmp(&a.0));
        let settings = &self.history.gateway.settings.history;
        others.truncate(SHORTLIST.max(2 * usize::from(settings.dismissals.get())));
        let mut topics = vec![topic(&finding.message, &finding.code)];
        topics.extend(others.iter().map(|(_, it)| topic(&it.message, &it.code)));
        let (model, signatures) = self.history.sign(&topics, None).await?;
        let scale = self.history.scale(&model).await?;
        for ((_, decision), signature) in others.into_iter().zip(&signatures[1..]) {
            if f64::from(scale.similarity(&signatures[0], signature)) >= settings.feedback_floor.0 {
                add(decision);
            }
        }
        Ok(())
    }
}
