//! `shulin tree`: one tree, or one by each of several algorithms.

use serde_json::{Value, json};
use shulin::{Algorithm, Evaluation, Forest, Options, Prune, Steps};
use shulin_io::{Error, Model};
use shulin_report::summary;
use shulin_report::text::page;
use shulin_report::{PruningView, StepsView};

use super::learning::Lesson;
use super::report::Wishes;
use crate::args::{Charting, Reporting, Showing, Tree};
use crate::failure::{Failure, Outcome};
use crate::session::Session;

/// Up to this many cells, cross-validation takes no time worth asking about.
const MOST_CELLS_VALIDATED: usize = 100_000;

/// A tree, and what was asked about it.
struct Grown {
    model: Model,
    training: Evaluation,
    validation: Option<Evaluation>,
    steps: Option<Steps>,
}

pub fn tree(mut args: Tree, session: &Session) -> Outcome {
    check(&args, session.json)?;
    let is_comparison = args.algorithm.len() > 1;
    let mut options = Options::single_tree();
    options.algorithm = args.algorithm[0];
    if args.prune_on.is_some() {
        let prune = &mut args.learning.pruning.prune;
        *prune = Some(prune.filter(|&rule| rule != Prune::ReducedError).unwrap_or(Prune::None));
    }
    let lesson = Lesson::read(args.learning, options, &args.algorithm, session)?;
    let table = &lesson.file.table;
    let is_small = table.rows() * table.width() <= MOST_CELLS_VALIDATED && !args.showing.is_bare();
    let is_wanted = args.cross_validate || is_comparison;

    let grow = |&algorithm: &Algorithm| -> Outcome<Grown> {
        let mut options = lesson.options.clone();
        options.algorithm = algorithm;
        if is_comparison {
            options.keep_only_what_applies();
        }
        let mut model = lesson.fit(options)?;
        let forest = &model.forest;
        let explain = || forest.steps(0, table, lesson.options.log_base, args.showing.depth);
        let steps = args.steps.then(|| lesson.run("growing trees", explain)).transpose()?;
        let validate = || lesson.run("cross-validating", || forest.cross_validate(table));
        let validation = match &args.prune_on {
            None if is_wanted => Some(validate()?),
            // It was not asked for, so too few groups for it are no fault.
            None if is_small => validate().ok(),
            _ => None,
        };
        if let Some(path) = &args.prune_on {
            let file = lesson.reader.read_for(path, &model, shulin_io::Targets::Required)?;
            let about = |error| Failure::about(&file, error);
            session.warn_of(&forest.warn_of_training_rows(&file.table).map_err(about)?);
            model.forest = forest.prune_on(&file.table).map_err(about)?;
            session.warn_of(model.forest.warnings());
        }
        lesson.warn_of_leaks(&model.forest)?;
        let training = lesson.run("scoring rows", || model.forest.evaluate(table))?;
        session.warn_of(validation.iter().filter(|_| !is_comparison).flat_map(|own| &own.warnings));
        Ok(Grown { model, training, validation, steps })
    };
    let trees = args.algorithm.iter().map(grow).collect::<Outcome<Vec<Grown>>>()?;
    let (first, showing) = (&trees[0].model.forest, &args.showing);
    lesson.save(&trees[0].model)?;
    showing.draw(first, 0, session)?;
    let Reporting { report, contents } = &args.reporting;
    Wishes { page: report, contents, charting: &Charting::default() }.fulfil(
        first,
        &lesson.file,
        session,
    )?;
    if showing.is_bare() {
        return session.write(None, page(&[showing.text(first, 0)]).as_bytes());
    }
    session.print(
        || match trees.as_slice() {
            [tree] => tree.json(&lesson, showing),
            _ => json!({ "comparison": trees.iter().map(|tree| tree.json(&lesson, showing)).collect::<Vec<_>>() }),
        },
        || {
            let mut sections = lesson.opening(first);
            sections.extend(trees.iter().flat_map(|tree| tree.sections(showing, args.path)));
            let scored = trees.iter().map(|tree| (&tree.model.forest, &tree.training, tree.validation.as_ref()));
            sections.push(summary::tree_scores(&scored.collect::<Vec<_>>()));
            if trees[0].validation.is_none() {
                let advice = if args.prune_on.is_some() { "use evaluate on other rows" } else { "add --cross-validate" };
                sections.push(format!("Scores on the training rows are too good. For honest ones, {advice}."));
            }
            sections.push(lesson.closing(!is_comparison));
            page(&sections)
        },
    )
}

fn check(
    Tree { algorithm, learning, showing, prune_on, steps, path, reporting, cross_validate, .. }: &Tree,
    json: bool,
) -> Outcome {
    learning
        .files()
        .reading(prune_on)
        .reporting(&reporting.report)
        .drawing(&showing.plot)
        .printing(showing.is_bare())
        .check()?;
    let is_for_one = learning.output.is_some()
        || showing.plot.is_some()
        || reporting.report.is_some()
        || showing.is_bare()
        || prune_on.is_some();
    let has_path = *path
        || json
        || reporting.report.is_some()
        || matches!(learning.pruning.prune, Some(Prune::Cv | Prune::OneSe));
    let (problem, remedy) = if algorithm.len() > 1 && is_for_one {
        (
            "only one tree can be saved, drawn, reported on, exported or pruned on a file",
            "name one `algorithm`",
        )
    } else if showing.is_bare() && (*steps || *path || *cross_validate) {
        (
            "this `format` holds only the tree",
            "use `json` to get the steps, the path and the scores too",
        )
    } else if learning.pruning.cost.is_some() && !has_path {
        ("`cost` is the measure of the pruning path, which is not used", "remove it, or add `path`")
    } else if *path && learning.time.is_some() {
        ("a survival tree is not pruned, and so has no `path`", "remove it")
    } else {
        return Ok(());
    };
    Err(Failure::Usage(Error::new(problem, remedy)))
}

impl Grown {
    fn forest(&self) -> &Forest {
        &self.model.forest
    }

    fn sections(&self, showing: &Showing, with_path: bool) -> Vec<String> {
        let mut sections = vec![summary::forest(self.forest())];
        if let Some(steps) = &self.steps {
            sections.push(StepsView::new(steps).text().trim_end().into());
            sections.extend(PruningView::new(self.forest()).comparisons_text());
        }
        let is_from_path = self.forest().pruning().is_some_and(|own| !own.subtrees.is_empty());
        if with_path || (is_from_path && self.steps.is_some()) {
            sections.push(PruningView::new(self.forest()).path_text());
        }
        sections.push(showing.text(self.forest(), 0));
        sections
    }

    fn json(&self, lesson: &Lesson, showing: &Showing) -> Value {
        let forest = self.forest();
        let mut result = lesson.json(forest);
        result["algorithm"] = json!(forest.plan().algorithm);
        if forest.schema().event().is_none() {
            result["cost"] = forest.tree_cost(0, forest.options().log_base).into();
            result["pruning"] = PruningView::new(forest).json();
        }
        result["training"] = summary::scores_json(forest, &self.training.forest);
        result["cross_validated"] =
            json!(self.validation.as_ref().map(|own| summary::scores_json(forest, &own.forest)));
        result["baseline"] = summary::scores_json(forest, &self.training.baseline);
        result["tree"] = showing.view(forest, 0).json();
        result["steps"] = json!(self.steps.as_ref().map(|steps| StepsView::new(steps).json()));
        result
    }
}
