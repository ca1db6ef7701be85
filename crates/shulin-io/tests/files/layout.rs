//! What surrounds a table, the schema file, and reading in batches.

use shulin::{Forest, Runtime, Target};
use shulin_io::{Layout, Model, TableReader};

use crate::table::{contents, read, read_with, refusal};

const CLEAN: &str = "name,size,cost\na,1,10\nb,2,25\nc,3,30\na,4,45\n";

fn laid_out(layout: Layout) -> TableReader {
    TableReader { layout, ..TableReader::default() }
}

#[test]
fn lines_above_the_names_are_passed_over_with_a_note() {
    let expected = contents(&read(CLEAN));
    for above in
        ["Sales\n", "Sales,,\n,,\n", "Sales, north\nExported: today\n\n", "# made by a tool\n"]
    {
        let file = read_with(&TableReader::default(), format!("{above}{CLEAN}")).unwrap();
        assert_eq!(contents(&file.table), expected, "{above:?}");
        assert!(
            file.notes[0].message.starts_with(&format!("skipped {} line", above.lines().count()))
        );
    }
    assert_eq!(contents(&read(format!("sep=;\r\n{}", CLEAN.replace(',', ";")))), expected);
    let skip = laid_out(Layout { skip: Some(1), ..Layout::default() });
    assert_eq!(contents(&read_with(&skip, format!("x,\"y,z\n{CLEAN}")).unwrap().table), expected);
    assert_eq!(refusal(format!("Sales\n\n{CLEAN}d,x,1\ne,5,1\n")).line, Some(8));
}

#[test]
fn a_title_above_names_that_are_numbers_is_not_taken_for_the_names() {
    let rows = "north,1,2\nsouth,3,4\nwest,5,6\n";
    assert_eq!(
        read(format!("Sales,,\nregion,2023,2024\n{rows}")).names(),
        ["region", "2023", "2024"]
    );
    let unclear = format!("Sales,,\nregion,10,20\n{rows}");
    assert!(refusal(&unclear).remedy.contains("`skip`"));
    let as_it_is = laid_out(Layout { skip: Some(0), ..Layout::default() });
    assert_eq!(read_with(&as_it_is, unclear).unwrap().table.rows(), 4);
}

#[test]
fn row_names_without_a_name_are_a_column() {
    for text in ["\"\",\"x\",\"y\"\n\"p\",1,2\n\"q\",3,4\n", "\"x\",\"y\"\n\"p\",1,2\n\"q\",3,4\n"]
    {
        assert_eq!(contents(&read(text)), ["...1:nominal=p|q", "x:numeric=1|3", "y:numeric=2|4"]);
    }
    assert_eq!(contents(&read(",x\np,a\nq,b\n")), ["...1:nominal=p|q", "x:nominal=a|b"]);
}

#[test]
fn units_totals_and_notes_are_refused_with_the_option_that_settles_them() {
    let expected = contents(&read(CLEAN));
    let units = CLEAN.replace("cost\n", "cost\n,cm,EUR\n");
    assert!(refusal(&units).remedy.contains("`skip_first` 1"));
    let skip_first = laid_out(Layout { skip_first: Some(1), ..Layout::default() });
    assert_eq!(contents(&read_with(&skip_first, units).unwrap().table), expected);

    let skip_last = |lines| laid_out(Layout { skip_last: Some(lines), ..Layout::default() });
    for last in
        ["Total,10,110", "合计,,", ",10,110", "all,10,110", ",,110", "Source: us", "x,y,z\n\n,,"]
    {
        let text = format!("{CLEAN}{last}\n");
        let error = refusal(&text);
        assert!(error.line == Some(6) && error.remedy.contains("`skip_last`"), "{last}: {error}");
        assert_eq!(contents(&read_with(&skip_last(1), text).unwrap().table), expected);
    }
    assert_eq!(read_with(&skip_last(0), format!("{CLEAN}Total,10,110\n")).unwrap().table.rows(), 5);
    assert_eq!(read(format!("{CLEAN}d,10,7\n")).rows(), 5);
    assert!(refusal(CLEAN.repeat(2)).problem.contains("repeats the column names"));
}

