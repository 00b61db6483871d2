//! How much a repair is shown at each of three levels. Every choice but `none` adds to what is given.

use std::fmt;
use std::str::FromStr;

macro_rules! level {
    ($name:ident: $($(#[$doc:meta])* $variant:ident = $word:literal),*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
        pub enum $name { $($(#[$doc])* $variant),* }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $word),* }
            }

            fn read(word: &str) -> Result<Self, String> {
                let found = Self::ALL.iter().find(|it| it.name().eq_ignore_ascii_case(word.trim()));
                let level = stringify!($name).replace("Strategy", "s").to_lowercase();
                found.copied().ok_or_else(|| format!("{level} must be one of {}", [$($word),*].join(", ")))
            }
        }
    };
}

level!(FileStrategy: None = "none", Given = "given", /** What they import, and what imports them. */ Imports = "imports", Model = "model");
level!(ElementStrategy: None = "none", Given = "given", /** Their callers and callees. */ Calls = "calls", Model = "model");
level!(LineStrategy: None = "none", Given = "given", Window = "window", Slice = "slice", Model = "model");

/// It is written `FILES/ELEMENTS/LINES`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Recipe(pub FileStrategy, pub ElementStrategy, pub LineStrategy);

impl Default for Recipe {
    fn default() -> Self {
        Self(FileStrategy::Model, ElementStrategy::Model, LineStrategy::Given)
    }
}

impl Recipe {
    /// Without files there are no elements or lines, which leaves 61.
    pub fn all() -> Vec<Self> {
        let pairs = FileStrategy::ALL
            .iter()
            .flat_map(|&files| ElementStrategy::ALL.iter().map(move |&elements| (files, elements)));
        let all = pairs
            .flat_map(|(files, elements)| LineStrategy::ALL.iter().map(move |&lines| Self(files, elements, lines)));
        all.filter(|it| it.is_possible()).collect()
    }

    fn is_possible(self) -> bool {
        self.0 != FileStrategy::None || (self.1, self.2) == (ElementStrategy::None, LineStrategy::None)
    }

    /// This one, and then others from narrow to broad, because bugs differ in what helps. It never ends.
    pub fn escalation(self) -> impl Iterator<Item = Self> {
        let others = [
            Self(FileStrategy::Given, ElementStrategy::Given, LineStrategy::Given),
            Self(FileStrategy::Imports, ElementStrategy::Calls, LineStrategy::Slice),
            Self(FileStrategy::Model, ElementStrategy::Model, LineStrategy::Model),
            Self(FileStrategy::Model, ElementStrategy::Calls, LineStrategy::Window),
        ];
        [self].into_iter().chain(others.into_iter().filter(move |it| *it != self)).cycle()
    }
}

impl FromStr for Recipe {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let [files, elements, lines] = Vec::from_iter(text.split('/'))[..] else {
            return Err("a recipe is FILES/ELEMENTS/LINES, such as model/model/given".to_owned());
        };
        let recipe = Self(FileStrategy::read(files)?, ElementStrategy::read(elements)?, LineStrategy::read(lines)?);
        recipe
            .is_possible()
            .then_some(recipe)
            .ok_or_else(|| "without files, elements and lines must be none too".to_owned())
    }
}

impl fmt::Display for Recipe {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}/{}", self.0.name(), self.1.name(), self.2.name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn there_are_61_and_each_is_read_as_it_is_written() {
        assert_eq!(Recipe::all().into_iter().filter(|it| it.to_string().to_uppercase().parse() == Ok(*it)).count(), 61);
        assert!(
            ["none/given/none", "model/model", "model/window/given"].iter().all(|it| it.parse::<Recipe>().is_err())
        );
    }
}
