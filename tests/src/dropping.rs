//! Drops a file on a window, as a file manager does by the XDND protocol.

use std::path::Path;

use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{
    ClientMessageEvent, ConnectionExt, CreateWindowAux, EventMask, PropMode, SELECTION_NOTIFY_EVENT,
    SelectionNotifyEvent, WindowClass,
};
use x11rb::wrapper::ConnectionExt as _;
use x11rb::{CURRENT_TIME, NONE};

const VERSION: u32 = 5;

pub fn drop_file(display: &str, target: u32, file: &Path) -> anyhow::Result<()> {
    let (server, screen) = x11rb::connect(Some(display))?;
    let atom = |name: &str| anyhow::Ok(server.intern_atom(false, name.as_bytes())?.reply()?.atom);
    let send = |name: &str, data: [u32; 5]| {
        server
            .send_event(false, target, EventMask::NO_EVENT, ClientMessageEvent::new(32, target, atom(name)?, data))?
            .check()?;
        anyhow::Ok(())
    };
    let (source, root) = (server.generate_id()?, server.setup().roots[screen].root);
    server.create_window(0, source, root, 0, 0, 1, 1, 0, WindowClass::INPUT_ONLY, 0, &CreateWindowAux::new())?;
    server.set_selection_owner(source, atom("XdndSelection")?, CURRENT_TIME)?;
    send("XdndEnter", [source, VERSION << 24, atom("text/uri-list")?, NONE, NONE])?;
    send("XdndPosition", [source, 0, 0x0100_0100, CURRENT_TIME, atom("XdndActionCopy")?])?;

    let request = loop {
        if let Event::SelectionRequest(request) = server.wait_for_event()? {
            break request;
        }
    };
    let list = format!("file://{}\r\n", file.display()).replace(' ', "%20");
    server.change_property8(PropMode::REPLACE, request.requestor, request.property, request.target, list.as_bytes())?;
    let answer = SelectionNotifyEvent {
        response_type: SELECTION_NOTIFY_EVENT,
        sequence: 0,
        time: request.time,
        requestor: request.requestor,
        selection: request.selection,
        target: request.target,
        property: request.property,
    };
    server.send_event(false, request.requestor, EventMask::NO_EVENT, answer)?;
    send("XdndDrop", [source, 0, CURRENT_TIME, 0, 0])?;

    let finished = atom("XdndFinished")?;
    while !matches!(server.wait_for_event()?, Event::ClientMessage(message) if message.type_ == finished) {}
    Ok(())
}
