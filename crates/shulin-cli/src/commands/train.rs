//! `shulin train`.

use std::path::Path;

use serde_json::json;
use shulin::{ErrorKind, Options, beside_shuffled};
use shulin_io::{Error, read_table};
use shulin_report::summary;
use shulin_report::text::page;

use super::learning::Lesson;
use super::report::Wishes;
use crate::args::Train;
use crate::failure::{Failure, Outcome};
use crate::session::Session;

pub fn train(args: Train, session: &Session) -> Outcome {
    let Train { algorithm, tune, unsupervised, learning, sampling, reporting, charting } = args;
    let mut options = Options::default();
    options.algorithm = algorithm;
    learning
        .files()
        .reading(&sampling.in_bag)
        .reporting(&reporting.report)
        .drawing(&charting.plot)
        .check()?;
    if let Some(path) = &sampling.in_bag {
        options.in_bag = Some(read_in_bag(path)?.into());
    }
    sampling.apply(&mut options);
    options.trees = options.in_bag.as_ref().map_or(options.trees, |counts| counts.len());
    let lesson = Lesson::read(learning, options, &[algorithm], session)?;
    let shuffled = unsupervised
        .then(|| beside_shuffled(&lesson.file.table, lesson.options.seed))
        .transpose()?;
    let (table, target) =
        shuffled.as_ref().map_or((&lesson.file.table, &lesson.target), |own| (&own.0, &own.1));
    let builder = lesson.builder(lesson.options.clone());
    let tuned =
        lesson.run("tuning", || tune.then(|| builder.tune(table, target.clone())).transpose())?;
    let mut model = lesson.adopt(match &tuned {
        Some(tuned) => tuned.forest.clone(),
        None => lesson.run("growing trees", || builder.fit(table, target.clone()))?,
    });
    let mut out_of_bag = lesson.run("scoring rows", || match model.forest.out_of_bag(table) {
        Err(error) if error.kind == ErrorKind::Options => {
            session.warn(&error.problem, error.remedy);
            Ok(None)
        }
        other => other.map(Some),
    })?;
    if let Some(results) = &mut out_of_bag {
        model.forest = model.forest.calibrated(results);
        tuned.iter().for_each(|tuned| results.evaluation = tuned.evaluation.clone());
    }
    lesson.save(&model)?;
    if !unsupervised {
        lesson.warn_of_leaks(&model.forest)?;
    }

    let forest = &model.forest;
    let evaluation = out_of_bag.as_ref().map(|results| &results.evaluation);
    session.warn_of(evaluation.iter().flat_map(|evaluation| &evaluation.warnings));
    let wishes =
        Wishes { page: &reporting.report, contents: &reporting.contents, charting: &charting };
    wishes.fulfil(forest, &lesson.file, session)?;
    session.print(
        || {
            let mut result = lesson.json(forest);
            result["oob"] = json!(evaluation.map(|own| summary::scores_json(forest, &own.forest)));
            result["baseline"] =
                json!(evaluation.map(|own| summary::scores_json(forest, &own.baseline)));
            result["oob_rows"] = json!(evaluation.map(|own| own.rows));
            result["oob_error_by_trees"] =
                json!(out_of_bag.as_ref().map(|own| &own.error_by_trees));
            result["trials"] = json!(tuned.as_ref().map(|own| &own.trials));
            result
        },
        || {
            let mut sections = lesson.opening(forest);
            sections.extend(tuned.iter().map(summary::trials));
            sections.push(summary::forest(forest));
            sections.extend(out_of_bag.iter().map(|results| summary::out_of_bag(forest, results)));
            sections.push(lesson.closing(true));
            page(&sections)
        },
    )
}

fn read_in_bag(path: &Path) -> Outcome<Vec<Vec<u32>>> {
    let table = read_table(path)?;
    let count = |row, tree| match table.value(row, tree) {
        count if table.kind(tree).levels().is_none() && f64::from(count as u32) == count => {
            Ok(count as u32)
        }
        _ => {
            let problem =
                format!("row {}, column {:?}: it is not a count", row + 1, table.name(tree));
            Err(Failure::Data(Error::new(problem, "use whole numbers of 0 or more").in_file(path)))
        }
    };
    (0..table.width()).map(|tree| (0..table.rows()).map(|row| count(row, tree)).collect()).collect()
}
