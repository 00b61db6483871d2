//! The models' part in one attempt at a repair: rank the files, choose the context, and write the patch.

mod material;

use material::Material;
use precedent_analysis::Kind;
use precedent_forge::Repo;
use precedent_history::cosine;
use precedent_proto::v1;
use precedent_repair::{
    Case, Elements, Files, Lines, Recipe, SHORTLIST, Selection, Source, fuse, read_patch, unified_diff,
};
use precedent_review::{Prompt, Review, Stage};
use precedent_text::abbreviate;
use precedent_wire::encode;
use tokio::task::block_in_place;
use tonic::Status;

use crate::budget::SPARE_TOKENS;
use crate::cache::Cache;
use crate::calls::Calls;
use crate::deadline::{Deadline, Fault, FaultKind};
use crate::fairness::Tenant;
use crate::metrics::METRICS;
use crate::{Gateway, off_thread};

/// Of the caller's order, the embeddings' and the model's.
const WEIGHTS: [f32; 3] = [1.0, 0.25, 0.75];
const MAX_EMBEDDED_CHARS: usize = 2000;
const MAX_PATCH_TOKENS: u32 = 2048;
const TRIES_TO_FIT: usize = 8;

struct Repair<'a> {
    calls: &'a Calls<'a>,
    cache: Cache<'a>,
    /// The generator's, in tokens.
    window: u32,
    notes: Vec<String>,
}

pub(crate) async fn fix(
    gateway: &Gateway,
    tenant: &Tenant,
    repo: Option<&Repo>,
    request: v1::FixRequest,
    deadline: &Deadline,
) -> Result<v1::FixResponse, Status> {
    let (is_locating, mut material) = (request.locate_only, off_thread(|| Material::new(request)).await?);
    let (calls, _turn) =
        (Calls::new(&gateway.peers, deadline, repo), deadline.bound(gateway.turns.take(tenant)).await?);
    let (cache, window) = (Cache::new(gateway, &calls, repo), calls.count_tokens(&[]).await.0);
    let (mut repair, mut response) =
        (Repair { calls: &calls, cache, window, notes: Vec::new() }, v1::FixResponse::default());

    let mut chosen = None;
    if material.places.is_empty() && (is_locating || material.recipe.0 != Files::None) {
        let (order, picked) = repair.rank(&material).await?;
        chosen = Some((0..order.len()).filter(|&it| picked.contains(&order[it])).collect());
        material.reorder(&order);
    }
    response.ranking = material.sources.iter().take(SHORTLIST).map(|it| it.path.clone()).collect();
    if !is_locating {
        let case = Case { problem: &material.problem, failures: &material.failures };
        let selection = repair.select(&case, &material, chosen).await?;
        response.context_files = selection.paths().map(str::to_owned).collect();
        let edited = repair.write(&case, &selection).await?.and_then(|answer| {
            let is_shown = |path: &String| material.sources.iter().position(|it| it.path == *path);
            let mut order = Vec::from_iter(response.context_files.iter().filter_map(is_shown));
            order.extend(Vec::from_iter((0..material.sources.len()).filter(|it| !order.contains(it))));
            let (shown, originals): (Vec<_>, Vec<_>) =
                order.iter().map(|&it| (material.sources[it].clone(), material.originals[it].clone())).unzip();
            block_in_place(|| read_patch(&answer, &shown, &originals)).map_err(|refusal| refusal.to_string())
        });
        match edited {
            Ok(files) => {
                response.patch = block_in_place(|| unified_diff(&files));
                response.edited =
                    files.into_iter().map(|it| v1::SourceFile { path: it.path, content: it.new }).collect();
            }
            Err(cause) => response.withheld = cause,
        }
    }
    let outcome = if is_locating {
        "located"
    } else if response.edited.is_empty() {
        "withheld"
    } else {
        "patch"
    };
    METRICS.fixes.with_label_values(&[outcome]).inc();
    let mut account = Review { notes: repair.notes, ..Review::default() };
    account.notes.extend(repair.cache.close().await);
    calls.account(&mut account);
    let usage = account.usage.into_iter().map(|(stage, it)| (stage, encode::usage(it))).collect();
    Ok(v1::FixResponse { notes: account.notes, usage, ..response })
}

