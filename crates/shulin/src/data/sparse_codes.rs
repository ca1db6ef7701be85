//! The codes of a column in which most rows share one, as a list of the other rows.

/// A dense column also lists the rows without its common code, if they are less than this share.
const LISTED_SHARE: usize = 10;

/// The rows of a column that do not have its `common` code, ascending, and their codes.
pub(crate) struct SparseCodes {
    pub rows: Box<[u32]>,
    pub codes: Box<[u32]>,
    pub common: u32,
}

impl SparseCodes {
    pub(super) fn new(rows: impl Iterator<Item = u32>, codes: &[u32], common: u32) -> Box<Self> {
        let others = rows.zip(codes).filter(|(_, code)| **code != common);
        let (rows, codes): (Vec<u32>, Vec<u32>) = others.unzip();
        Box::new(Self { rows: rows.into(), codes: codes.into(), common })
    }

    pub(super) fn fill(&self, rows: usize, codes: &mut Vec<u32>) {
        codes.clear();
        codes.resize(rows, self.common);
        self.rows.iter().zip(&self.codes).for_each(|(&row, &code)| codes[row as usize] = code);
    }

    /// `None` unless nearly all rows of a dense column have one code.
    #[inline(always)]
    pub(super) fn of_dense(codes: &[u32]) -> Option<Box<Self>> {
        let mut sample: [u32; 9] = std::array::from_fn(|at| codes[at * (codes.len() - 1) / 8]);
        sample.sort_unstable();
        let common = Some(sample[4]).filter(|_| sample[2] == sample[6])?;
        let others = codes.iter().filter(|&&code| code != common).count();
        (others * LISTED_SHARE < codes.len()).then(|| Self::new(0.., codes, common))
    }
}
