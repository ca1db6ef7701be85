use shulin::{Forest, Kind, Runtime, Table, Target};
use shulin_io::{Conventions, Decimal, Declared, Layout, Model, Result, TableFile, TableReader};

pub fn read_with(reader: &TableReader, bytes: impl AsRef<[u8]>) -> Result<TableFile> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    reader.read(&file)
}

pub fn read(bytes: impl AsRef<[u8]>) -> Table<'static> {
    read_with(&TableReader::default(), bytes).unwrap().table
}

pub fn refusal(bytes: impl AsRef<[u8]>) -> shulin_io::Error {
    read_with(&TableReader::default(), bytes).err().expect("it is refused")
}

/// A file with these cells in a column `x`, beside a target `y`.
pub fn column_file<T: AsRef<str>>(cells: &[T]) -> String {
    let row = |(row, cell): (usize, &T)| format!("\"{}\",{}.5\n", cell.as_ref(), row % 7);
    format!("x,y\n{}", cells.iter().enumerate().map(row).collect::<String>())
}

/// A model of `y`, saved and loaded.
pub fn trained_on(bytes: impl AsRef<[u8]>) -> Model {
    let file = read_with(&TableReader::default(), bytes).unwrap();
    let forest = Forest::builder().trees(1).fit(&file.table, Target::column("y")).unwrap();
    let model = Model { conventions: file.conventions, ..forest.into() };
    Model::from_bytes(&model.to_bytes().unwrap(), Runtime::default()).unwrap()
}

/// The [`contents`] of the first feature of new data.
pub fn read_new(model: &Model, bytes: impl AsRef<[u8]>) -> Result<String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let file = TableReader::default().read_for(&file, model, shulin_io::Targets::Unread)?;
    Ok(contents(&file.table).swap_remove(0))
}

/// Each column as `name:kind=cell|cell|…`.
pub fn contents(table: &Table) -> Vec<String> {
    let column = |column| {
        let cell = |row| match (table.value(row, column), table.kind(column).levels()) {
            (value, _) if value.is_nan() => String::new(),
            (value, Some(levels)) => levels[value as usize].clone(),
            (value, None) => value.to_string(),
        };
        format!(
            "{}:{}={}",
            table.name(column),
            table.kind(column).name(),
            (0..table.rows()).map(cell).collect::<Vec<_>>().join("|")
        )
    };
    (0..table.width()).map(column).collect()
}

