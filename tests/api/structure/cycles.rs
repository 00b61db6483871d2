//! Finding modules that depend on each other.
//!
//! A module stands for everything inside it. If `a::x` uses `b::y`, then `a` uses `b`. So each module has one graph,
//! whose nodes are its children and its own items, and a cycle anywhere in a crate is a cycle in one of these graphs.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use crate::modules::{ModuleId, Modules};
use crate::resolve::{self, Definition};

/// The most uses that a report shows for one dependency.
const MAX_EXAMPLES: usize = 3;

/// The dependencies among modules: for each user and each module that it uses, descriptions of those uses.
type Graph = BTreeMap<ModuleId, BTreeMap<ModuleId, BTreeSet<String>>>;

/// Returns a report on each group of modules that all depend on each other.
pub(crate) fn find(modules: &Modules) -> Vec<String> {
    let mut reports = Vec::new();
    for graph in graphs(modules).values() {
        let groups = BTreeSet::from_iter(graph.keys().map(|&node| group_of(graph, node)));
        reports.extend(groups.iter().filter(|group| !group.is_empty()).map(|group| describe(modules, graph, group)));
    }
    reports
}

/// Returns each module's graph.
fn graphs(modules: &Modules) -> BTreeMap<ModuleId, Graph> {
    let mut graphs = BTreeMap::<_, Graph>::new();
    for (user_id, user) in modules.iter().filter(|(_, module)| !module.is_test && !module.is_compat()) {
        for path in &user.source.production_references {
            let definition = resolve::path(modules, user_id, path).map(|resolved| resolved.definition);
            let Some(Definition::ItemOf(owner_id)) = definition else { continue };
            let owner = &modules[owner_id];
            let shared = user.lineage.iter().zip(&owner.lineage).take_while(|(left, right)| left == right).count();
            if shared == 0 || owner_id == user_id || owner.is_compat() {
                continue;
            }
            let ancestor = user.lineage[shared - 1];
            let from = *user.lineage.get(shared).unwrap_or(&ancestor);
            let to = *owner.lineage.get(shared).unwrap_or(&ancestor);
            let uses = graphs.entry(ancestor).or_default().entry(from).or_default().entry(to).or_default();
            uses.insert(format!("{} in {}", path.join("::"), local_name(&user.name)));
        }
    }
    graphs
}

/// Returns the nodes that one or more steps from `start` lead to.
fn reachable(graph: &Graph, start: ModuleId) -> BTreeSet<ModuleId> {
    let mut reached = BTreeSet::new();
    let mut pending = vec![start];
    while let Some(node) = pending.pop() {
        let successors = graph.get(&node).into_iter().flat_map(BTreeMap::keys);
        pending.extend(successors.filter(|&&successor| reached.insert(successor)));
    }
    reached
}

/// Returns the nodes that lie on a cycle with `node`.
fn group_of(graph: &Graph, node: ModuleId) -> BTreeSet<ModuleId> {
    reachable(graph, node).into_iter().filter(|&other| reachable(graph, other).contains(&node)).collect()
}

fn describe(modules: &Modules, graph: &Graph, group: &BTreeSet<ModuleId>) -> String {
    let names = Vec::from_iter(group.iter().map(|&member| modules[member].name.as_str()));
    let mut report = format!("{}:\n", names.join(", "));
    for &from in group {
        for (&to, uses) in graph[&from].iter().filter(|(to, _)| group.contains(to)) {
            // A path that starts with `crate` or `super` says best where the dependency comes from.
            let mut examples = Vec::from_iter(uses.iter().map(String::as_str));
            examples.sort_by_key(|example| !example.starts_with("crate::") && !example.starts_with("super::"));
            examples.truncate(MAX_EXAMPLES);
            let examples = examples.join(", ");
            writeln!(
                report,
                "    {} -> {}: {examples}",
                local_name(&modules[from].name),
                local_name(&modules[to].name)
            )
            .unwrap();
        }
    }
    report
}

/// Returns a module's path without its crate's name.
fn local_name(name: &str) -> &str {
    name.split_once("::").map_or("the root", |(_, rest)| rest)
}
