//! Compressed text, workbooks and Parquet, in and out.

use std::io::Write;

use rust_xlsxwriter::{ExcelDateTime, Format, Formula, Workbook, Worksheet};
use shulin::{Runtime, Table};
use shulin_io::{Cell, Layout, OutputTable, TableFormat, TableReader, TableWriter, read_table};

use crate::table::{column_file, contents, read, read_new, read_with, refusal, trained_on};

const CLEAN: &str = "size,name\n1.5,a\n-20,晴\n,a\n";

#[test]
fn compressed_text_is_read_whole_or_refused() {
    let gzip = |text: &str| {
        let mut packer = flate2::write::GzEncoder::new(Vec::new(), Default::default());
        packer.write_all(text.as_bytes()).and_then(|()| packer.finish()).unwrap()
    };
    let zstd = |text: &str| zstd::bulk::compress(text.as_bytes(), 1).unwrap();
    for packed in
        [[gzip(&CLEAN[..14]), gzip(&CLEAN[14..])], [zstd(&CLEAN[..14]), zstd(&CLEAN[14..])]]
    {
        let packed = packed.concat();
        assert_eq!(contents(&read(&packed)), contents(&read(CLEAN)));
        assert!(refusal(&packed[..packed.len() - 6]).remedy.contains("whole"));
    }
}

type Fill<'f> = &'f dyn Fn(&mut Worksheet);

fn workbook(sheets: &[(&str, Fill)]) -> Vec<u8> {
    let mut workbook = Workbook::new();
    sheets.iter().for_each(|(name, fill)| fill(workbook.add_worksheet().set_name(*name).unwrap()));
    workbook.save_to_buffer().unwrap()
}

fn sales(sheet: &mut Worksheet) {
    let day = |day| ExcelDateTime::from_ymd(1970, 1, day).unwrap();
    sheet.merge_range(0, 1, 0, 4, "Sales", &Format::new()).unwrap();
    sheet.write_row(2, 1, ["region", "day", "amount\nin €", "paid"]).unwrap();
    sheet
        .merge_range(3, 1, 4, 1, "north", &Format::new())
        .unwrap()
        .write(5, 1, "south, \"far\"")
        .unwrap();
    for row in 3..6 {
        sheet
            .write_with_format(row, 2, day(row as u8), &Format::new().set_num_format("dd/mm/yy"))
            .unwrap();
    }
    sheet.write(3, 3, 1.234).unwrap().write(4, 3, "2,5").unwrap().write(5, 3, "n/a").unwrap();
    sheet.write_column(3, 4, [true, false, true]).unwrap();
}

#[test]
fn a_workbook_is_read_as_it_looks() {
    let plain = |sheet: &mut Worksheet| {
        sales(sheet);
        sheet.write(4, 3, Formula::new("=5/2").set_result("2.5")).unwrap();
    };
    let expected = [
        "region:nominal=north|north|south, \"far\"",
        "day:time=172800|259200|345600",
        "amount\nin €:numeric=1.234|2.5|",
        "paid:ordered=true|false|true",
    ];
    assert_eq!(contents(&read(workbook(&[("empty", &|_| ()), ("2024", &plain)]))), expected);

    let both = workbook(&[("2024", &plain), ("1", &sales)]);
    assert!(
        refusal(&both)
            .to_string()
            .contains("the sheets are \"2024\", \"1\"\n  choose one with `sheet`")
    );
    let on = |sheet: &str| {
        let layout = Layout { sheet: Some(sheet.into()), ..Layout::default() };
        read_with(&TableReader { layout, ..TableReader::default() }, &both)
    };
    assert_eq!(contents(&on("2024").unwrap().table), expected);
    // A stored 1.234 is never taken for a thousand, whatever text is beside it.
    for mixed in ["1", "2"] {
        assert!(on(mixed).err().unwrap().to_string().contains("row 5, column \"amount\\nin €\""));
    }
    assert!(on("3").err().unwrap().problem.contains("no sheet"));
}

#[test]
fn a_stray_cell_in_the_far_corner_costs_nothing() {
    let stray = |sheet: &mut Worksheet| {
        sheet
            .write_column(0, 0, ["x", "a", "b"])
            .unwrap()
            .write_column(0, 1, ["y", "c", "d"])
            .unwrap();
        sheet.write(1_048_575, 16_383, " ").unwrap();
    };
    assert_eq!(contents(&read(workbook(&[("s", &stray)]))), ["x:nominal=a|b", "y:nominal=c|d"]);
}

