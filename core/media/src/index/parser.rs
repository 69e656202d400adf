//! FFmpeg's parser of a codec's headers, which tells of a picture without decoding it.

use ffmpeg_next::codec::{Context, Parameters};
use ffmpeg_next::{Packet, ffi};

pub(super) struct Parser {
    state: *mut ffi::AVCodecParserContext,
    context: Context,
}

// SAFETY: it owns its state, which no thread is bound to.
unsafe impl Send for Parser {}

impl Parser {
    /// `None` if the codec has none.
    pub fn new(parameters: Parameters) -> Option<Self> {
        let id = ffi::AVCodecID::from(parameters.id());
        let context = Context::from_parameters(parameters).ok()?;
        // SAFETY: the call gives null, or a state that `drop` closes.
        let state = unsafe { ffi::av_parser_init(id as _).as_mut()? };
        state.flags |= ffi::PARSER_FLAG_COMPLETE_FRAMES;
        Some(Self { state, context })
    }

    /// What it knows after that packet.
    pub fn parse(&mut self, packet: &Packet) -> Option<&ffi::AVCodecParserContext> {
        let data = packet.data()?;
        let size = i32::try_from(data.len()).ok()?;
        let (mut out, mut out_size, none) = (std::ptr::null_mut(), 0, ffi::AV_NOPTS_VALUE);
        // SAFETY: the state and the context are alive, and a packet's data has the padding that parsers need.
        unsafe {
            let context = self.context.as_mut_ptr();
            ffi::av_parser_parse2(
                self.state,
                context,
                &raw mut out,
                &raw mut out_size,
                data.as_ptr(),
                size,
                none,
                none,
                0,
            );
            self.state.as_ref()
        }
    }
}

impl Drop for Parser {
    fn drop(&mut self) {
        // SAFETY: the state is this value's own.
        unsafe { ffi::av_parser_close(self.state) };
    }
}
