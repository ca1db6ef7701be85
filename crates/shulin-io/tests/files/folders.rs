//! Folders of parts.

use shulin_io::{TableReader, read_table};
use tempfile::TempDir;

use crate::table::{contents, trained_on};

fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    folder
}

#[test]
fn parts_are_read_in_natural_order_with_their_keys() {
    let parts = folder(&[
        ("city=S%C3%A3o%20Paulo/part.10.csv", "y,x\n3.5,c\n"),
        ("city=S%C3%A3o%20Paulo/part.2.csv", "x,y\n1,1.5\n2,2.5\n"),
        ("city=S%C3%A3o%20Paulo/part.3.csv", ""),
        ("city=S%C3%A3o%20Paulo/.part.2.csv.crc", "crc"),
        ("city=__HIVE_DEFAULT_PARTITION__/part.0.csv", "x,y\nd,4.5\ne,5.5\n"),
        ("_SUCCESS", "{}"),
        ("_temporary/0/part.csv", "x,y\nz,9\n"),
    ]);
    assert_eq!(
        contents(&read_table(&parts).unwrap()),
        [
            "x:nominal=1|2|c|d|e",
            "y:numeric=1.5|2.5|3.5|4.5|5.5",
            "city:nominal=São Paulo|São Paulo|São Paulo||"
        ]
    );
    let (model, reader) = (trained_on("city,y\na,0.5\nb,1.5\n"), TableReader::default());
    let batches = reader.batches_for(&parts, &model).unwrap();
    assert_eq!(batches.map(|batch| batch.unwrap().table.rows()).collect::<Vec<_>>(), [2, 1, 2]);
}

#[test]
fn an_error_names_the_part() {
    for (name, text, message) in [
        ("b.csv", "x,y\n3,a\noops,a\n", "b.csv, line 3, column \"x\": \"oops\""),
        ("b.csv", "x,y\n3,a\n4\n5,a\n", "b.csv, line 3: this row has 1 field"),
        ("b.csv", "x,z\n3,a\n", "b.csv: this part lacks columns of"),
        ("k=1/b.csv", "x,y\n3,a\n", "a.csv lacks: \"k\""),
        ("_delta_log/0.json", "{}", "versioned table"),
    ] {
        let error =
            read_table(folder(&[("a.csv", "x,y\n1,a\n2,b\n"), (name, text)])).err().unwrap();
        assert!(error.to_string().contains(message), "{error}");
    }
    assert!(read_table(folder(&[])).err().unwrap().problem.contains("no files"));
}
