//! Numbers with units, in files and in memory.

use shulin::{Table, Target};
use shulin_io::{Conventions, Declared, Model, TableReader, TextCells};

use crate::table::{column_file, contents, read, read_new, read_with, refusal, trained_on};

fn split(cells: &str) -> Vec<&str> {
    cells.split('|').collect()
}

/// Sixty cells, in which `#` counts up and the patterns take turns.
fn many(patterns: &str) -> Vec<String> {
    let patterns = split(patterns);
    (0..60).map(|row| patterns[row % patterns.len()].replace('#', &(row + 4).to_string())).collect()
}

const AMOUNTS: [(&str, &str, &str); 17] = [
    ("$5,000|$12,500|NA", "$", "5000|12500|"),
    ("-$5|$-5|($5)|$(5.50)|$ 1,200.25|$.5", "$", "-5|-5|-5|-5.5|1200.25|0.5"),
    ("5.32%|-1 %|0|１２％", "%", "5.32|-1|0|12"),
    ("10 €|€12,50|1.234,5\u{a0}€", "€", "10|12.5|1234.5"),
    ("₹1,00,000|₹5,000", "₹", "100000|5000"),
    ("USD 10|12 usd", "USD", "10|12"),
    ("$5k|$7.5k", "$k", "5|7.5"),
    ("$15/hr|$20/hr", "$/hr", "15|20"),
    ("72 kg|80kg|65.125 KG", "kg", "72|80|65.125"),
    ("38万|120.5万", "万", "38|120.5"),
    ("89㎡|120 m²", "㎡", "89|120"),
    ("36 months|60 months|36 months|60 months", "months", "36|60|36|60"),
    ("1 year|2 years", "year", "1|2"),
    ("5.4 mmol/L|6 mmol/L", "mmol/L", "5.4|6"),
    ("-3°C|21.5 ℃", "°C", "-3|21.5"),
    ("23.4 kmpl|19 kmpl", "kmpl", "23.4|19"),
    ("1.5e3 kg|2 kg", "kg", "1500|2"),
];

#[test]
fn a_column_in_one_unit_is_numbers_and_is_written_back_so() {
    for (cells, unit, numbers) in AMOUNTS {
        let file = read_with(&TableReader::default(), column_file(&split(cells))).unwrap();
        assert_eq!(contents(&file.table)[0], format!("x:numeric={numbers}"), "{cells}");
        assert_eq!(file.conventions.units["x"], unit);
        let write = |row| file.conventions.write_number("x", file.table.value(row, 0));
        let written: Vec<String> = (0..file.table.rows()).map(write).collect();
        let again = read_with(&TableReader::default(), column_file(&written)).unwrap();
        assert_eq!(contents(&again.table), contents(&file.table), "{written:?}");
        assert_eq!(again.conventions.units, file.conventions.units);
    }
    for cells in ["#g", "#K", "# widgets", "#件"] {
        assert_eq!(read(column_file(&many(cells))).value(1, 0), 5.0, "{cells}");
    }
}

#[test]
fn codes_and_choices_stay_categories() {
    let few = [
        "1st|2nd|3rd",
        "2A|3B|4A",
        "2A|3A|4A",
        "A1|A2",
        "3G|4G|5G",
        "T1|T2",
        "1980s|1990s",
        "3 Series|5 Series",
        "1 year|2 years|3 years|10+ years|< 1 year",
        "6 months|1 year|2 years",
        "3室2厅|2室1厅",
        "RM101|RM102",
        "1-5 kg|5-10 kg",
    ];
    let counted = [
        "#th",
        "#A",
        "#A|#B|#C|#K|#L",
        "#号",
        "#AB",
        "10# AB|10# KG|10# XZ|10# PL|10# RT",
        "#.jpg",
        "# Main St|# Oak Rd",
        "#M|#F",
    ];
    for patterns in few.into_iter().chain(counted) {
        let table = read_with(&TableReader::default(), column_file(&many(patterns)));
        assert_eq!(table.map(|file| file.table.kind(0).name()).ok(), Some("nominal"), "{patterns}");
    }
    let notes =
        |cells| read_with(&TableReader::default(), column_file(&many(cells))).unwrap().notes;
    assert!(notes("6 months|1 year")[0].message.contains("mixes months and year"));
    assert!(notes("# kg")[0].message.ends_with("as numbers, in kg") && notes("$#").is_empty());
}