#[test]
fn any_size_of_batch_gives_the_same_table_and_lines() {
    let rows = (0..40).map(|row| match row % 4 {
        0 => format!("{row},\"two\r\nlines, 晴\",{}\r\n", row % 3),
        1 => format!("{row},plain,x{row}\r\n\r\n,,\r\n"),
        _ => format!("{row}.5,\"\"\"\",0{row}\r\n"),
    });
    let text = format!("n,note,code\r\n{}", rows.collect::<String>());
    let expected = contents(&read(&text));
    assert!(expected[1].starts_with("note:nominal=two\nlines, 晴|plain|\"|"));
    for batch_bytes in (1..90).map(Some) {
        let reader = TableReader { batch_bytes, ..TableReader::default() };
        assert_eq!(contents(&read_with(&reader, &text).unwrap().table), expected);
        let error = read_with(&reader, format!("{text}oops,a,b\r\n1,a,b")).err().unwrap();
        assert_eq!(error.line, Some(1 + text.lines().count() as u64));
        let reader =
            TableReader { layout: Layout { skip_last: Some(2), ..Layout::default() }, ..reader };
        assert_eq!(
            contents(&read_with(&reader, format!("{text}a\r\nb\r\n")).unwrap().table),
            expected
        );
    }
}

#[test]
fn batches_hold_a_column_to_the_spelling_that_it_first_showed() {
    let training = read("x,day,y\n1,1970-01-01,1.5\n2,1970-01-02,2.5\n");
    let model =
        Model::from(Forest::builder().trees(1).fit(&training, Target::column("y")).unwrap());
    let last_row = |first: &str, last: &str| {
        let file = tempfile::NamedTempFile::new().unwrap();
        let filler = "7;1970-01-01\n".repeat(20);
        std::fs::write(&file, format!("x;day\n{first}\n{filler}{last}\n")).unwrap();
        let reader = TableReader {
            batch_bytes: Some(50),
            runtime: Runtime::with_threads(1),
            ..Default::default()
        };
        let batches: Vec<_> =
            reader.batches_for(&file, &model)?.collect::<shulin_io::Result<_>>()?;
        let table = &batches[batches.len() - 1].table;
        assert!(
            batches.len() > 3 && batches.iter().map(|own| own.table.rows()).sum::<usize>() == 22
        );
        shulin_io::Result::Ok([0, 1].map(|column| table.value(table.rows() - 1, column)))
    };
    assert_eq!(last_row("1.000,5;", "1,234;1970-01-02").unwrap(), [1.234, 86400.0]);
    assert_eq!(last_row("1,000.5;", "1,234;1970-01-02").unwrap()[0], 1234.0);
    assert!(last_row("1.234;", "0,5;").unwrap_err().remedy.contains("`decimal`"));
}

#[test]
fn the_inferred_schema_reads_the_file_again_and_can_be_edited() {
    let rows = (1..=12).map(|id| {
        format!(
            "{id};{}/01/2024;{};{};-9;1{}\n",
            id + 10,
            ["low", "high"][id % 2],
            id % 3,
            if id == 5 { "k" } else { "" }.to_owned() + &"0".repeat(id % 4)
        )
    });
    let text = format!("id;day;the size;a.b;gone;income\n{}", rows.collect::<String>());
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, &text).unwrap();
    let mut reader = TableReader::default();
    reader.conventions.na.push("-9".into());
    let schema = reader.infer_schema(&file).unwrap();
    for line in [
        "na = [\"-9\"]",
        "id = \"ignore\"",
        "day = { time = \"%d/%m/%Y\" }",
        "# income = \"nominal\"  # line 6",
    ] {
        assert!(schema.contains(line), "{line} is not in\n{schema}");
    }
    let edited = schema
        .replace("# income", "income")
        .replace("size\" = \"nominal\"", "size\" = [\"low\", \"high\"]");
    let mut reader = TableReader::default();
    reader.add_schema(&edited).unwrap();
    let table = reader.read(&file).unwrap().table;
    let kinds: Vec<_> = (0..table.width()).map(|at| table.kind(at).name()).collect();
    assert_eq!(
        (kinds, table.missing(3)),
        (vec!["time", "ordered", "numeric", "numeric", "nominal"], 12)
    );

    for (schema, problem) in [
        ("[columns]\nx = \"text\"", "no kind of column"),
        ("\nnah = 1", "line 2: unknown field `nah`"),
    ] {
        assert!(
            TableReader::default().add_schema(schema).unwrap_err().to_string().contains(problem)
        );
    }
}

#[test]
fn a_blank_first_value_of_a_lone_column_is_not_dropped() {
    for (line_end, batch_bytes) in
        [("\n", None), ("\r\n", None), ("\n", Some(1)), ("\r\n", Some(3))]
    {
        let read = |text: &str| {
            let reader = TableReader { batch_bytes, ..TableReader::default() };
            read_with(&reader, text.replace('\n', line_end)).map(|file| file.table.rows()).ok()
        };
        assert_eq!(
            ["x\n1\n2\n\n", "x\n\n1\n", "x\n\n\n\n\n\n1\n"].map(read),
            [Some(2), None, None]
        );
    }
}
