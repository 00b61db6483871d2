//! Finding each declaration's counterpart on the other side of a change.
//!
//! Declarations of one kind and name belong together, wherever they stand, so moving one is no change. Among overloads,
//! the equal ones are paired first, then those with equal signatures, and then the rest in order.

use std::collections::{BTreeMap, VecDeque};

use precedent_syntax::{Declaration, DeclarationKind};

/// A declaration before and after the change. At least one of the two exists.
pub(super) struct Pair<'a> {
    pub(super) old: Option<&'a Declaration>,
    pub(super) new: Option<&'a Declaration>,
}

/// The declarations of one kind and name that have no counterpart yet.
#[derive(Default)]
struct Overloads<'a> {
    old: Vec<&'a Declaration>,
    new: Vec<&'a Declaration>,
}

/// Pairs the declarations of the two sides, and returns the pairs in the order of their rows.
pub(super) fn pair_declarations<'a>(old: &'a [Declaration], new: &'a [Declaration]) -> Vec<Pair<'a>> {
    let identity = |declaration: &'a Declaration| (declaration.kind, &declaration.owner, &declaration.name);
    let mut groups = BTreeMap::<_, Overloads<'a>>::new();
    for declaration in old {
        groups.entry(identity(declaration)).or_default().old.push(declaration);
    }
    for declaration in new {
        groups.entry(identity(declaration)).or_default().new.push(declaration);
    }
    let mut pairs: Vec<_> = groups.into_values().flat_map(Overloads::into_pairs).collect();
    pairs.sort_by_key(|pair| pair.new.or(pair.old).map(|declaration| declaration.rows.start));
    pairs
}

/// Returns `code` in a form that is equal for texts that differ only as a formatter would make them.
pub(super) fn without_formatting(code: &str) -> String {
    code.split_whitespace().collect::<String>().replace(",)", ")").replace(",}", "}").replace(",>", ">")
}

impl<'a> Overloads<'a> {
    fn into_pairs(mut self) -> Vec<Pair<'a>> {
        let is_on_both_sides = !self.old.is_empty() && !self.new.is_empty();
        let signature = |declaration: &'a Declaration| without_formatting(&declaration.signature);
        let mut pairs = self.take_equal(|declaration| (signature(declaration), declaration.body.as_str()));
        pairs.extend(self.take_equal(signature));
        for index in 0..self.old.len().max(self.new.len()) {
            let pair = Pair { old: self.old.get(index).copied(), new: self.new.get(index).copied() };
            // A prototype may come or go while its function stays.
            let is_spare_prototype = is_on_both_sides && pair.old.xor(pair.new).is_some_and(is_prototype);
            if !is_spare_prototype {
                pairs.push(pair);
            }
        }
        pairs
    }

    /// Removes the declarations whose `key` is equal to that of one on the other side, and returns them in pairs.
    fn take_equal<K: Ord>(&mut self, key: impl Fn(&'a Declaration) -> K) -> Vec<Pair<'a>> {
        let mut new_by_key = BTreeMap::<K, VecDeque<_>>::new();
        for new in std::mem::take(&mut self.new) {
            new_by_key.entry(key(new)).or_default().push_back(new);
        }
        let mut pairs = Vec::new();
        for old in std::mem::take(&mut self.old) {
            match new_by_key.get_mut(&key(old)).and_then(VecDeque::pop_front) {
                Some(new) => pairs.push(Pair { old: Some(old), new: Some(new) }),
                None => self.old.push(old),
            }
        }
        self.new = new_by_key.into_values().flatten().collect();
        self.new.sort_by_key(|declaration| declaration.rows.start);
        pairs
    }
}

fn is_prototype(declaration: &Declaration) -> bool {
    declaration.kind == DeclarationKind::Function && declaration.body.is_empty() && declaration.owner.is_empty()
}
