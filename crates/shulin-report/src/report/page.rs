//! What a page is made of. The templates escape every text.

use minijinja::value::Serde;
use serde::Serialize;
use serde_json::{Value, json};
use shulin::{Forest, count_of};

use crate::chart::CARD;
use crate::picture::Picture;
use crate::summary::{Columns, settings};
use crate::text::{abridge, printable};

/// Levels beyond this many may be names of people, and are only counted.
pub(super) const MOST_LEVELS_NAMED: usize = 30;

#[derive(Serialize)]
pub(super) struct Section {
    pub title: &'static str,
    pub blocks: Vec<Block>,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(super) enum Block {
    Text {
        text: String,
    },
    Command {
        text: String,
    },
    Listing {
        title: &'static str,
        text: String,
        is_open: bool,
    },
    Chart {
        #[serde(skip)]
        name: &'static str,
        #[serde(skip)]
        picture: Picture,
        svg: String,
        note: String,
        is_half: bool,
        least_width: f64,
    },
    Table(Grid),
}

#[derive(Default, Serialize)]
pub(super) struct Grid {
    pub title: String,
    pub note: String,
    /// The first is the heading.
    pub lines: Vec<Vec<String>>,
    pub are_numbers: Vec<bool>,
    /// Colours of the cells below the heading and after the first column.
    pub shades: Vec<Vec<String>>,
    pub is_half: bool,
}

impl Grid {
    pub fn new(
        title: impl Into<String>,
        mut lines: Vec<Vec<String>>,
        is_number: impl Fn(usize) -> bool,
    ) -> Self {
        lines.iter_mut().flatten().for_each(|cell| *cell = abridge(cell, 130));
        let (are_numbers, is_half) =
            ((0..lines[0].len()).map(is_number).collect(), lines[0].len() <= 5);
        Self { title: title.into(), lines, are_numbers, is_half, ..Self::default() }
    }

    pub fn noting(self, note: impl Into<String>) -> Block {
        Block::Table(Self { note: note.into(), ..self })
    }
}

impl Block {
    pub fn text(text: impl Into<String>) -> Self {
        Self::Text { text: text.into() }
    }

    /// Charts that share a name are one picture when they are asked for alone.
    pub fn chart(name: &'static str, picture: Picture, note: impl Into<String>) -> Self {
        let width = picture.size()[0];
        // A picture shrinks only as far as it can be read, and then scrolls.
        let least_width = (0.65 * width).round();
        Self::Chart {
            name,
            svg: picture.embedded([0.0; 2]),
            picture,
            note: note.into(),
            is_half: width <= CARD[0],
            least_width,
        }
    }
}

pub(super) fn render(template: &str, values: &Value) -> String {
    minijinja::Environment::new()
        .render_named_str("page.html", template, Serde(values))
        .expect("the template is valid")
}

/// A model's settings and columns as HTML to put in a page, under a name and with further facts.
pub fn notebook_summary(forest: &Forest, name: &str, more_facts: &[(String, String)]) -> String {
    let (mut columns, rest) = Columns::of_model(forest).lines(MOST_LEVELS_NAMED);
    columns.iter_mut().flatten().for_each(|cell| *cell = printable(cell));
    let rows = ("Data", count_of(forest.origin().rows, "row"));
    let more = more_facts.iter().map(|(name, fact)| (name.as_str(), fact.clone()));
    let facts = [rows].into_iter().chain(settings(forest)).chain(more);
    let facts: Vec<_> = facts.map(|(name, fact)| [printable(name), printable(&fact)]).collect();
    render(
        include_str!("notebook.html"),
        &json!({ "name": printable(name), "facts": facts, "columns": columns, "rest": rest }),
    )
}
