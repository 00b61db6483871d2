//! Asking a change's questions in its checkout.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;
use std::time::Duration;

use precedent_diff::{ChangeSet, Content};
use precedent_text::{abbreviate, count};
use tokio::time::{Instant, timeout_at};

use super::checkout::Checkout;
use super::lsp::{Error, Location, Position, Server};
use super::plan::{self, Query, QueryPlan};
use super::{Lookup, LookupKind, LspResults, MAX_HITS, Passage};

const MAX_QUERIES: usize = 10_000;
const MAX_TOTAL_BYTES: usize = 8 << 20;

pub struct ResolveOptions<'a> {
    pub plan: QueryPlan,
    /// For each file extension, a program and its arguments.
    pub servers: &'a BTreeMap<String, Vec<String>>,
    /// For all servers together.
    pub timeout: Duration,
}

/// A changed file whose copy in the checkout agrees with the diff.
struct Subject<'a> {
    path: &'a str,
    text: String,
    queries: Vec<Query>,
}

struct Resolver {
    checkout: Checkout,
    findings: LspResults,
    passages: HashMap<Passage, usize>,
    bytes: usize,
    /// The index of each lookup, by all but its places.
    lookups: HashMap<Lookup, usize>,
}

/// What was found, and a note for whatever was not. `tracked` are the only files that are read.
pub async fn resolve(
    root: &Path,
    tracked: BTreeSet<String>,
    change: &ChangeSet,
    options: ResolveOptions<'_>,
) -> (LspResults, Vec<String>) {
    let checkout = Checkout::new(root.canonicalize().unwrap_or(root.to_owned()), tracked);
    let (by_server, mut notes) = subjects(&checkout, change, &options);
    let mut resolver = Resolver {
        checkout,
        findings: LspResults::default(),
        passages: HashMap::new(),
        bytes: 0,
        lookups: HashMap::new(),
    };
    let (end, limit) = (Instant::now() + options.timeout, "within `context.semantic_timeout`");

    if timeout_at(end, resolver.search(by_server.values().flatten())).await.is_err() {
        notes.push(format!("Semantic context is incomplete: the text search did not end {limit}."));
    }
    for (left, (command, subjects)) in (1..=by_server.len() as u32).rev().zip(&by_server) {
        // One that hangs leaves the others their share of the time.
        let share = Instant::now() + end.saturating_duration_since(Instant::now()) / left;
        let fault = match timeout_at(share, resolver.consult(command, subjects)).await {
            Ok(Ok(())) => continue,
            Ok(Err(error)) => precedent_analysis::redact(&error.to_string()),
            Err(_) => format!("did not finish {limit}"),
        };
        notes.push(format!("Semantic context is incomplete: the language server `{}` {fault}.", command.join(" ")));
    }
    if resolver.bytes > MAX_TOTAL_BYTES {
        notes.push("Semantic context is incomplete: it reached its limit of 8 MiB.".to_owned());
    }
    (resolver.findings, notes)
}

fn subjects<'a>(
    checkout: &Checkout,
    change: &'a ChangeSet,
    options: &ResolveOptions<'a>,
) -> (BTreeMap<&'a [String], Vec<Subject<'a>>>, Vec<String>) {
    let (mut by_server, mut stale, mut room) = (BTreeMap::<_, Vec<_>>::new(), Vec::new(), MAX_QUERIES);
    let has_code = |it: &&precedent_diff::FileChange| {
        it.content == Content::Text && it.change != precedent_diff::Change::Deleted && !it.hunks.is_empty()
    };
    for file in change.files.iter().filter(has_code) {
        let extension = file.path.rsplit_once('.').map(|(_, it)| it.to_lowercase());
        let Some(command) = extension.and_then(|it| options.servers.get(&it)).filter(|_| room > 0) else { continue };
        match checkout.read(&file.path).and_then(|head| precedent_analysis::both_versions(file, head)) {
            Some((old, text)) => {
                let mut queries = plan::queries(options.plan, file, &old, &text);
                queries.truncate(room);
                room -= queries.len();
                by_server.entry(command.as_slice()).or_default().push(Subject { path: &file.path, text, queries });
            }
            None => stale.push(file.path.as_str()),
        }
    }
    let (files, names) = (count(stale.len(), "file"), abbreviate(&stale.join(", "), 200));
    let notes = [
        (
            !stale.is_empty(),
            format!("There is no semantic context for {files} ({names}): the checkout is not what the diff leads to."),
        ),
        (room == 0, "Semantic context is incomplete: it reached its limit of 10,000 queries.".to_owned()),
    ];
    (by_server, notes.into_iter().filter(|(applies, _)| *applies).map(|(_, note)| note).collect())
}

