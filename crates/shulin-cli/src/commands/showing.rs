//! One tree in the form that the flags ask for.

use std::io::IsTerminal;

use shulin::Forest;
use shulin_report::TreeView;

use crate::args::{Format, Showing};
use crate::failure::Outcome;
use crate::output::pretty_json;
use crate::session::Session;

/// On a terminal, a larger tree is cut.
const MOST_TIPS_ON_SCREEN: usize = 100;

impl Showing {
    pub fn is_asked_for(&self) -> bool {
        self.format != Format::Text || self.depth.is_some() || self.plot.is_some()
    }

    /// Whether the tree is for a program, so that nothing else may be printed.
    pub fn is_bare(&self) -> bool {
        matches!(self.format, Format::Dot | Format::Json)
    }

    pub fn view<'f>(&self, forest: &'f Forest, tree: usize) -> TreeView<'f> {
        TreeView::new(forest, tree).cut_at(self.depth)
    }

    pub fn draw(&self, forest: &Forest, tree: usize, session: &Session) -> Outcome {
        self.plot
            .as_ref()
            .map_or(Ok(()), |path| session.write_picture(path, &self.view(forest, tree).diagram()))
    }

    pub fn text(&self, forest: &Forest, tree: usize) -> String {
        let mut view = self.view(forest, tree);
        if std::io::stdout().is_terminal() && !self.is_bare() {
            view = view.cut_to_fit(MOST_TIPS_ON_SCREEN);
        }
        let text = match self.format {
            Format::Text => view.text(),
            Format::Rules => view.rules(),
            Format::Dot => view.dot(),
            Format::Json => pretty_json(&view.json()),
        };
        match view.max_depth().filter(|_| self.depth.is_none()) {
            Some(depth) => format!(
                "{text}Shown to depth {depth}. To see more, add --depth N, or send the output to a file."
            ),
            None => text.trim_end().into(),
        }
    }
}