#[test]
fn every_output_format_reads_back_exactly() {
    let (numbers, texts) =
        ([0.1 + 0.2, f64::NAN, -1e-300, f64::INFINITY], ["a,b", "\"q\"", "", "晴\t."]);
    let mut table = OutputTable::numbered(4);
    table.add_number("x", |row| numbers[row]);
    table.add("text", |row| Cell::Text(texts[row]));
    let folder = tempfile::tempdir().unwrap();
    for name in ["t.csv", "t.TSV", "t.csv.gz", "t.tsv.zst", "t.parquet", "t"] {
        let path = folder.path().join(name);
        let file = std::fs::File::create(&path).unwrap();
        let mut writer =
            TableWriter::new(file, TableFormat::of(&path).unwrap(), &Runtime::default());
        (0..2).for_each(|_| writer.write(&table).unwrap());
        writer.finish().unwrap();
        let read: Table = read_table(&path).unwrap();
        assert_eq!(read.rows(), 8, "{name}");
        assert!(
            (0..8).all(|row| read.value(row, 1).total_cmp(&numbers[row % 4]).is_eq()),
            "{name}"
        );
        assert_eq!(contents(&read)[2], format!("text:nominal={0}|{0}", texts.join("|")), "{name}");

        OutputTable::numbered(0).save(&path).unwrap();
        assert_eq!(contents(&read_table(&path).unwrap()), ["row:numeric="], "{name}");
    }
    assert!(table.save(folder.path().join("t.xlsx")).unwrap_err().remedy.contains(".parquet"));
    assert!(refusal(b"PAR1\x15\x04 and no more").problem.contains("Parquet"));
}

#[test]
fn formulas_stay_text_and_ordinary_cells_stay_as_they_are() {
    let texts =
        ["=1+1", " +A1", "-2+3", "@SUM(1)", "\t=x", "-", "-5", "+3.5e2", "-5%", "a=b", "A+"];
    let mut table = OutputTable::new(texts.len(), &[]);
    table.add("=name", |row| Cell::Text(texts[row]));
    let mut writer = TableWriter::new(Vec::new(), TableFormat::default(), &Runtime::default());
    writer.write(&table).unwrap();
    assert_eq!(
        String::from_utf8(writer.finish().unwrap()).unwrap().replace('\n', "|"),
        "'=name|'=1+1|' +A1|'-2+3|'@SUM(1)|\"'\t=x\"|-|-5|+3.5e2|-5%|a=b|A+|"
    );
}

/// A workbook of a column `x` of numbers in a format, beside a column `y`.
fn formatted(numbers: &[f64], format: &str) -> Vec<u8> {
    let fill = |sheet: &mut Worksheet| {
        sheet.write_row(0, 0, ["x", "y"]).unwrap();
        for (row, &number) in (1..).zip(numbers) {
            sheet.write_with_format(row, 0, number, &Format::new().set_num_format(format)).unwrap();
            sheet.write(row, 1, 0.5 + f64::from(row)).unwrap();
        }
    };
    workbook(&[("s", &fill)])
}

#[test]
fn formulas_that_were_stored_as_zero_are_refused() {
    let with_results = |results: [&'static str; 2]| {
        let fill = |sheet: &mut Worksheet| {
            sheet.write_column(0, 0, ["x", "0", "1"]).unwrap().write(0, 1, "y").unwrap();
            for (row, result) in (1..).zip(results) {
                sheet
                    .write(row, 1, Formula::new(format!("=A{}*2", row + 1)).set_result(result))
                    .unwrap();
            }
        };
        workbook(&[("s", &fill)])
    };
    let error = refusal(with_results(["", ""]));
    assert!(error.line == Some(2) && error.problem.contains("never been calculated"), "{error}");
    assert_eq!(contents(&read(with_results(["0", "2"])))[1], "y:numeric=0|2");
}

#[test]
fn a_workbook_may_hold_huge_numbers_and_early_dates() {
    assert_eq!(read(formatted(&[1e16, 2.5e20], "0")).value(1, 0), 2.5e20);
    let as_levels = trained_on(column_file(&["10000000000000000", "20000000000000000"]));
    assert_eq!(
        read_new(&as_levels, formatted(&[2e16], "0")).unwrap(),
        "x:nominal=20000000000000000"
    );
    // This writer counts as XlsxWriter does.
    assert_eq!(
        contents(&read(formatted(&[-18199.0, 25570.0], "yyyy-mm-dd")))[0],
        contents(&read(column_file(&["1850-03-04", "1970-01-02"])))[0]
    );
}

#[test]
fn a_cells_format_is_held_against_the_models_unit() {
    let (rates, prices) =
        (trained_on(column_file(&["5%", "7%"])), trained_on(column_file(&["$5", "$7"])));
    assert_eq!(
        read_new(&rates, formatted(&[0.07, -0.0532], "0.00%")).unwrap(),
        "x:numeric=7|-5.32"
    );
    assert!(read_new(&rates, formatted(&[0.07], "0.00")).unwrap_err().problem.contains("scale"));
    for format in ["0.00", "[$$-409]#,##0.00", "[$-409]0"] {
        assert_eq!(read_new(&prices, formatted(&[6.5], format)).unwrap(), "x:numeric=6.5");
    }
    let error = read_new(&prices, formatted(&[6.5], "#,##0.00 [$€-407]")).unwrap_err();
    assert!(error.problem.contains("in €, but training had $"), "{error}");
    let fractions = trained_on(formatted(&[0.05, 0.07], "0%"));
    assert_eq!(read_new(&fractions, formatted(&[0.07], "0%")).unwrap(), "x:numeric=0.07");
}
