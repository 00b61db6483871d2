//! Recipes, which say how much context a repair is shown at each of three levels: files, elements and lines.
//!
//! The given files, elements and lines are the primary tier. Strategies beyond `given` add a secondary tier.

use std::fmt;
use std::str::FromStr;

use strum::{IntoStaticStr, VariantArray};

/// The way in which a repair's files are chosen.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum FileStrategy {
    /// Shows no code at all.
    None,
    /// Shows the files that have the bug.
    Given,
    /// Adds the files that they import, those that import them, and the rest of a Go package.
    Imports,
    /// Adds the files that a model chooses, to make six to ten in all.
    Model,
}

/// The way in which the prompt's functions, types and globals are chosen.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum ElementStrategy {
    /// Names no element.
    None,
    /// Names the elements at the given lines, or else those that the problem names.
    Given,
    /// Adds their callers and callees, matched by name.
    Calls,
    /// Adds up to eight elements that a model chooses.
    Model,
}

/// The way in which the prompt's lines are chosen.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum LineStrategy {
    /// Names no line.
    None,
    /// Names the lines that have the bug.
    Given,
    /// Adds ten lines above and below each.
    Window,
    /// Adds the lines that they depend on, and those that depend on them.
    Slice,
    /// Adds up to five ranges that a model chooses.
    Model,
}

impl FileStrategy {
    pub const ALL: &[Self] = Self::VARIANTS;

    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl ElementStrategy {
    pub const ALL: &[Self] = Self::VARIANTS;

    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl LineStrategy {
    pub const ALL: &[Self] = Self::VARIANTS;

    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// A strategy for each level, written `FILES/ELEMENTS/LINES`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Recipe(pub FileStrategy, pub ElementStrategy, pub LineStrategy);

impl Default for Recipe {
    /// Returns `model/model/given`, which did best in the study that the crate's documentation names.
    fn default() -> Self {
        Self(FileStrategy::Model, ElementStrategy::Model, LineStrategy::Given)
    }
}

impl Recipe {
    /// Returns the 61 valid recipes.
    pub fn all() -> Vec<Self> {
        let mut recipes = Vec::new();
        for &files in FileStrategy::ALL {
            for &elements in ElementStrategy::ALL {
                recipes.extend(LineStrategy::ALL.iter().map(|&lines| Self(files, elements, lines)));
            }
        }
        recipes.retain(|recipe| recipe.is_valid());
        recipes
    }

    /// Returns whether the levels fit together. A recipe without files can have no elements or lines.
    fn is_valid(self) -> bool {
        let Self(files, elements, lines) = self;
        files != FileStrategy::None || (elements == ElementStrategy::None && lines == LineStrategy::None)
    }

    /// Returns the recipes for successive attempts, without end: this one, and then others from narrow to broad.
    ///
    /// Bugs differ in the context that helps, so each attempt gets another.
    pub fn escalation(self) -> impl Iterator<Item = Self> {
        let fallbacks = [
            Self(FileStrategy::Given, ElementStrategy::Given, LineStrategy::Given),
            Self(FileStrategy::Imports, ElementStrategy::Calls, LineStrategy::Slice),
            Self(FileStrategy::Model, ElementStrategy::Model, LineStrategy::Model),
            Self(FileStrategy::Model, ElementStrategy::Calls, LineStrategy::Window),
        ];
        let others = fallbacks.into_iter().filter(move |recipe| *recipe != self);
        std::iter::once(self).chain(others).cycle()
    }
}

impl FromStr for Recipe {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let words: Vec<_> = text.split('/').collect();
        let [files, elements, lines] = words[..] else {
            return Err("a recipe is FILES/ELEMENTS/LINES, such as model/model/given".to_owned());
        };
        let recipe = Self(
            parse_strategy("files", files)?,
            parse_strategy("elements", elements)?,
            parse_strategy("lines", lines)?,
        );
        if !recipe.is_valid() {
            return Err("without files, elements and lines must be none too".to_owned());
        }
        Ok(recipe)
    }
}

fn parse_strategy<S: VariantArray + Copy + Into<&'static str>>(level: &str, word: &str) -> Result<S, String> {
    let names: Vec<&str> = S::VARIANTS.iter().map(|&strategy| strategy.into()).collect();
    match names.iter().position(|name| name.eq_ignore_ascii_case(word.trim())) {
        Some(index) => Ok(S::VARIANTS[index]),
        None => Err(format!("{level} must be one of {}", names.join(", "))),
    }
}

impl fmt::Display for Recipe {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(files, elements, lines) = self;
        write!(formatter, "{}/{}/{}", files.name(), elements.name(), lines.name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn there_are_61_recipes_and_each_is_read_as_it_is_written() {
        assert_eq!(Recipe::all().len(), 61);
        for recipe in Recipe::all() {
            assert_eq!(recipe.to_string().to_uppercase().parse(), Ok(recipe));
        }
    }

    #[test]
    fn an_invalid_recipe_is_refused_with_its_cause() {
        for (text, cause) in [
            ("none/given/none", "without files, elements and lines must be none too"),
            ("model/model", "a recipe is FILES/ELEMENTS/LINES, such as model/model/given"),
            ("model/window/given", "elements must be one of none, given, calls, model"),
        ] {
            assert_eq!(text.parse::<Recipe>().unwrap_err(), cause);
        }
    }
}
