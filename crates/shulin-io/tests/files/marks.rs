//! The quotes and apostrophes that mark a cell as text.

use shulin::{Column, Forest, Table, Target};
use shulin_io::{Cell, Declared, Model, OutputTable, TableReader};

use crate::table::{contents, read, read_new, read_with, trained_on};

#[test]
fn any_text_and_name_reads_back_as_it_was_written() {
    let texts = [
        "+ve", "'+ve", "''+ve", "=1+1", "'", "'tis", "-", "'-5", "@a,b", "NA", "007", "a;b", "a|b",
        "＝x",
    ];
    let folder = tempfile::tempdir().unwrap();
    for (file, width) in
        [("t.csv", 1), ("t.csv", texts.len()), ("t.tsv", texts.len()), ("t.parquet", 2)]
    {
        let mut table = OutputTable::new(texts.len(), &[]);
        texts[..width].iter().for_each(|&name| table.add(name, |row| Cell::Text(texts[row])));
        table.save(folder.path().join(file)).unwrap();
        let read = TableReader::default().read(folder.path().join(file)).unwrap();
        let expected = |name| format!("{name}:nominal={}", texts.join("|"));
        assert_eq!(contents(&read.table), texts[..width].iter().map(expected).collect::<Vec<_>>());
        assert_eq!(read.unclear_columns().count(), 0);
    }
}

#[test]
fn levels_keep_their_leading_zeros_and_numbers_stay_numbers() {
    let (texts, folder) = (["007", "12", "", "NA"], tempfile::tempdir().unwrap());
    let mut table = OutputTable::new(texts.len(), &[]);
    table.add_levels("code", |row| texts[row]);
    table.add("count", |row| Cell::Text(texts[row]));
    for path in ["t.csv", "t.tsv", "t.parquet"].map(|name| folder.path().join(name)) {
        table.save(&path).unwrap();
        let read = shulin_io::read_table(&path).unwrap();
        assert_eq!(contents(&read), ["code:nominal=007|12||NA", "count:numeric=7|12||"]);
    }
}

#[test]
fn a_model_that_took_marks_to_the_letter_still_matches_them() {
    let levels = Column::nominal("'+x", ["'+ve", "+ve", "'-ve", "NA"]);
    let table = Table::new(vec![levels, Column::numeric("y", vec![0.5, 1.5, 2.5, 3.5])]).unwrap();
    let model = Model::from(Forest::builder().trees(1).fit(&table, Target::column("y")).unwrap());
    let new = "\"'+x\"\n\"'+ve\"\n\"+ve\"\n\"-ve\"\n\"''-ve\"\nNA\n";
    assert_eq!(read_new(&model, new).unwrap(), "'+x:nominal='+ve|+ve|'-ve|'-ve|NA");

    let both = "x,y\n'+ve,0.5\n''+ve,1.5\n";
    assert_eq!(read_new(&trained_on(both), both).unwrap(), "x:nominal=+ve|'+ve");
}

#[test]
fn a_bare_na_among_quoted_text_is_missing() {
    let from_r = "\"x\",\"note\",\"y\"\n\"NA\",\"a \"\"b\"\"\",0.5\nNA,\"c\",1.5\n\"DE\",NA,2.5\n\"\",\"NA\",NA\n";
    let expected = ["x:nominal=NA||DE|", "note:nominal=a \"b\"|c||NA", "y:numeric=0.5|1.5|2.5|"];
    for text in [from_r.into(), from_r.replace(',', ";").replace('.', ",").replace('\n', "\r\n")] {
        assert_eq!(contents(&read(text)), expected);
    }
    let model = trained_on(from_r.replace(",NA\n", ",3.5\n"));
    assert_eq!(read_new(&model, from_r).unwrap(), expected[0]);
}

#[test]
fn na_in_a_target_is_refused_unless_something_settles_it() {
    let check = |text: &str, declared: Option<Declared>| {
        let declared = declared.map(|kind| ("y".into(), kind)).into_iter().collect();
        let file = read_with(&TableReader { declared, ..TableReader::default() }, text).unwrap();
        file.check_targets(&["Y".into()])
    };
    for text in
        ["x,y\n1,a\n2,NA\n", "x,y\n1,a\n2,#N/A\n", "\"x\",\"y\"\n\"1\",\"a\"\n\"2\",\"NA\"\n"]
    {
        let error = check(text, None).unwrap_err();
        assert!(error.line == Some(3) && error.remedy.contains("`nominal` y"), "{error}");
        check(text, Some(Declared::Nominal)).unwrap();
    }
    for text in
        ["x,y\nNA,a\nb,None\n", "x,y\n1,a\n2,\"NA\"\n", "x,y\n1,\"a\"\n2,NA\n", "x,y\n1,1\n2,NA\n"]
    {
        check(text, None).unwrap();
    }
}
