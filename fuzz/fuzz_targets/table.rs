//! Any text is read or refused, and in the same way whatever the size of a batch.
#![no_main]

use shulin::{Runtime, Table};
use shulin_io::{Conventions, Decimal, Layout, TableReader};

fn contents(table: &Table) -> String {
    let column = |at| {
        let values: Vec<f64> = (0..table.rows()).map(|row| table.value(row, at)).collect();
        format!("{:?} {:?} {values:?}", table.name(at), table.kind(at))
    };
    (0..table.width()).map(column).collect()
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    // The last bytes choose the options, so that any table is a seed.
    let [text @ .., batch, options] = input else { return };
    // Other formats are their libraries' to parse.
    if [&b"PAR1"[..], b"PK", b"\xd0\xcf"].iter().any(|magic| text.starts_with(magic)) {
        return;
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    let is_set = |bit: u8| options & 0x80 != 0 && options >> bit & 1 == 1;
    let mut reader = TableReader {
        conventions: Conventions {
            na: is_set(0).then(|| "-9".into()).into_iter().collect(),
            decimal: is_set(1).then_some(Decimal::Comma),
            ..Conventions::default()
        },
        layout: Layout {
            encoding: is_set(2).then(|| "gbk".into()),
            // Sniffing is slow, and a library's.
            delimiter: (batch % 16 != 0).then_some(if text.contains(&b';') { ';' } else { ',' }),
            skip: is_set(3).then_some(1),
            skip_first: is_set(4).then_some(1),
            skip_last: is_set(5).then_some(2),
            ..Layout::default()
        },
        runtime: Runtime::with_threads(1),
        ..TableReader::default()
    };
    let whole = reader.read(&file).map(|file| contents(&file.table)).ok();
    if is_set(6)
        && let Ok(schema) = reader.infer_schema(&file)
    {
        TableReader::default().add_schema(&schema).expect("its own schema is read");
    }
    reader.batch_bytes = Some(1 + usize::from(*batch));
    assert_eq!(reader.read(&file).map(|file| contents(&file.table)).ok(), whole);
});