impl Resolver {
    async fn search<'a>(&mut self, subjects: impl Iterator<Item = &'a Subject<'a>>) {
        let all = subjects.flat_map(|subject| subject.queries.iter().map(move |query| (subject.path, query)));
        let searches: Vec<_> = all.filter(|(_, query)| query.kind == LookupKind::Search).collect();
        let terms: Vec<_> = searches.iter().map(|(_, query)| query.symbol.as_str()).collect();
        for ((path, query), places) in searches.iter().zip(self.checkout.search(&terms).await) {
            self.record(path, query, places.into_iter().map(|(path, row)| (path, row, None)).collect());
        }
    }

    /// What it finds is kept at once, so that a server which then hangs costs only the rest.
    async fn consult(&mut self, command: &[String], subjects: &[Subject<'_>]) -> Result<(), Error> {
        let mut server = Server::start(command, &self.checkout.root).await?;
        let (mut outlines, mut references) = (HashMap::new(), HashMap::new());
        let (mut refusal, mut is_answering) = (None, false);
        for Subject { path, text, queries } in subjects {
            let (full, lines) = (self.checkout.root.join(path), text.split('\n').collect::<Vec<_>>());
            server.open(&full, text).await?;
            let mut definition = None;
            for query in queries.iter().filter(|it| it.kind != LookupKind::Search) {
                let character = lines[query.row][..query.column].encode_utf16().count() as u32;
                let at = Location { path: full.clone(), position: Position { line: query.row as u32, character } };
                // Names with one definition have the same references, which are the slowest thing to find.
                let meaning = definition.clone().filter(|(asked, _)| *asked == at).map(|(_, found)| found);
                let answer = match (query.kind, meaning.as_ref().and_then(|it| references.get(it))) {
                    (LookupKind::References, Some(known)) => Ok(Vec::clone(known)),
                    (LookupKind::References, None) => server.locate("references", &at).await,
                    (LookupKind::Definition, _) => server.locate("definition", &at).await,
                    _ => server.locate("typeDefinition", &at).await,
                };
                let found = match answer {
                    Err(error @ Error::Refused(_)) => {
                        refusal.get_or_insert(error);
                        continue;
                    }
                    answer => answer?,
                };
                is_answering = true;
                match (query.kind, meaning) {
                    (LookupKind::Definition, _) => definition = found.first().map(|first| (at, first.clone())),
                    (LookupKind::References, Some(meaning)) => drop(references.insert(meaning, found.clone())),
                    _ => {}
                }
                let mut places = Vec::new();
                for (place, path) in found.iter().filter_map(|it| Some((it, self.checkout.relative(&it.path)?))) {
                    if query.kind.is_definition() && !outlines.contains_key(&path) {
                        outlines.insert(path.clone(), server.outline(&place.path).await.unwrap_or_default());
                    }
                    let symbols = outlines.get(&path).filter(|_| query.kind.is_definition()).into_iter().flatten();
                    // A parameter is on the line of its function's name, and is best shown with all of it.
                    let whole =
                        symbols.filter(|[name, ..]| *name == place.position.line).max_by_key(|[.., last]| *last);
                    places.push((
                        path,
                        place.position.line as usize,
                        whole.map(|[_, first, last]| (*first as usize, *last as usize)),
                    ));
                }
                self.record(path, query, places);
            }
        }
        // Some names have no answer, such as the language's own. If none has, something is wrong.
        refusal.filter(|_| !is_answering).map_or(Ok(()), Err)
    }

    /// Each place is a file, a row, and perhaps the first and last rows of what is defined there.
    fn record(&mut self, path: &str, query: &Query, mut places: Vec<Place>) {
        let mut distances = HashMap::new();
        places.sort_by_cached_key(|(file, row, _)| {
            (*distances.entry(file.clone()).or_insert_with(|| crate::path_distance(file, path)), file.clone(), *row)
        });
        places.dedup();
        let mut hits = Vec::new();
        for (file, row, extent) in places.into_iter().take(MAX_HITS) {
            let Some(passage) = self.checkout.passage(&file, row, extent).filter(|_| self.bytes <= MAX_TOTAL_BYTES)
            else {
                continue;
            };
            let index = *self.passages.entry(passage).or_insert_with_key(|passage| {
                self.bytes += passage.text.len();
                self.findings.passages.push(passage.clone());
                self.findings.passages.len() - 1
            });
            hits.push((index, row as u32 + 1));
        }
        if !hits.is_empty() {
            let lookup = Lookup {
                path: path.to_owned(),
                places: Vec::new(),
                kind: query.kind,
                symbol: query.symbol.clone(),
                hits,
            };
            let all = &mut self.findings.lookups;
            let index = *self.lookups.entry(lookup).or_insert_with_key(|lookup| {
                all.push(lookup.clone());
                all.len() - 1
            });
            all[index].places.push((query.row as u32 + 1, query.column as u32 + 1));
        }
    }
}

type Place = (String, usize, Option<(usize, usize)>);