#[test]
fn mixed_units_are_refused_with_the_cause() {
    for (patterns, problem) in [
        ("# kg|# lb", "\"5 lb\" is in lb, but other cells are written like \"4 kg\""),
        ("$#|€#", "is in €"),
        ("$5|€5", "is in €"),
        ("#万|#万|#.5亿", "is in 亿"),
        ("#K|#.5M", "is in M"),
        ("#%|#%|0.#", "has no unit"),
        ("#|#|# kg", "is in kg, but other cells are plain numbers"),
        ("# kg|# kg|# kg|unknown", "\"unknown\" is not a number"),
        ("#.000 €", "two different numbers"),
    ] {
        let error = refusal(column_file(&many(patterns)));
        assert!(error.problem.contains(problem), "{patterns}: {error}");
    }
    let totals = "name,a\nb,$1\nc,$2\nd,$3\ne,$4\n,$10\n";
    assert!(refusal(totals).problem.contains("totals"));
}

#[test]
fn new_data_must_have_the_unit_of_training() {
    for (training, new, expected) in [
        ("$5|$7", "$6", Ok("6")),
        ("$5|$7", "6|$8", Ok("6|8")),
        ("$5|$7", "6 €", Err("in €, but training had $")),
        ("5 kg|7 kg", "6KGS", Ok("6")),
        ("5 kg|7 kg", "6 lb", Err("in lb, but training had kg")),
        ("5%|7%", "0.06", Err("no clear scale")),
        ("5%|7%", "6%|0.06", Err("no clear scale")),
        ("5%|7%", "|0", Ok("|0")),
        ("5万|7万", "60000", Err("no clear scale")),
        ("$5k|$7k", "6000", Err("no clear scale")),
        ("5|7", "6%", Err("training had plain numbers")),
    ] {
        match (
            read_new(&trained_on(column_file(&split(training))), column_file(&split(new))),
            expected,
        ) {
            (Ok(found), Ok(numbers)) => assert_eq!(found, format!("x:numeric={numbers}")),
            (Err(error), Err(problem)) => assert!(error.problem.contains(problem), "{error}"),
            (found, _) => panic!("{new} after {training}: {found:?}"),
        }
    }
    let declared = vec![("x".into(), Declared::Nominal)];
    let levels = read_with(
        &TableReader { declared, ..TableReader::default() },
        column_file(&["5 kg", "7 kg"]),
    )
    .unwrap();
    let forest =
        shulin::Forest::builder().trees(1).fit(&levels.table, Target::column("y")).unwrap();
    assert_eq!(read_new(&Model::from(forest), "x\n7 kg\n").unwrap(), "x:nominal=7 kg");
}

#[test]
fn the_schema_file_shows_units_and_zones_and_holds_a_file_to_its_units() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "x,t\n5 kg,2024-01-01 10:00Z\n").unwrap();
    let schema = TableReader::default().infer_schema(&file).unwrap();
    assert!(
        schema.ends_with("x = { unit = \"kg\" }\nt = \"time\"  # with a time zone\n"),
        "{schema}"
    );
    let mut reader = TableReader::default();
    reader.add_schema(&schema).unwrap();
    assert_eq!(reader.infer_schema(&file).unwrap(), schema);
    assert!(read_with(&reader, "x,t\n5 lb,\n").err().unwrap().problem.contains("in lb"));
}

#[test]
fn text_in_memory_is_read_as_a_files_cells_are() {
    // The texts come last row first, and one is unused.
    let in_memory = |cells: &[&str]| TextCells {
        texts: cells.iter().rev().chain(&["unused"]).map(|&text| text.into()).collect(),
        codes: (0..cells.len() as u32).rev().collect(),
    };
    let others =
        ["1.234|2.500", "13/01/2024|02/01/2024", "2024-01-01T10:00Z|", "007|012", "a|NA|b"];
    for cells in AMOUNTS.map(|case| case.0).into_iter().chain(others).map(split) {
        let file = read_with(&TableReader::default(), column_file(&cells)).unwrap();
        let mut conventions = Conventions::default();
        let (column, _) = in_memory(&cells).learn("x", None, &mut conventions).unwrap();
        let field = shulin::Field { name: "x".into(), kind: column.kind().clone() };
        for column in [column, in_memory(&cells).read_as(&field, &conventions).unwrap()] {
            assert_eq!(contents(&Table::new(vec![column]).unwrap())[0], contents(&file.table)[0]);
        }
        assert_eq!(conventions, file.conventions);
    }
    let cells = in_memory(&["1", "2", "it's", "3"]);
    let error = cells.learn("x", None, &mut Conventions::default()).err().unwrap();
    assert!(error.to_string().starts_with("row 2, column \"x\": \"it's\" is not a number"));
    assert!(!error.remedy.contains(['`', '\'']));
}
