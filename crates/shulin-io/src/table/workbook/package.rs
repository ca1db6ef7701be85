//! What calamine does not tell, taken from the XML in a workbook's zip archive.

use std::error::Error;
use std::io::{BufReader, Cursor};

use calamine::Dimensions;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};
use zip::ZipArchive;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// What an `.xlsx` file shows of the program that wrote it.
#[derive(Clone, Copy, Default)]
pub(super) struct Origin {
    /// Its formulas are to be calculated when it is opened.
    pub asks_for_calculation: bool,
    pub is_xlsxwriter: bool,
}

impl Origin {
    pub fn of(bytes: &[u8]) -> Self {
        let (mut asks_for_calculation, mut poses_as_excel_2007) = (false, false);
        // Other formats lack this member, and calamine has refused one that is damaged.
        let _ = visit(bytes, "xl/workbook.xml", |element| {
            let has = |name, value| attribute(element, name).is_some_and(|found| found == value);
            asks_for_calculation |= has("fullCalcOnLoad", "1") || has("fullCalcOnLoad", "true");
            poses_as_excel_2007 |= has("rupBuild", "4505");
        });
        Self { asks_for_calculation, is_xlsxwriter: asks_for_calculation && poses_as_excel_2007 }
    }
}

/// The size of the largest member and the shared texts, unless the workbook is no zip archive.
pub(super) fn unpacked_bytes(bytes: &[u8]) -> Option<usize> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).ok()?;
    let sizes = (0..archive.len()).filter_map(|at| Some(archive.by_index_raw(at).ok()?.size()));
    let largest = sizes.max()?;
    let texts = archive.by_name("xl/sharedStrings.xml").map_or(0, |member| member.size());
    largest.saturating_add(texts).try_into().ok()
}

/// The cells of an OpenDocument sheet that span several rows.
pub(super) fn merged_in_ods(bytes: &[u8], sheet: &str) -> Result<Vec<Dimensions>> {
    let (mut merged, mut is_in_sheet) = (Vec::new(), false);
    let (mut row, mut next_row, mut column) = (0_u32, 0_u32, 0_u32);
    visit(bytes, "content.xml", |element| {
        let count =
            |name| attribute(element, name).and_then(|text| text.parse().ok()).unwrap_or(1_u32);
        match element.name().0 {
            "table:table" => {
                is_in_sheet = attribute(element, "table:name").is_some_and(|name| name == sheet)
            }
            "table:table-row" if is_in_sheet => {
                (row, column) = (next_row, 0);
                next_row = row.saturating_add(count("table:number-rows-repeated"));
            }
            "table:table-cell" | "table:covered-table-cell" if is_in_sheet => {
                let last_row =
                    row.saturating_add(count("table:number-rows-spanned").saturating_sub(1));
                merged.extend(
                    (last_row > row)
                        .then_some(Dimensions { start: (row, column), end: (last_row, column) }),
                );
                column = column.saturating_add(count("table:number-columns-repeated"));
            }
            _ => {}
        }
    })?;
    Ok(merged)
}

/// Shows each element of a member of the archive to `see`, in order.
fn visit(bytes: &[u8], member: &str, mut see: impl FnMut(&BytesStart)) -> Result<()> {
    let mut archive = ZipArchive::new(Cursor::new(bytes))?;
    let (mut reader, mut buffer) =
        (Reader::from_reader(BufReader::new(archive.by_name(member)?)), Vec::new());
    loop {
        buffer.clear();
        match reader.read_event_into(&mut buffer)? {
            Event::Start(element) | Event::Empty(element) => see(&element),
            Event::Eof => return Ok(()),
            _ => {}
        }
    }
}

fn attribute(element: &BytesStart, name: &str) -> Option<String> {
    Some(
        element.try_get_attribute(name).ok()??.normalized_value(XmlVersion::default()).ok()?.into(),
    )
}
