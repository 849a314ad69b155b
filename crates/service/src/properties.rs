//! The `PropertiesChanged` signal. The board's carries every row, so each row is encoded once and kept.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use status_model::{Board, Session};
use zbus::wire::serialized::Context;
use zbus::wire::{NATIVE_ENDIAN, to_bytes};
use zbus::{Connection, Message, Variant};

use crate::bus::{Fields, INTERFACE, PATH, fields_of};

const PROPERTIES: &str = "org.freedesktop.DBus.Properties";
const CHANGED: &str = "PropertiesChanged";
/// An array starts with its length in bytes, a `u32`.
const LENGTH_SIZE: usize = 4;
/// The entries of a dictionary start at a multiple of this.
const ENTRY_ALIGNMENT: usize = 8;

pub(crate) async fn announce(bus: &Connection, name: &str, value: Variant<'_>) -> zbus::Result<()> {
    let body = (INTERFACE, BTreeMap::from([(name, value)]), Vec::<&str>::new());
    bus.emit_signal(None::<&str>, PATH, PROPERTIES, CHANGED, &body).await
}

pub(crate) fn headline_of(board: &Board) -> Fields {
    fields_of(&board.headline())
}

#[derive(Default)]
pub(crate) struct EncodedRows {
    /// In the board's order.
    rows: Vec<EncodedRow>,
    last_revision: u32,
}

struct EncodedRow {
    session: Arc<Session>,
    revision: u32,
    /// Its dictionary's entries, without the length in front.
    entries: Vec<u8>,
}

impl EncodedRows {
    pub fn update(&mut self, board: &Board) -> zbus::Result<()> {
        let mut known: HashMap<_, _> =
            self.rows.drain(..).map(|row| (Arc::as_ptr(&row.session), row)).collect();
        for session in &board.sessions {
            let row = match known.remove(&Arc::as_ptr(session)) {
                Some(row) => row,
                None => self.encode(session)?,
            };
            self.rows.push(row);
        }
        Ok(())
    }

    fn encode(&mut self, session: &Arc<Session>) -> zbus::Result<EncodedRow> {
        self.last_revision = self.last_revision.wrapping_add(1);
        let bytes = to_bytes(Context::new(NATIVE_ENDIAN, 0), &fields_of(&session.row))?;
        let entries = bytes[ENTRY_ALIGNMENT..].to_vec();
        Ok(EncodedRow { session: session.clone(), revision: self.last_revision, entries })
    }

    pub fn revisions(&self) -> Vec<u32> {
        self.rows.iter().map(|row| row.revision).collect()
    }

    /// One signal has all that describes the board, so that its parts never disagree.
    pub fn signal(&self, board: &Board) -> zbus::Result<Message> {
        // `Sessions` sorts last, so the rows can be appended to its empty array.
        let changed = BTreeMap::from([
            ("Headline", Variant::from(headline_of(board))),
            ("Others", board.others().into()),
            ("Revisions", self.revisions().into()),
            ("Sessions", Vec::<Fields>::new().into()),
        ]);
        let context = Context::new(NATIVE_ENDIAN, 0);
        let changed_at = to_bytes(context, INTERFACE)?.len().next_multiple_of(LENGTH_SIZE);
        let mut body = to_bytes(context, &(INTERFACE, changed))?.to_vec();
        let sessions_at = body.len() - LENGTH_SIZE;
        body.reserve(self.rows.iter().map(|row| row.entries.len() + 2 * ENTRY_ALIGNMENT).sum());
        for row in &self.rows {
            push_length(&mut body, row.entries.len());
            pad(&mut body, ENTRY_ALIGNMENT);
            body.extend_from_slice(&row.entries);
        }
        end_array(&mut body, sessions_at, LENGTH_SIZE);
        end_array(&mut body, changed_at, ENTRY_ALIGNMENT);
        // No property is invalidated.
        push_length(&mut body, 0);
        // SAFETY: the body has this signature, as the test below checks.
        unsafe { Message::signal(PATH, PROPERTIES, CHANGED).build_raw_body(&body, "sa{sv}as", Vec::new()) }
    }
}

fn pad(body: &mut Vec<u8>, alignment: usize) {
    body.resize(body.len().next_multiple_of(alignment), 0);
}

fn push_length(body: &mut Vec<u8>, length: usize) {
    pad(body, LENGTH_SIZE);
    body.extend((length as u32).to_ne_bytes());
}

/// Makes the array whose length stands `at` this offset reach to the end of the body.
fn end_array(body: &mut [u8], at: usize, element_alignment: usize) {
    let length = body.len() - (at + LENGTH_SIZE).next_multiple_of(element_alignment);
    body[at..at + LENGTH_SIZE].copy_from_slice(&(length as u32).to_ne_bytes());
}

#[cfg(test)]
mod tests {
    use status_model::State;
    use zbus::OwnedVariant;

    use super::*;
    use crate::round::tests::board_of;

    #[test]
    fn the_rows_read_back_whatever_their_lengths() {
        let names: Vec<_> = (1..10).map(|length| "n".repeat(length)).collect();
        let mut rows = EncodedRows::default();
        for count in 0..=names.len() {
            let sessions: Vec<_> = names[..count].iter().map(|name| (&**name, State::Waiting)).collect();
            let board = board_of(&sessions);
            rows.update(&board).unwrap();
            let body = rows.signal(&board).unwrap().body();
            let (_, mut changed, invalidated): (String, HashMap<String, OwnedVariant>, Vec<String>) =
                body.deserialize().unwrap();
            let read: Vec<HashMap<String, OwnedVariant>> =
                changed.remove("Sessions").unwrap().try_into().unwrap();
            let read_names: Vec<String> =
                read.iter().map(|row| row["key"].clone().try_into().unwrap()).collect();
            assert_eq!(read_names, names[..count]);
            assert_eq!((changed.len(), invalidated.len()), (3, 0));
        }
    }
}
