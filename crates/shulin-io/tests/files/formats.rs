//! Compressed text, workbooks and Parquet, in and out.

use std::io::Write;

use rust_xlsxwriter::{ExcelDateTime, Format, Formula, Workbook, Worksheet};
use shulin::{Runtime, Table};
use shulin_io::{Cell, Layout, OutputTable, TableFormat, TableReader, TableWriter, read_table};

use crate::table::{contents, read, read_with, refusal};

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
    assert!(refusal(b"PAR1 and no more").problem.contains("Parquet"));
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
        "'=name|'=1+1|' +A1|'-2+3|'@SUM(1)|'\t=x|-|-5|+3.5e2|-5%|a=b|A+|"
    );
}
