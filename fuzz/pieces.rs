//! A model file as unpacked pieces between separators, so that mutations reach its trees: the
//! header, a block's six streams, and any seven of responses and members.

use twox_hash::XxHash3_64;

const SEPARATOR: &[u8] = b"\xfe|\xfe";
const OPENING: &[u8] = b"\x89shulin\n\x01\0\0\0";

/// A file with this body, and the right checksum.
pub fn sealed(body: &[u8]) -> Vec<u8> {
    [OPENING, &XxHash3_64::oneshot(body).to_le_bytes(), body].concat()
}

/// The body that some pieces make; without a separator, they are the body.
pub fn pack(pieces: &[u8]) -> Vec<u8> {
    let (mut start, mut body) = (0, Vec::new());
    for (at, end) in memchr::memmem::find_iter(pieces, SEPARATOR).enumerate() {
        let piece = &pieces[std::mem::replace(&mut start, end + SEPARATOR.len())..end];
        let piece = if at == 0 { piece.into() } else { zstd::bulk::compress(piece, 1).unwrap() };
        // The blocks are a list of one, and so are their members.
        body.extend(matches!(at, 1 | 11).then_some(1));
        body = postcard::to_extend(&piece, body).unwrap();
    }
    [&body, &pieces[start..]].concat()
}

/// The pieces of a file that has one block.
pub fn unpack(file: &[u8]) -> Vec<u8> {
    let (mut rest, mut pieces) = (&file[OPENING.len() + 8..], Vec::new());
    for at in 0..14 {
        let listed = rest.get(usize::from(matches!(at, 1 | 11))..).unwrap_or_default();
        let Ok((piece, after)) = postcard::take_from_bytes::<&[u8]>(listed) else { break };
        pieces.extend(if at == 0 { piece.into() } else { zstd::decode_all(piece).unwrap() });
        pieces.extend(SEPARATOR);
        rest = after;
    }
    pieces
}