impl Repair<'_> {
    /// The shortlist's new order, and the files that the model has picked.
    async fn rank(&mut self, material: &Material) -> Result<(Vec<usize>, Vec<usize>), Fault> {
        let (case, shortlist) = (Case { problem: &material.problem, failures: &[] }, shortlist(material));
        if shortlist.len() < 2 {
            return Ok(((0..shortlist.len()).collect(), Vec::new()));
        }
        let (cards, given) = (block_in_place(|| case.cards(shortlist)), Vec::from_iter(0..shortlist.len()));
        let (_, vectors) =
            self.calls.embed([&[abbreviate(case.problem, MAX_EMBEDDED_CHARS)], &cards[..]].concat()).await?;
        let (mut similar, likeness) =
            (given.clone(), |file: usize| cosine(&vectors[0].values, &vectors[file + 1].values));
        similar.sort_by(|&a, &b| likeness(b).total_cmp(&likeness(a)));
        let picked = self.pick_files(&case, &Selection::none(), shortlist, &cards).await?;
        let orders = Vec::from_iter(WEIGHTS.into_iter().zip([given, similar, picked.clone()]));
        Ok((code_first(fuse(shortlist.len(), &orders), shortlist), picked))
    }

    async fn pick_files(
        &mut self,
        case: &Case<'_>,
        known: &Selection<'_>,
        sources: &[Source],
        cards: &[String],
    ) -> Result<Vec<usize>, Fault> {
        self.choose(
            "files",
            |bytes| case.files_prompt(known, sources, cards, bytes),
            |it| Case::read_files(it, sources),
        )
        .await
    }

    /// `chosen` is the model's choice of files, if it has already made one.
    async fn select<'a>(
        &mut self,
        case: &Case<'_>,
        material: &'a Material,
        chosen: Option<Vec<usize>>,
    ) -> Result<Selection<'a>, Fault> {
        let (Recipe(files, elements, lines), shortlist) = (material.recipe, shortlist(material));
        if files == Files::None || shortlist.is_empty() {
            return Ok(Selection::none());
        }
        let mut selection = block_in_place(|| Selection::new(case.problem, &material.sources, &material.places));
        if files == Files::Imports {
            block_in_place(|| selection.add_neighbours());
        } else if files == Files::Model && shortlist.len() > selection.paths().count() {
            let chosen = match chosen {
                Some(chosen) => chosen,
                None => self.pick_files(case, &selection, shortlist, &block_in_place(|| case.cards(shortlist))).await?,
            };
            block_in_place(|| selection.add_ranked(&chosen));
        }
        block_in_place(|| selection.apply(elements, lines));
        let mut chosen = Vec::new();
        if elements == Elements::Model && selection.has_other_elements() {
            chosen =
                self.choose("elements", |bytes| case.elements_prompt(&selection, bytes), Case::read_elements).await?;
        }
        if lines == Lines::Model {
            chosen.extend(self.choose("lines", |bytes| case.lines_prompt(&selection, bytes), Case::read_lines).await?);
        }
        selection.add_chosen(&chosen);
        self.notes.append(&mut selection.notes);
        Ok(selection)
    }

    /// A repair can go on without a choice, so an unusable answer is only noted.
    async fn choose<T>(
        &mut self,
        what: &str,
        prompt: impl Fn(usize) -> Prompt,
        read: impl Fn(&str) -> Result<Vec<T>, &'static str>,
    ) -> Result<Vec<T>, Fault> {
        let (prompt, ()) = self.fit(|bytes| (prompt(bytes), ())).await?;
        match self.cache.generate(prompt, 0, |answer, _| read(answer)).await {
            Err(Fault { kind: FaultKind::BadAnswer, problem }) => {
                self.notes.push(format!("The model chose no {what}: {}.", problem.message));
                Ok(Vec::new())
            }
            answer => Ok(answer?.0),
        }
    }

    /// The model's answer, or why it gave none.
    async fn write(&mut self, case: &Case<'_>, selection: &Selection<'_>) -> Result<Result<String, String>, Fault> {
        let max_tokens = MAX_PATCH_TOKENS.min(self.window / 8);
        let sized = |(prompt, is_cut)| (Prompt { max_tokens, ..prompt }, is_cut);
        let (prompt, is_cut) = self.fit(|bytes| sized(case.patch_prompt(selection, bytes))).await?;
        self.notes.extend(is_cut.then(|| "The least relevant code did not fit the model's window.".to_owned()));
        match self.calls.generate(prompt).await {
            Err(Fault { kind: FaultKind::BadAnswer, problem }) => Ok(Err(problem.message)),
            answer => Ok(Ok(answer?.text)),
        }
    }

    /// Gives `make` ever fewer bytes, until its prompt and the answer fit the window.
    async fn fit<T>(&self, make: impl Fn(usize) -> (Prompt, T)) -> Result<(Prompt, T), Fault> {
        let mut bytes = self.window as usize * 4;
        for _ in 0..TRIES_TO_FIT {
            let made = block_in_place(|| make(bytes));
            let room = self.window.saturating_sub(made.0.max_tokens + SPARE_TOKENS) as usize;
            match self.calls.count_tokens(std::slice::from_ref(&made.0)).await.1[0] as usize {
                size if size <= room => return Ok(made),
                size => bytes = bytes.min(made.0.input.len()) * room / size * 19 / 20,
            }
        }
        Err(Fault::new(
            Stage::Budget,
            FaultKind::Unsupported,
            "the model's window is too small; raise `generation.context_tokens`",
        ))
    }
}

fn shortlist(material: &Material) -> &[Source] {
    &material.sources[..material.sources.len().min(SHORTLIST)]
}

/// A failing test repeats the problem best, and is seldom its cause. The models alone cannot make one primary.
fn code_first(mut order: Vec<usize>, shortlist: &[Source]) -> Vec<usize> {
    let is_test = |file: usize| Kind::of(&shortlist[file].path) == Kind::Tests;
    if let Some(code) = order.iter().position(|&it| !is_test(it)).filter(|_| !is_test(0)) {
        order[..=code].rotate_right(1);
    }
    order
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_test_comes_first_only_if_the_caller_had_one_there() {
        let sources = |paths: [&str; 3]| paths.map(|path| Source { path: path.to_owned(), text: String::new() });
        assert_eq!(code_first(vec![2, 1, 0], &sources(["a.go", "b.go", "a_test.go"])), [1, 2, 0]);
        assert_eq!(code_first(vec![0, 1, 2], &sources(["a_test.go", "b.go", "a.go"])), [0, 1, 2]);
    }
}