#[test]
fn files_as_people_save_them_give_the_clean_table() {
    let clean = "size,名字\n1.5,a b\n-20,晴\n,c\n";
    let utf16: Vec<u8> =
        "\u{feff}".encode_utf16().chain(clean.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    let variants = [
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        clean.trim_end().into(),
        format!("\u{feff}{clean}"),
        clean.replace(',', ";"),
        clean.replace(',', "\t"),
        clean.replace(',', ";").replace('.', ","),
        clean.replace(',', " , "),
        clean.replace("a b", " \"a b\""),
        clean.replace('\n', ",\n"),
        clean.replace('\n', "\n\n,\n"),
        clean.replace("1.5", "15e-1").replace("-20", "−２０"),
        clean.replace("\n,", "\n#N/A,"),
        "\"size\",\"名字\"\n\"1.5\",\"a b\"\n\"-20\",\"晴\"\n\"\",\"c\"\n".into(),
    ];
    for bytes in variants.map(String::into_bytes).into_iter().chain([utf16]) {
        assert_eq!(
            contents(&read(&bytes)),
            ["size:numeric=1.5|-20|", "名字:nominal=a b|晴|c"],
            "{:?}",
            String::from_utf8_lossy(&bytes)
        );
    }
}

#[test]
fn columns_are_read_by_what_they_mean() {
    let cases = [
        ("1\nNA\nn/a\nNaN\n?", "numeric=1||||"),
        ("None\nNA\nx\n\"\"", "nominal=None|NA|x|"),
        ("01\n02\nX3", "nominal=01|02|X3"),
        ("02134\n94110", "nominal=02134|94110"),
        (
            "12345678901234567890\n12345678901234567891",
            "nominal=12345678901234567890|12345678901234567891",
        ),
        ("00\n5\n130", "numeric=0|5|130"),
        ("1970-01-01 00:01:00 UTC", "time=60"),
        ("1970-02\n1970-01", "time=2678400|0"),
        ("TRUE\nFALSE", "ordered=TRUE|FALSE"),
        ("\"1,234.5\"\n7", "numeric=1234.5|7"),
        ("1970-01-02\n1970-01-01T00:00:01.5\nNA", "time=86400|1.5|"),
        ("13/01/1970\n02/01/1970 00:01", "time=1036800|86460"),
        ("a\nb\nc\n1", "nominal=a|b|c|1"),
    ];
    for (cells, expected) in cases {
        assert_eq!(
            contents(&read(format!("x,y\n{},0\n", cells.replace('\n', ",0\n"))))[0],
            format!("x:{expected}")
        );
    }
}

#[test]
fn what_is_wrong_or_unclear_is_refused_with_its_place() {
    let cases: [(&[u8], Option<u64>, &str, &str); 15] = [
        (b"id,income\n1,10\n\n2,12k\n3,30\n", Some(4), "\"12k\" is not a number", "`na` 12k"),
        (b"id,income\r1,10\r2,20\r3,a'$(b)\r", Some(4), "is not a number", "`na` \"a'\"'$(b)'"),
        (b"a,b;c\nx,y;z\nu,v;w\n", None, "by ',' or by ';'", "`delimiter` ';'"),
        (b"a,b\n\"two\nlines\",1\n3\n", Some(4), "has 1 field", "one field per column"),
        (b"a,b\n1,2\n1,2,3\n4,5\n", Some(3), "has 3 fields", "quote"),
        (b"a,b\n1,\"x\n2,y\n3,z\n", Some(2), "never closed", "close it"),
        (b"a,b\n1,x\n2,caf\xe9\n", Some(3), "not UTF-8", "`encoding`"),
        (b"a;b\n1,234;x\n2,500;y\n", Some(2), "two different numbers", "`decimal`"),
        (b"a,b\n01/02/2024,x\n03/04/2024,y\n", Some(2), "two different dates", "`date_format`"),
        (b"a;b\n1.234;0,5\n2.500;7\n", Some(2), "two different numbers", "`decimal`"),
        (b"a,b\n1,\"big\n2,y\n3,\"big\n4,z\n", Some(2), "never closed", "close it"),
        (b"a,b\n15/06/40,x\n16/06/99,y\n", Some(2), "century", "`date_format`"),
        (b"a,b\n1,x\n2,x\n3,x\n4,x\n5,x\n6,x\n7,x\n8,x\n9,x\n10,x\n11,x\n12,x\n13,x\n14,x\n15,x\n16,x\n<1,x\n<2,x\nND,x\nND,x\n>99,x\n", Some(18), "not a number", "`na`"),
        (b"x\n1\n\n3\n", Some(4), "blank line", "missing value"),
        (b"a,b,a\n1,2,3\n", None, "share a name: \"a\"", "own name"),
    ];
    for (bytes, line, problem, remedy) in cases {
        let error = refusal(bytes);
        assert!(
            error.line == line && error.problem.contains(problem) && error.remedy.contains(remedy),
            "{error}"
        );
    }
    assert!(refusal("").problem.contains("empty"));
}

#[test]
fn options_settle_what_is_unclear() {
    let reader = TableReader {
        declared: vec![
            ("size".into(), Declared::Ordered(vec!["小".into(), "大".into()])),
            ("code".into(), Declared::Nominal),
        ],
        conventions: Conventions {
            na: vec!["-999".into()],
            decimal: Some(Decimal::Comma),
            date_format: Some("%m/%d/%Y".into()),
            ..Conventions::default()
        },
        layout: Layout { encoding: Some("gbk".into()), ..Layout::default() },
        ..TableReader::default()
    };
    let text = "size;code;amount;day\n大;1;1.234;01/02/1970\n小;-999;-999,0;01/03/1970\n";
    let file = read_with(&reader, encoding_rs::GBK.encode(text).0).unwrap();
    assert_eq!(
        contents(&file.table),
        ["size:ordered=大|小", "code:nominal=1|", "amount:numeric=1234|", "day:time=86400|172800"]
    );
    assert_eq!(file.table.kind(0), &Kind::Ordered(vec!["小".into(), "大".into()]));
    let error =
        read_with(&reader, encoding_rs::GBK.encode(&text.replace('小', "中")).0).err().unwrap();
    assert!(
        error.line == Some(3) && error.problem.contains("not in the declared order"),
        "{error}"
    );
}

#[test]
fn threads_read_what_one_would_even_across_quoted_line_ends() {
    for note in ["plain", &format!("\"{}\"", "1,2,3\n".repeat(40))] {
        let rows = 900_000 / (note.len() + 12);
        let body: String = (0..rows)
            .map(|row| {
                format!(
                    "{row},{},{note}\n",
                    if row < rows / 2 { (row % 3).to_string() } else { format!("t{}", row % 9) }
                )
            })
            .collect();
        let read = |threads, tail: &str| {
            read_with(
                &TableReader { runtime: Runtime::with_threads(threads), ..TableReader::default() },
                format!("n,mixed,note\n{body}{tail}"),
            )
        };
        let table = read(3, "").unwrap().table;
        assert_eq!((table.rows(), table.kind(1).levels().unwrap().len()), (rows, 12));
        assert!(contents(&table) == contents(&read(1, "").unwrap().table));
        assert_eq!(
            read(3, "oops,1,x\n").err().unwrap().line,
            Some(2 + body.lines().count() as u64)
        );
    }
}

#[test]
fn new_files_are_read_by_the_models_schema() {
    let reader = TableReader {
        conventions: Conventions { na: vec!["-9".into()], ..Conventions::default() },
        ..TableReader::default()
    };
    let training = read_with(&reader, "code,x,y\n01,1,1.5\n02,2,2.5\nX3,-9,3.5\n").unwrap();
    let forest = Forest::builder().trees(1).fit(&training.table, Target::column("y")).unwrap();
    let model = Model { conventions: reader.conventions, ..forest.into() };
    let read = |text: &str| {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        TableReader::default().read_for(&file, &model, shulin_io::Targets::Unread)
    };
    assert_eq!(
        contents(&read("junk,X,Code\n1,-9,01\n12k,5,2\n3,6,NA\n").unwrap().table),
        ["code:nominal=01|2|", "x:numeric=|5|6"]
    );
    assert_eq!(read("code,x\n").unwrap().table.rows(), 0);
    assert!(read("code,x\n01,high\n").err().unwrap().problem.contains("not a number"));
    assert!(read("code\n01\n").err().unwrap().problem.ends_with("\"x\""));
}

#[test]
fn dates_keep_the_order_of_day_and_month_that_training_showed() {
    let model = trained_on("day,y\n13/01/1970,1.5\n02/01/1970,2.5\n");
    for text in ["day\n02/01/1970\n", "day\n1970-01-02\n"] {
        assert_eq!(read_new(&model, text).unwrap(), "day:time=86400");
    }
    let error = read_new(&model, "day\n01/13/1970\n").unwrap_err();
    assert!(error.problem.contains("written as %d/%m/%Y") && error.remedy.contains("%m/%d/%Y"));
}

#[test]
fn commas_in_names_and_numbers_do_not_part_fields() {
    for delimiter in [";", "\t", "|"] {
        let text = "Name;Weight, kg;Date\nAnn;61,5;13/01/1970\nBo;70,25;14/01/1970\n";
        assert_eq!(
            contents(&read(text.replace(';', delimiter))),
            ["Name:nominal=Ann|Bo", "Weight, kg:numeric=61.5|70.25", "Date:time=1036800|1123200"]
        );
    }
    assert_eq!(read("Weight, kg;Height, m\n61,5;1,7\n").names(), ["Weight, kg", "Height, m"]);
    assert_eq!(read("id,tags\n1,a;b;c\n2,d;e;f\n3,g;h;i\n").names(), ["id", "tags"]);
    assert_eq!(read("id,\"a;b\"\n1,\"c;d\"\n2,\"e;f\"\n").names(), ["id", "a;b"]);
}

#[test]
fn points_that_could_well_group_thousands_are_asked_about() {
    for text in ["a,b\n1.200,x\n15,y\n", "a;b\n1.234;x\n12.345;y\n"] {
        assert!(refusal(text).remedy.contains("`decimal`"), "{text}");
    }
    for text in ["a,b\n1.200,x\n15.000,y\n", "a;b\n1.2;x\n15;y\n", "a;b\n1.200;0.5\n2.345;1\n"] {
        assert_eq!(read(text).value(0, 0), 1.2, "{text}");
    }
    assert_eq!(read("a;b\n1.200;x\n1.000.000;y\n").value(0, 0), 1200.0);
}

#[test]
fn a_name_may_start_as_parquet_does() {
    for name in ["PAR1", "PAR1_level"] {
        assert_eq!(read(format!("{name},y\n1,2\n")).names(), [name, "y"]);
    }
    assert_eq!(read("PAR1\n1\n").rows(), 1);
}

#[test]
fn a_stand_in_for_missing_values_is_noted_with_its_flag() {
    let notes = |rare: &str, every: usize, usual: &dyn Fn(usize) -> usize| {
        let cell = |row| if row % every == 0 { rare.into() } else { usual(row).to_string() };
        let text = column_file(&(0..3000).map(cell).collect::<Vec<_>>());
        read_with(&TableReader::default(), text).unwrap().notes
    };
    let (age, income) = (|row| 18 + row % 70, |row| 20_000 + 61 * row);
    for code in ["-999", "-99", "999", "9999", "-9999", "-999.9"] {
        let found = notes(code, 20, &age);
        assert!(found.len() == 1 && found[0].remedy.ends_with(&format!("`na` {code}")), "{code}");
    }
    assert_eq!(notes("-999", 50, &income).len(), 1);
    for quiet in [
        notes("0", 5, &income),
        notes("99", 10, &age),
        notes("999", 10, &|row| row % 990),
        notes("-999", 2000, &age),
    ] {
        assert_eq!(quiet, []);
    }
}

#[test]
fn only_advice_that_would_work_is_given() {
    let remedy = |text: &str| refusal(text).remedy.into_string();
    let rows = "2,5\n3,6\n4,7\n";
    for first in ["oops,4", "1x,NA"] {
        assert!(!remedy(&format!("a,b\n{first}\n{rows}")).contains("skip"), "{first}");
    }
    assert!(remedy(&format!("a,b\n{rows}(5.25),8\n")).contains("minus"));
    assert!(!remedy("a,b\noops,x\n1,x\n2,y\n3,y\n").contains("skip"));
    assert!(remedy(&format!("a,b\ncm,kg\n{rows}")).contains("`skip_first` 1"));
    assert!(remedy(&format!("a,b\n{rows}<1,8\nND,9\n1,1\n")).contains("`na` '<1' `na` ND,"));
    assert!(!remedy(&format!("a,b\n{rows}`na`,8\n1,1\n")).contains("`na`"));
}
