//! Interlaced H.264 with each field coded apart, as camcorders write it and x264 cannot (ITU-T H.264, section 7.3).

/// Frames from one keyframe to the next. No other frame is a reference.
const GROUP_FRAMES: u8 = 8;

/// An Exp-Golomb code, as text.
fn golomb(value: u8) -> String {
    let digits = format!("{:b}", value + 1);
    "0".repeat(digits.len() - 1) + &digits
}

/// The last byte is filled with zeros.
fn bytes(bits: &str) -> Vec<u8> {
    let byte = |bits: &[u8]| (0..8).fold(0, |byte, place| byte << 1 | u8::from(bits.get(place) == Some(&b'1')));
    bits.replace(' ', "").as_bytes().chunks(8).map(byte).collect()
}

fn unit(header: u8, body: &[u8]) -> Vec<u8> {
    [&[0, 0, 0, 1, header], body].concat()
}

/// One slice of one uncompressed macroblock.
fn field(frame: u8, is_bottom: bool) -> Vec<u8> {
    let place = frame % GROUP_FRAMES;
    let (header, idr_id, marking) = match (place, is_bottom) {
        (0, false) => (0x65, golomb(frame / GROUP_FRAMES % 2), "00"),
        (0, true) => (0x61, String::new(), "0"),
        _ => (0x01, String::new(), ""),
    };
    let (intra, uncompressed, bottom) = (golomb(7), golomb(25), u8::from(is_bottom));
    let (frame_number, order) = (place.min(1), 2 * place + bottom);
    let head = format!("1 {intra} 1 {frame_number:04b} 1 {bottom} {idr_id} {order:08b} {marking} 1 {uncompressed}");
    unit(header, &[&bytes(&head)[..], &[20 + 4 * frame; 256], &[128; 128], &[0x80]].concat())
}

/// A raw stream of up to 50 frames of 16 by 32 pixels, each brighter than the last.
pub fn field_video(frames: u8) -> Vec<u8> {
    // The main profile, with 4 bits for a frame's number, 8 for its order, and one reference.
    let sequence = [&[77, 0, 30][..], &bytes(&format!("1 1 1 {} {} 0 1 1 0 0 1 0 0 1", golomb(4), golomb(1)))].concat();
    let headers = [unit(0x67, &sequence), unit(0x68, &bytes("1 1 0 0 1 1 1 0 00 1 1 1 0 0 0 1"))].concat();
    let frame = |number: u8| {
        let headers = if number.is_multiple_of(GROUP_FRAMES) { &headers[..] } else { &[] };
        [headers, &field(number, false), &field(number, true)].concat()
    };
    (0..frames).flat_map(frame).collect()
}
