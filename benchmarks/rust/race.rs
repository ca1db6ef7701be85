//! `race FOLDER COLUMNS TREES MTRY LEAF THREADS SEED IS_CLASSIFICATION`: reads rows of `f32`, and
//! writes as `f64` the seconds to fit and to predict, NaN for memory, and the predictions.

use std::error::Error;
use std::path::Path;
use std::time::Instant;

use ndarray::Array2;
use shulin::{Column, Forest, Runtime, Table, Target, Task};

/// The least seconds of some runs, and the last result.
fn best<R>(runs: usize, work: impl Fn() -> shulin::Result<R>) -> shulin::Result<(f64, R)> {
    let (mut least, mut total) = (f64::INFINITY, 0.0);
    for run in 1.. {
        let start = Instant::now();
        let result = work()?;
        let seconds = start.elapsed().as_secs_f64();
        (least, total) = (least.min(seconds), total + seconds);
        if run == runs || total > 0.5 {
            return Ok((least, result));
        }
    }
    unreachable!("the runs end")
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().collect();
    let folder = Path::new(&arguments[1]);
    let numbers =
        arguments[2..].iter().map(|own| own.parse()).collect::<Result<Vec<usize>, _>>()?;
    let [columns, trees, mtry, leaf, threads, seed, is_classification] = numbers[..] else {
        return Err("expected a folder and seven numbers".into());
    };
    let read = |name: &str, columns: usize| -> Result<Array2<f32>, Box<dyn Error>> {
        let cells: Vec<f32> = bytemuck::pod_collect_to_vec(&std::fs::read(folder.join(name))?);
        Ok(Array2::from_shape_vec((cells.len() / columns, columns), cells)?)
    };
    let (train, y, test) = (read("train", columns)?, read("y", 1)?, read("test", columns)?);

    let task = if is_classification == 1 { Task::Classification } else { Task::Regression };
    let builder = Forest::builder().trees(trees).mtry(mtry).min_leaf(leaf).task(task);
    let builder = builder.seed(seed as u64).runtime(Runtime::with_threads(threads));
    let (fit, forest) = best(20, || {
        let table =
            Table::from_matrix(train.view()).with_columns(vec![Column::numeric("y", y.view())])?;
        builder.fit(&table, Target::column("y"))
    })?;
    let (predict, predicted) = best(7, || {
        let predictions = forest.predict(&Table::from_matrix(test.view()))?;
        // The classes are 0, 1 and so on.
        let class = |row| predictions.class_positions(row).next().flatten();
        let answer = |row| class(row).map_or(predictions.row(row)[0], |class| class as f64);
        Ok((0..predictions.rows()).map(answer).collect::<Vec<f64>>())
    })?;
    let results = [&[fit, predict, f64::NAN][..], &predicted].concat();
    Ok(std::fs::write(folder.join("results"), bytemuck::cast_slice(&results))?)
}
