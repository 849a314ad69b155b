//! The properties that describe the board.

use std::collections::BTreeMap;
use std::sync::Arc;

use status_model::{Board, Session};
use zbus::Variant;

use crate::service::bus::{Fields, fields_of};

#[derive(Default)]
pub(crate) struct Published {
    /// Each with a number that changes when its row does, so that the extension unpacks no row twice.
    rows: Vec<(Arc<Session>, u32)>,
    last_revision: u32,
    pub problems: Vec<Fields>,
}

impl Published {
    pub fn set_board(&mut self, board: &Board) {
        let before = std::mem::take(&mut self.rows);
        for session in &board.sessions {
            let known = before.iter().find(|(old, _)| Arc::ptr_eq(old, session));
            self.last_revision = self.last_revision.wrapping_add(1);
            self.rows.push(known.cloned().unwrap_or((session.clone(), self.last_revision)));
        }
    }

    pub fn sessions(&self) -> Vec<Fields> {
        self.rows.iter().map(|(session, _)| fields_of(&session.row)).collect()
    }

    pub fn revisions(&self) -> Vec<u32> {
        self.rows.iter().map(|(_, revision)| *revision).collect()
    }

    /// One signal has all that describes the board, so that its parts never disagree.
    pub fn properties_of(&self, board: &Board) -> BTreeMap<&'static str, Variant<'static>> {
        BTreeMap::from([
            ("Headline", fields_of(&board.headline()).into()),
            ("Others", board.others().into()),
            ("OutOfReach", out_of_reach(board).into()),
            ("Wanting", (board.wanting().count() as u32).into()),
            ("Revisions", self.revisions().into()),
            ("Sessions", self.sessions().into()),
        ])
    }
}

pub(crate) fn out_of_reach(board: &Board) -> Vec<String> {
    board.out_of_reach().iter().map(ToString::to_string).collect()
}
