//! The sections on how the model works.

use shulin::{Assessment, Basis, Forest, Result, Sketch, Table, Task, count_of};

use super::page::{Block, Section};
use crate::text::{abridge, printable};
use crate::{ImportanceView, PruningView, StepsView, TreeView, effects, map};

const EFFECTS_SHOWN: usize = 4;
const MOST_TIPS: usize = 32;
const MOST_CANDIDATES: usize = 30;
const MOST_PATH_LINES: usize = 40;

/// Says what a result leaves out, if anything.
fn sampled<T>(sketch: &Sketch<T>, forest: &Forest, table: &Table) -> String {
    let trees = (sketch.trees < forest.trees().len())
        .then(|| format!("the first {} of {} trees", sketch.trees, forest.trees().len()));
    let rows =
        (sketch.rows < table.rows()).then(|| format!("{} of {} rows", sketch.rows, table.rows()));
    let parts: Vec<String> = trees.into_iter().chain(rows).collect();
    if parts.is_empty() { String::new() } else { format!(" From {}.", parts.join(" and ")) }
}

pub(super) fn features(forest: &Forest, table: &Table, assessment: &Assessment) -> Result<Section> {
    let (sketch, schema) = (assessment.importance()?, forest.schema());
    let rows = match assessment.basis {
        Basis::OutOfBag | Basis::LikeForest => "its out-of-bag rows",
        Basis::NewRows => "these rows",
        _ => "the training rows; that shows what the tree relies on, rightly or not",
    };
    let note = format!(
        "How much worse a tree does when a feature is shuffled among {rows}. Whiskers are two standard errors.{}",
        sampled(&sketch, forest, table)
    );
    let pair = |own: &shulin::Correlation| {
        format!("{} and {}", abridge(&own.features[0], 40), abridge(&own.features[1], 40))
    };
    let pairs: Vec<String> = sketch.found.correlations.iter().take(3).map(pair).collect();
    let pairs = if pairs.is_empty() {
        String::new()
    } else {
        format!(" Strongly correlated features share their credit, such as {}.", pairs.join("; "))
    };
    let view = ImportanceView::permutation(forest, sketch.found, &Default::default());
    let mut blocks = vec![Block::chart("importance", view.card(), note + &pairs)];

    if let Some(sketch) = assessment.map()? {
        let thirds = match schema.task() {
            Task::Survival => ["low risk", "middle", "high risk"],
            _ => ["lowest third", "middle third", "highest third"],
        };
        let names: Vec<&str> = schema.targets()[0]
            .kind
            .levels()
            .map_or(thirds.into(), |own| own.iter().map(String::as_str).collect());
        let note = format!(
            "Rows lie close together if they often end in the same leaf. The axes have no units.{}",
            sampled(&sketch, forest, table)
        );
        blocks.push(Block::chart("map", map::card(&sketch.found, &names), note));
    }
    let sketch = assessment.effects(&view.first(EFFECTS_SHOWN))?;
    let mut note = format!(
        "The mean prediction when this feature is set to each value, or to its commonest levels; any grey lines are single rows. It shows what the model does, and not what causes what.{}",
        sampled(&sketch, forest, table)
    );
    for picture in effects::cards(schema, &sketch.found) {
        blocks.push(Block::chart("effects", picture, std::mem::take(&mut note)));
    }
    Ok(Section { title: "What the model uses", blocks })
}

/// The arithmetic needs the training table.
pub(super) fn tree(forest: &Forest, training: Option<&Table>) -> Result<Section> {
    let view = TreeView::new(forest, 0).cut_to_fit(MOST_TIPS);
    let leaves = forest.trees()[0].leaf_count();
    let note = view
        .max_depth()
        .map(|depth| format!("Drawn to depth {depth}; the whole tree has {leaves} leaves."));
    let mut blocks = vec![Block::chart("tree", view.diagram(), note.unwrap_or_default())];
    match training.filter(|_| forest.schema().targets().len() == 1) {
        None => blocks.push(Block::text(
            "Each node's arithmetic is shown in a report on the training rows of one target.",
        )),
        Some(table) => {
            let depth = TreeView::new(&forest.unpruned(), 0).cut_to_fit(MOST_TIPS).max_depth();
            let steps = forest.steps(0, table, forest.options().log_base, depth)?;
            let mut text = StepsView::new(&steps).with_at_most(MOST_CANDIDATES).text();
            text.extend(depth.map(|depth| format!("\nNodes below depth {depth} are left out.")));
            blocks.push(Block::Listing {
                title: "Each node's arithmetic",
                text,
                is_open: steps.nodes.len() <= 12,
            });
        }
    }
    if forest.schema().event().is_none() && forest.unpruned().trees()[0].leaf_count() > 1 {
        let view = PruningView::new(forest);
        blocks.push(Block::chart(
            "pruning",
            view.chart(),
            "The best subtree of each size. The training cost always falls as leaves are added.",
        ));
        let sections = [view.path_text()]
            .into_iter()
            .chain(view.comparisons_text())
            .map(|text| last_lines(&text));
        let text = sections.collect::<Vec<_>>().join("\n\n");
        blocks.push(Block::Listing { title: "The pruning path", text, is_open: leaves <= 12 });
    }
    Ok(Section { title: "The tree", blocks })
}

/// A table's title and heading, and its last lines, which are those nearest the root.
fn last_lines(table: &str) -> String {
    let mut lines: Vec<String> = table.lines().map(|line| printable(line.trim_end())).collect();
    if lines.len() > MOST_PATH_LINES + 3 {
        let left_out = lines.len() - MOST_PATH_LINES - 2;
        lines.splice(2..2 + left_out, [format!("  ({} left out)", count_of(left_out, "line"))]);
    }
    lines.join("\n")
}
