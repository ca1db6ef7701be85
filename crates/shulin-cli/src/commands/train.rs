//! `shulin train`.

use std::path::Path;

use serde_json::json;
use shulin::{ErrorKind, Options};
use shulin_io::{Error, read_table};
use shulin_report::text::page;

use super::learning::Lesson;
use crate::args::Train;
use crate::failure::{Failure, Outcome};
use crate::render;
use crate::session::{Session, check_output};

pub fn train(Train { algorithm, learning, sampling }: Train, session: &Session) -> Outcome {
    let mut options = Options::default();
    options.algorithm = algorithm;
    if let Some(path) = &sampling.in_bag {
        learning.output.iter().try_for_each(|output| check_output(output, &[path]))?;
        options.in_bag = Some(read_in_bag(path)?.into());
    }
    sampling.apply(&mut options);
    options.trees = options.in_bag.as_ref().map_or(options.trees, |counts| counts.len());
    let lesson = Lesson::read(learning, options, true, session)?;
    let model = lesson.fit(lesson.options.clone())?;
    lesson.save(&model)?;

    let forest = &model.forest;
    let out_of_bag =
        lesson.run("scoring rows", || match forest.out_of_bag(&lesson.file.table) {
            Err(error) if error.kind == ErrorKind::Options => {
                session.warn(&error.problem, error.remedy);
                Ok(None)
            }
            other => other.map(Some),
        })?;
    let evaluation = out_of_bag.as_ref().map(|results| &results.evaluation);
    session.warn_of(evaluation.iter().flat_map(|evaluation| &evaluation.warnings));
    session.print(
        || {
            let mut result = lesson.json(forest);
            result["oob"] = json!(evaluation.map(|own| render::scores_json(forest, &own.forest)));
            result["baseline"] =
                json!(evaluation.map(|own| render::scores_json(forest, &own.baseline)));
            result["oob_rows"] = json!(evaluation.map(|own| own.rows));
            result["oob_error_by_trees"] =
                json!(out_of_bag.as_ref().map(|own| &own.error_by_trees));
            result
        },
        || {
            let mut sections = lesson.opening(forest);
            sections.push(render::forest(forest));
            sections.extend(out_of_bag.iter().map(|results| render::out_of_bag(forest, results)));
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
