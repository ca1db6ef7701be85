//! Whatever loads past its checksum must predict, print and save again.
#![no_main]

use shulin::{Column, Field, Kind, LevelOrder, Reading, Runtime, Scope, Table};
use shulin_io::Model;
use shulin_report::TreeView;

const ROWS: usize = 24;

fn column(at: usize, Field { name, kind }: &Field) -> Column<'static> {
    let numbers = [f64::NAN, f64::NEG_INFINITY, -1.0, 0.0, 0.5, 3.0, 40.0, 1e9, f64::INFINITY];
    let picks = (0..ROWS).map(|row| row * (at + 1) + row / 5);
    let numbers: Vec<f64> = picks.clone().map(|pick| numbers[pick % numbers.len()]).collect();
    match kind {
        Kind::Numeric => Column::numeric(name, numbers),
        Kind::Time => Column::time(name, numbers),
        Kind::Ordered(levels) | Kind::Nominal(levels) => {
            let codes = picks.map(|pick| (pick % (levels.len() + 1)) as u32).collect();
            Column::from_codes(name, levels.clone(), codes, LevelOrder::Verbatim)
        }
    }
}

libfuzzer_sys::fuzz_target!(|pieces: &[u8]| {
    let file = shulin_fuzz::sealed(&shulin_fuzz::pack(pieces));
    let Ok(model) = Model::from_bytes(&file, Runtime::with_threads(1)) else { return };
    let forest = &model.forest;
    let columns = forest.schema().features().iter().enumerate().map(|(at, own)| column(at, own));
    let table = Table::new(columns.collect()).expect("the model's names are distinct");
    assert_eq!(forest.predict(&table).expect("the table fits the model").rows(), ROWS);
    let _ = forest.apply(&table);
    let _ = forest.explain(&table, Some(&[0, 1]));
    let _ = forest.neighbour_weights(&table, Scope::AllTrees);
    let _ = forest.predict_survival(&table, Scope::AllTrees, &[1.0, 500.0], Reading::Survival);
    let _ = forest.predict_quantiles(&table, Scope::AllTrees, &[0.5]);
    let _ = (forest.predict_intervals(&table, 0.5), forest.predict_sets(&table, 0.5));
    let _ = (forest.impurity_importance(), shulin_io::to_onnx(forest));
    let _ = TreeView::new(forest, 0).text();
    Model::from_bytes(&model.to_bytes().unwrap(), Runtime::with_threads(1)).expect("it was saved");
});
