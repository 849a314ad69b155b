//! The properties that describe the board.

use std::collections::BTreeMap;
use std::sync::Arc;

use status_model::{Board, Finding, Session};
use zbus::Variant;

use crate::View;
use crate::bus::{Fields, fields_of};

#[derive(Default)]
pub(crate) struct Published {
    /// Each session has a number that changes when its row does, so that the extension unpacks no row twice.
    rows: Vec<(Arc<Session>, u32)>,
    last_revision: u32,
    pub view: View,
}

impl Published {
    /// Takes in a new view, and returns the properties that have changed.
    pub fn update(&mut self, view: View) -> BTreeMap<&'static str, Variant<'static>> {
        let before = std::mem::replace(&mut self.view, view.clone());
        let mut changed = BTreeMap::new();
        if (&before.board.sessions, &before.board.outages) != (&view.board.sessions, &view.board.outages) {
            self.number_rows(&view.board);
            changed = self.properties_of(&view.board);
        }
        if before.board.icon() != view.board.icon() {
            changed.insert("ShellIcon", view.board.icon().to_string().into());
        }
        if before.board.cut_off != view.board.cut_off {
            changed.insert("CutOff", cut_off(&view.board).into());
        }
        if before.board.echo() != view.board.echo() {
            changed.insert("ShellEcho", fields_of(&view.board.echo()).into());
        }
        if before.settings != view.settings {
            changed.insert("ShellSettings", fields_of(&view.settings).into());
        }
        if problems(&before.board) != problems(&view.board) {
            changed.insert("Problems", problems(&view.board).into());
        }
        changed
    }

    fn number_rows(&mut self, board: &Board) {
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
    fn properties_of(&self, board: &Board) -> BTreeMap<&'static str, Variant<'static>> {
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

pub(crate) fn problems(board: &Board) -> Vec<Fields> {
    let outages = board.outages.iter().cloned().map(Finding::from);
    let all = board.faults.iter().cloned().chain(outages).chain(board.crowded.iter().map(Finding::crowded));
    all.map(|finding| fields_of(&finding)).collect()
}

pub(crate) fn cut_off(board: &Board) -> Vec<Fields> {
    board.cut_off.iter().map(fields_of).collect()
}

pub(crate) fn out_of_reach(board: &Board) -> Vec<String> {
    board.out_of_reach().iter().map(ToString::to_string).collect()
}
